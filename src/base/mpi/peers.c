#include "base/mpi/peers.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/mpi/abi.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(Init) X(Finalize) X(Get_library_version) X(Comm_rank) X(Comm_size) X(Comm_split) X(Send) \
    X(Recv) X(Isend) X(Irecv) X(Waitall) X(Testall) X(Ibarrier) X(Barrier) X(Bcast) X(Reduce) \
    X(Allreduce) X(Gather) X(Scatter) X(Allgather) X(Alltoall) X(Reduce_scatter_block) X(Scan)
/* clang-format on */
#define NUMBER(name) MPI_##name,
#define NAME(name) "MPI_" #name,
enum { FUNCTIONS(NUMBER) FUNCTION_COUNT };
enum { WORLD, BYTE, DOUBLE, MAX, SUM, HANDLE_COUNT };

/* A barrier that all have reached ends within this many tests, so sleeping begins only then. */
#define TESTS_BEFORE_SLEEP 64

/* Every argument is an integer or a pointer, and travels as one word; the callee ignores the rest.
 */
typedef uintptr_t word;
typedef int function(word, word, word, word, word, word, word, word);

static struct {
    const fr_mpi_abi *abi;
    function *functions[FUNCTION_COUNT];
    word handles[HANDLE_COUNT];
    char version[8192];
} mpi;

static void call(size_t which, const word *a)
{
    mpi.functions[which](a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}
#define CALL(name, ...) call(MPI_##name, (const word[8]){__VA_ARGS__})

/* An installation that is on no library path has its libraries beside its launcher. */
static void *open_beside_launcher(const char *name)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", (int)getppid());
    char *bin = readlink(link, path, sizeof path - 1) > 0 ? strstr(path, "/bin/") : NULL;
    FR_AUTO char *beside = bin ? fr_format("%.*s/lib/%s", (int)(bin - path), path, name) : NULL;
    void *library = beside ? dlopen(beside, RTLD_NOW | RTLD_GLOBAL) : NULL;
    return library ? library : dlopen(name, RTLD_NOW | RTLD_GLOBAL);
}

static void *open_library(void)
{
    static const char *const names[] = {"libmpi.so.40", "libmpi.so.12", "libmpich.so.12",
                                        "libmpi_cray.so.12"};
    bool is_open_mpi =
        getenv("OMPI_COMM_WORLD_SIZE") || (getenv("PMIX_RANK") && !getenv("PMI_SIZE"));
    void *library = NULL;
    for (size_t i = 0; i < FR_COUNT(names) && !library; i++)
        library = open_beside_launcher(names[(i + !is_open_mpi) % FR_COUNT(names)]);
    return library;
}

static bool bind(void *library)
{
    static const char *const names[] = {FUNCTIONS(NAME)}, *const symbols[] = {
                                                              "ompi_mpi_comm_world",
                                                              "ompi_mpi_byte", "ompi_mpi_double",
                                                              "ompi_mpi_op_max", "ompi_mpi_op_sum"};
    static const uint32_t of_mpich[] = {0x44000000, 0x4c00010d, 0x4c00080b, 0x58000001, 0x58000003},
                          of_standard[] = {0x101, 0x247, 0x214, 0x23, 0x21};
    int (*get_version)(int *, int *), major = -1, minor;
    *(void **)&get_version = dlsym(library, "MPI_Abi_get_version");
    bool is_standard = get_version && get_version(&major, &minor) == 0 && major > 0;
    const fr_mpi_abi *abi = NULL;
    for (const fr_mpi_abi *each = fr_mpi_abis; each < fr_mpi_abis + FR_COUNT(fr_mpi_abis); each++)
        if (each->marker ? !is_standard && dlsym(library, each->marker) : is_standard)
            abi = each;
    for (size_t i = 0; i < HANDLE_COUNT && abi; i++)
        mpi.handles[i] = abi->handle_symbols[0] ? (word)dlsym(library, symbols[i])
                                                : (is_standard ? of_standard : of_mpich)[i];
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        *(void **)&mpi.functions[i] = dlsym(library, names[i]);
        abi = mpi.functions[i] ? abi : NULL;
    }
    mpi.abi = abi;
    return abi;
}

static fr_peers peers_of(word handle)
{
    fr_peers peers = {.handle = handle};
    CALL(Comm_rank, handle, (word)&peers.rank);
    CALL(Comm_size, handle, (word)&peers.size);
    return peers;
}

static long launched_ranks(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtol(value, NULL, 10);
    }
    return getenv("PMIX_RANK") || getenv("PALS_RANKID") ? 0 : 1;
}

int fr_peers_open(const char *library, fr_peers *world, fr_error *err)
{
    *world = (fr_peers){0, 0, 1};
    long expected = launched_ranks();
    if (expected == 1 && !library)
        return 0;
    void *loaded = library ? dlopen(library, RTLD_NOW | RTLD_GLOBAL) : open_library();
    if (!loaded || !bind(loaded))
        return fr_fail(
            err, "cannot use %s: %s; name the launcher's libmpi.so with --mpi-library",
            library ? library : "an MPI library",
            loaded ? "it is neither Open MPI nor of the MPICH family, and lacks the standard ABI"
                   : dlerror());
    int length;
    CALL(Init, 0, 0);
    CALL(Get_library_version, (word)mpi.version, (word)&length);
    mpi.version[strcspn(mpi.version, ",\n")] = '\0';
    for (char *tab = mpi.version; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    *world = peers_of(mpi.handles[WORLD]);
    if (expected > 1 && world->size != expected)
        return fr_fail(
            err,
            "the launcher started %ld ranks, and %s sees %d; name the launcher's libmpi.so with "
            "--mpi-library",
            expected, mpi.abi->family, world->size);
    return 0;
}

void fr_peers_close(void)
{
    if (mpi.abi)
        CALL(Finalize, 0);
}

const char *fr_peers_version(void)
{
    return mpi.version;
}

fr_peers fr_peers_choose(fr_peers from, bool is_member)
{
    if (from.size < 2)
        return is_member ? from : (fr_peers){0};
    word handle = 0;
    CALL(Comm_split, from.handle, is_member, (word)from.rank, (word)&handle);
    return is_member ? peers_of(handle) : (fr_peers){0};
}

int fr_peers_anyone(void)
{
    return mpi.abi->any_source;
}

void fr_peers_send(fr_peers peers, int to, int tag, const void *data, size_t bytes)
{
    CALL(Send, (word)data, bytes, mpi.handles[BYTE], (word)to, (word)tag, peers.handle);
}

void fr_peers_receive(fr_peers peers, int from, int tag, void *data, size_t bytes)
{
    CALL(Recv, (word)data, bytes, mpi.handles[BYTE], (word)from, (word)tag, peers.handle,
         (word)mpi.abi->status_ignore);
}

static word next_request(fr_peer_requests *requests)
{
    return (word)requests->handles + (size_t)requests->count++ * mpi.abi->handle_bytes;
}

void fr_peers_start_send(fr_peers peers, int to, int tag, const void *data, size_t bytes,
                         fr_peer_requests *requests)
{
    CALL(Isend, (word)data, bytes, mpi.handles[BYTE], (word)to, (word)tag, peers.handle,
         next_request(requests));
}

void fr_peers_start_receive(fr_peers peers, int from, int tag, void *data, size_t bytes,
                            fr_peer_requests *requests)
{
    CALL(Irecv, (word)data, bytes, mpi.handles[BYTE], (word)from, (word)tag, peers.handle,
         next_request(requests));
}

void fr_peers_wait(fr_peer_requests *requests)
{
    CALL(Waitall, (word)requests->count, (word)requests->handles, (word)mpi.abi->status_ignore);
    requests->count = 0;
}

bool fr_peers_test(fr_peer_requests *requests)
{
    int done = 0;
    CALL(Testall, (word)requests->count, (word)requests->handles, (word)&done,
         (word)mpi.abi->status_ignore);
    requests->count = done ? 0 : requests->count;
    return done;
}

void fr_peers_collective(fr_peers peers, fr_collective_kind kind, void *out, void *in, size_t bytes)
{
    static const uint8_t functions[] = {MPI_Barrier,   MPI_Bcast,    MPI_Reduce,
                                        MPI_Allreduce, MPI_Gather,   MPI_Scatter,
                                        MPI_Allgather, MPI_Alltoall, MPI_Reduce_scatter_block,
                                        MPI_Scan};
    word byte = mpi.handles[BYTE], group = peers.handle;
    if (peers.size < 2) {
        if (kind != FR_BARRIER && kind != FR_BROADCAST)
            memcpy(in, out, bytes);
    } else if (kind == FR_BARRIER) {
        CALL(Barrier, group);
    } else if (kind == FR_BROADCAST) {
        CALL(Bcast, (word)out, bytes, byte, 0, group);
    } else if (kind >= FR_GATHER && kind <= FR_ALLTOALL) {
        call(functions[kind], (const word[8]){(word)out, bytes, byte, (word)in, bytes, byte,
                                              kind <= FR_SCATTER ? 0 : group, group});
    } else {
        call(functions[kind],
             (const word[8]){(word)out, (word)in, bytes / sizeof(double), mpi.handles[DOUBLE],
                             mpi.handles[SUM], kind == FR_REDUCE ? 0 : group, group});
    }
}

static double reduce(fr_peers peers, double value, size_t how)
{
    double result = value;
    if (peers.size > 1)
        CALL(Allreduce, (word)&value, (word)&result, 1, mpi.handles[DOUBLE], mpi.handles[how],
             peers.handle);
    return result;
}

double fr_peers_most(fr_peers peers, double value)
{
    return reduce(peers, value, MAX);
}

double fr_peers_sum(fr_peers peers, double value)
{
    return reduce(peers, value, SUM);
}

void fr_peers_rest(fr_peers peers)
{
    if (peers.size < 2)
        return;
    fr_peer_requests barrier = {0};
    CALL(Ibarrier, peers.handle, next_request(&barrier));
    for (int tests = 0; !fr_peers_test(&barrier); tests++)
        if (tests > TESTS_BEFORE_SLEEP)
            usleep(1000);
}
