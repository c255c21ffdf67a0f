/* archives SCENE FOLDER: writes FOLDER/traces.otf2, whose answers are known on paper. A tick is a
 * microsecond. Like Score-P's, its ids are sparse, and mapped for each location. */
#include <otf2/otf2.h>
#include <stdlib.h>
#include <string.h>

#define MS INT64_C(1000)
enum { START = 5000000, WORLD = 70, REVERSED = 90, TEAM = 95, MOST_LOCATIONS = 2048 };
enum {
    MAIN,
    SOLVE,
    SEND,
    RECV,
    IRECV,
    WAIT,
    BARRIER,
    IALLREDUCE,
    WRITE,
    PARALLEL,
    TEAM_END,
    KERNEL,
    LAUNCH,
    SYNC,
    WORKING,
    PLAIN_BARRIER,
    REGIONS
};
static const struct {
    const char *name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
} regions[REGIONS] = {
    {"main", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER},
    {"solve", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_COMPILER},
    {"MPI_Send", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI},
    {"MPI_Recv", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI},
    {"MPI_Irecv", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI},
    {"MPI_Wait", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI},
    {"MPI_Barrier", OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_MPI},
    {"MPI_Iallreduce", OTF2_REGION_ROLE_COLL_ALL2ALL, OTF2_PARADIGM_MPI},
    {"write", OTF2_REGION_ROLE_FILE_IO, OTF2_PARADIGM_NONE},
    {"!$omp parallel", OTF2_REGION_ROLE_PARALLEL, OTF2_PARADIGM_OPENMP},
    {"!$omp implicit barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER, OTF2_PARADIGM_OPENMP},
    {"stir", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA},
    {"cuLaunchKernel", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA},
    {"cuCtxSynchronize", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA},
    {"Working", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER},
    {"OpenMP implicit barrier", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER}};

static OTF2_Archive *archive;
static OTF2_EvtWriter *out;
static uint64_t now, locations[MOST_LOCATIONS], counts[MOST_LOCATIONS];
static size_t location_count;
static uint32_t ranks = 2;
static int64_t skew; /* of each rank's clock against the one before */
static int corrects_skew;

static uint64_t location_of(uint32_t rank, uint32_t thread)
{
    return (uint64_t)thread << 40 | (uint64_t)rank * 1000003;
}

static void end_location(void)
{
    if (!out)
        return;
    OTF2_EvtWriter_GetNumberOfEvents(out, &counts[location_count - 1]);
    OTF2_Archive_CloseEvtWriter(archive, out);
    out = NULL;
}

/* Each rank numbers the regions from its own rank on. */
static uint32_t local(uint32_t region)
{
    return (region + (uint32_t)locations[location_count - 1] / 1000003) % REGIONS;
}

static void begin_location(uint32_t rank, uint32_t thread)
{
    end_location();
    out =
        OTF2_Archive_GetEvtWriter(archive, locations[location_count++] = location_of(rank, thread));
    now = (uint64_t)(START + rank * skew);
    OTF2_DefWriter *own = OTF2_Archive_GetDefWriter(archive, location_of(rank, thread));
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_SPARSE, REGIONS);
    for (uint32_t region = 0; region < REGIONS; region++)
        OTF2_IdMap_AddIdPair(map, local(region), 100000 + (uint64_t)region * 7);
    OTF2_DefWriter_WriteMappingTable(own, OTF2_MAPPING_REGION, map);
    OTF2_IdMap_Free(map);
    for (uint64_t i = 0; i < 2 && corrects_skew; i++)
        OTF2_DefWriter_WriteClockOffset(own, i * 100 * START, -(int64_t)rank * skew, 0);
    OTF2_Archive_CloseDefWriter(archive, own);
}

static void enter(uint32_t region)
{
    OTF2_EvtWriter_Enter(out, NULL, now, local(region));
}

static void leave(uint32_t region)
{
    OTF2_EvtWriter_Leave(out, NULL, now, local(region));
}

static void spend(uint32_t region, uint64_t ticks)
{
    enter(region);
    now += ticks;
    leave(region);
}

static void transfer(uint32_t call, uint32_t peer, uint32_t communicator, uint64_t bytes,
                     uint64_t ticks)
{
    enter(call);
    if (call == SEND)
        OTF2_EvtWriter_MpiSend(out, NULL, now, peer, communicator, 7, bytes);
    now += ticks;
    if (call == RECV)
        OTF2_EvtWriter_MpiRecv(out, NULL, now, peer, communicator, 7, bytes);
    leave(call);
}

static void barrier(uint64_t ticks)
{
    enter(BARRIER);
    OTF2_EvtWriter_MpiCollectiveBegin(out, NULL, now);
    OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, now += ticks, OTF2_COLLECTIVE_OP_BARRIER, WORLD,
                                    OTF2_UNDEFINED_UINT32, 0, 0);
    leave(BARRIER);
}

/* Ten times, rank 1 waits 20 ms for rank 0's message, and rank 0 then 5 ms at a barrier. */
static void late(void)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        begin_location(rank, 0);
        enter(MAIN);
        for (int step = 0; step < 10; step++) {
            spend(SOLVE, rank ? 10 * MS : 30 * MS);
            /* In that communicator the ranks have each other's numbers. */
            transfer(rank ? RECV : SEND, rank, REVERSED, 100, rank ? 20 * MS : 0);
            now += rank ? 5 * MS : 0;
            barrier(rank ? 0 : 5 * MS);
            OTF2_EvtWriter_Metric(out, NULL, now, 0, 1, (OTF2_Type[]){OTF2_TYPE_UINT64},
                                  &(OTF2_MetricValue){.unsigned_int = 500 + 100 * (uint64_t)step});
        }
        leave(MAIN);
    }
}

static void write_to(uint32_t handle, uint64_t bytes)
{
    enter(WRITE);
    OTF2_EvtWriter_IoOperationBegin(out, NULL, now, handle, OTF2_IO_OPERATION_MODE_WRITE, 0, 64, 1);
    OTF2_EvtWriter_IoOperationComplete(out, NULL, now += MS, handle, bytes, 1);
    leave(WRITE);
}

static void flawed(void)
{
    begin_location(0, 0);
    enter(MAIN);
    leave(SOLVE);
    OTF2_EvtWriter_Enter(out, NULL, now, 4711);
    enter(IRECV);
    OTF2_EvtWriter_MpiIrecvRequest(out, NULL, now, UINT64_C(1) << 47);
    leave(IRECV);
    transfer(SEND, 9, WORLD, 8, 0);
    write_to(0, 64);
    write_to(0, OTF2_UNDEFINED_UINT64);
    write_to(33, 40);
    enter(SOLVE);
    now += 10 * MS;
    leave(MAIN);
    begin_location(1, 0);
}

/* Rank 0's second thread sends first. Rank 1 waits 10 ms for that, and 20 for the first's. */
static void threads(void)
{
    for (uint32_t thread = 0; thread < 2; thread++) {
        begin_location(0, thread);
        if (!thread)
            OTF2_EvtWriter_ThreadFork(out, NULL, now, OTF2_PARADIGM_OPENMP, 2);
        OTF2_EvtWriter_ThreadTeamBegin(out, NULL, now, TEAM);
        enter(PARALLEL);
        spend(SOLVE, thread ? 10 * MS : 30 * MS);
        transfer(SEND, 1, WORLD, 8, 0);
        spend(TEAM_END, thread ? 20 * MS : 0);
        leave(PARALLEL);
        OTF2_EvtWriter_ThreadTeamEnd(out, NULL, now, TEAM);
    }
    begin_location(1, 0);
    transfer(RECV, 0, WORLD, 8, 10 * MS);
    transfer(RECV, 0, WORLD, 8, 20 * MS);
}

/* As EZTrace writes them, through OMPT or not: two teams in which one thread works for 30 ms and
 * the other for 10, first the worker and then the leader. 5 ms of serial work follow each. */
static void plain_teams(bool through_ompt)
{
    ranks = 1;
    for (uint32_t thread = 0; thread < 2; thread++) {
        begin_location(0, thread);
        enter(WORKING);
        for (uint32_t round = 0; round < 2; round++) {
            uint32_t team = through_ompt ? OTF2_UNDEFINED_COMM : TEAM + round;
            uint64_t rest = thread == round ? 20 * MS : 0;
            if (!thread && !through_ompt)
                OTF2_EvtWriter_ThreadFork(out, NULL, now, OTF2_PARADIGM_OPENMP, 2);
            if (!thread || !through_ompt)
                OTF2_EvtWriter_ThreadTeamBegin(out, NULL, now, team);
            spend(SOLVE, 30 * MS - rest);
            rest += thread ? 5 * MS : 1;
            if (through_ompt)
                spend(PLAIN_BARRIER, rest);
            if (!thread || !through_ompt)
                OTF2_EvtWriter_ThreadTeamEnd(out, NULL, now, team);
            now += through_ompt ? 0 : rest;
            if (!thread && !through_ompt)
                OTF2_EvtWriter_ThreadJoin(out, NULL, now, OTF2_PARADIGM_OPENMP);
            if (!thread)
                spend(SOLVE, 5 * MS - 1);
        }
        leave(WORKING);
    }
}

/* Rank 1 works for 2 ms and waits 38 for a kernel, and rank 0 waits for it in a non-blocking
 * collective. */
static void device(void)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        begin_location(rank, 0);
        if (rank) {
            spend(SOLVE, 2 * MS);
            spend(LAUNCH, 0);
            spend(SYNC, 38 * MS);
        }
        enter(IALLREDUCE);
        OTF2_EvtWriter_NonBlockingCollectiveRequest(out, NULL, now, 5);
        leave(IALLREDUCE);
        enter(WAIT);
        OTF2_EvtWriter_NonBlockingCollectiveComplete(out, NULL, now += rank ? 0 : 40 * MS,
                                                     OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD,
                                                     OTF2_UNDEFINED_UINT32, 16, 16, 5);
        leave(WAIT);
    }
    begin_location(1, 2);
    now += 3 * MS;
    spend(KERNEL, 37 * MS - 1);
}

static void ring(long steps)
{
    for (uint32_t rank = 0; rank < ranks; rank++) {
        begin_location(rank, 0);
        enter(MAIN);
        for (long step = 0; step < steps; step++) {
            spend(SOLVE, 10);
            transfer(SEND, (rank + 1) % ranks, WORLD, 8, 1);
            transfer(RECV, (rank + ranks - 1) % ranks, WORLD, 8, 1);
        }
        leave(MAIN);
    }
}

/* Each rank receives what the other sends only afterwards. */
static void cyclic(void)
{
    for (uint32_t rank = 0; rank < 2; rank++) {
        begin_location(rank, 0);
        enter(MAIN);
        transfer(RECV, 1 - rank, WORLD, 8, MS);
        spend(SOLVE, MS);
        transfer(SEND, 1 - rank, WORLD, 8, MS);
        leave(MAIN);
    }
}

static uint32_t text(OTF2_GlobalDefWriter *writer, const char *string)
{
    static uint32_t next;
    OTF2_GlobalDefWriter_WriteString(writer, next, string);
    return next++;
}

static void define(int repeats)
{
    OTF2_GlobalDefWriter *to = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(to, 1000000, START, START, OTF2_UNDEFINED_TIMESTAMP);
    uint32_t none = text(to, ""), file = text(to, "/src/model.c");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(to, 3, text(to, "node1"), none, OTF2_UNDEFINED_UINT32);
    for (uint32_t i = 0; i < REGIONS + (uint32_t)repeats; i++)
        OTF2_GlobalDefWriter_WriteRegion(
            to, 100000 + i % REGIONS * 7, text(to, i < REGIONS ? regions[i].name : "again"), none,
            none, regions[i % REGIONS].role, regions[i % REGIONS].paradigm, 0, file, 10 + i, 0);
    static uint64_t masters[MOST_LOCATIONS], members[MOST_LOCATIONS];
    for (uint32_t rank = 0; rank < ranks; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(to, 5000 - rank, none,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 3,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        masters[rank] = location_of(rank, 0);
        members[rank] = rank;
    }
    for (size_t i = 0; i < location_count; i++)
        OTF2_GlobalDefWriter_WriteLocation(
            to, locations[i], none,
            locations[i] >> 40 == 2 ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                    : OTF2_LOCATION_TYPE_CPU_THREAD,
            repeats ? 2 : counts[i], 5000 - (uint32_t)locations[i] / 1000003);
    OTF2_GlobalDefWriter_WriteGroup(to, 0, none, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    0, ranks, masters);
    OTF2_GlobalDefWriter_WriteGroup(to, 1, none, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0,
                                    ranks, members);
    OTF2_GlobalDefWriter_WriteGroup(to, 2, none, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0,
                                    2, (uint64_t[]){1, 0});
    OTF2_GlobalDefWriter_WriteComm(to, WORLD, none, 1, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteComm(to, REVERSED, none, 2, WORLD, 0);
    OTF2_GlobalDefWriter_WriteMetricMember(to, 0, text(to, "cycles"), none, OTF2_METRIC_TYPE_PAPI,
                                           OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
                                           OTF2_BASE_DECIMAL, 3, none);
    OTF2_GlobalDefWriter_WriteMetricClass(to, 0, 1, (uint32_t[]){0}, OTF2_METRIC_SYNCHRONOUS,
                                          OTF2_RECORDER_KIND_CPU);
    if (!repeats)
        return;
    OTF2_GlobalDefWriter_WriteIoRegularFile(to, 0, text(to, "/data/out"), 3);
    OTF2_GlobalDefWriter_WriteIoHandle(to, 0, none, 0, 0, 0, OTF2_UNDEFINED_COMM,
                                       OTF2_UNDEFINED_IO_HANDLE);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *writer,
                            bool last)
{
    (void)data, (void)type, (void)location, (void)writer, (void)last;
    return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *scene = argv[1];
    archive = OTF2_Archive_Open(argv[2], "traces", OTF2_FILEMODE_WRITE, 1 << 18, 1 << 18,
                                OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    static const OTF2_FlushCallbacks callbacks = {flush, NULL};
    OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    corrects_skew = strcmp(scene, "offsets") == 0;
    skew = corrects_skew || strcmp(scene, "skewed") == 0 ? -777 * MS : 0;
    /* ring FOLDER RANKS STEPS */
    if (argc > 4) {
        ranks = (uint32_t)strtoul(argv[3], NULL, 10);
        ring(strtol(argv[4], NULL, 10));
    } else if (strncmp(scene, "eztrace", 7) == 0) {
        plain_teams(strcmp(scene, "eztrace-ompt") == 0);
    } else {
        (strcmp(scene, "flawed") == 0    ? flawed
         : strcmp(scene, "threads") == 0 ? threads
         : strcmp(scene, "device") == 0  ? device
         : strcmp(scene, "cyclic") == 0  ? cyclic
                                         : late)();
    }
    end_location();
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    define(strcmp(scene, "flawed") == 0);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
