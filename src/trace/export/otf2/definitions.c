/* The global definitions. Each comes after those that it refers to, and a string just before its
 * first use. */
#include "base/text/text.h"
#include "trace/export/otf2/writer.h"

typedef struct {
    fr_otf2_writer *out;
    OTF2_GlobalDefWriter *file;
    uint32_t strings, groups; /* written so far */
    FR_VEC(uint64_t) members;
    fr_map group_ids; /* by paradigm and the communicator's group: the number + 1 */
} defining;

#define DEFINE(in, record, ...) \
    ((in)->out->error \
         ? (void)0 \
         : fr_otf2_check((in)->out, OTF2_GlobalDefWriter_Write##record((in)->file, __VA_ARGS__)))

static uint32_t text(defining *in, const char *string)
{
    uint32_t id = fr_otf2_string_ref(in->out, string);
    for (; in->strings < in->out->strings.count; in->strings++)
        DEFINE(in, String, in->strings, fr_index_key(&in->out->strings, in->strings));
    return id;
}

static uint32_t FR_PRINTF(2, 3) formatted(defining *in, const char *format, ...)
{
    FR_AUTO char *string = FR_FORMAT_ARGUMENTS(format);
    return text(in, string);
}

static void define_paradigms(defining *in)
{
    static const struct {
        uint8_t paradigm, class;
        const char *name, *comm_name;
    } known[] = {
        {OTF2_PARADIGM_MPI, OTF2_PARADIGM_CLASS_PROCESS, "MPI", "Comm ${id}"},
        {OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN, "OpenMP", "Thread team ${id}"},
        {OTF2_PARADIGM_PTHREAD, OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT, "Pthread", NULL},
        {OTF2_PARADIGM_CUDA, OTF2_PARADIGM_CLASS_ACCELERATOR, "CUDA", NULL},
        {OTF2_PARADIGM_OPENCL, OTF2_PARADIGM_CLASS_ACCELERATOR, "OpenCL", NULL},
        {OTF2_PARADIGM_HIP, OTF2_PARADIGM_CLASS_ACCELERATOR, "HIP", NULL}};
    static const char *const io_names[][2] = {
        {"POSIX", "POSIX I/O"}, {"ISOC", "ISO C I/O"}, {"MPI-IO", "MPI-IO"}};
    for (size_t i = 0; i < FR_COUNT(known); i++) {
        bool is_used = known[i].paradigm == OTF2_PARADIGM_MPI && in->out->source->mpi;
        FR_EACH (each, in->out->sites)
            is_used |= each->paradigm == known[i].paradigm;
        if (is_used)
            DEFINE(in, Paradigm, known[i].paradigm, text(in, known[i].name), known[i].class);
        if (is_used && known[i].comm_name)
            DEFINE(in, ParadigmProperty, known[i].paradigm,
                   OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, OTF2_TYPE_STRING,
                   (OTF2_AttributeValue){.stringRef = text(in, known[i].comm_name)});
    }
    for (unsigned i = 0; i < FR_OTF2_IO_PARADIGMS && in->out->files.count; i++)
        DEFINE(in, IoParadigm, (OTF2_IoParadigmRef)i, text(in, io_names[i][0]),
               text(in, io_names[i][1]),
               i == FR_OTF2_MPI_IO ? OTF2_IO_PARADIGM_CLASS_PARALLEL
                                   : OTF2_IO_PARADIGM_CLASS_SERIAL,
               i == FR_OTF2_POSIX ? OTF2_IO_PARADIGM_FLAG_OS : 0, 0, NULL, NULL, NULL);
}

static void define_attributes(defining *in)
{
    static const char *const names[FR_OTF2_ATTRIBUTES][2] = {
        {"SOURCE_CODE_LOCATION", "Source code location"},
        {"caller", "The function that made the call"},
        {"Offset", "Where in the file the transfer begins"},
        {"ProcessId", "Process identifier"},
        {"calls", "How many calls this visit stands for"},
        {"unfinished", "The call never returned"},
        {"errno", "Why the call failed"},
        {"correlation", "Ties a device's work to the call that submitted it"},
        {"bytes", "The size of a device's copy"}};
    for (uint32_t i = 0; i < FR_OTF2_ATTRIBUTES; i++)
        DEFINE(in, Attribute, i, text(in, names[i][0]), text(in, names[i][1]),
               i == FR_OTF2_SOURCE_LINE ? OTF2_TYPE_SOURCE_CODE_LOCATION
               : i == FR_OTF2_CALLER    ? OTF2_TYPE_STRING
                                        : OTF2_TYPE_UINT64);
}

/* Node 0 is the machine, and the hosts follow. */
static void define_system(defining *in)
{
    const fr_source *source = in->out->source;
    DEFINE(in, SystemTreeNode, 0, text(in, "Linux"), text(in, "machine"), FR_NONE);
    DEFINE(in, SystemTreeNodeDomain, 0, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    for (uint32_t i = 0; i < source->hosts.count; i++) {
        DEFINE(in, SystemTreeNode, i + 1, text(in, fr_name(source, source->hosts.at[i].name)),
               text(in, "node"), 0);
        DEFINE(in, SystemTreeNodeDomain, i + 1, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    for (uint32_t rank = 0, next = 0; rank < source->rank_count; rank++) {
        bool is_recorded =
            next < source->processes.count && source->processes.at[next].rank == rank;
        uint32_t node = is_recorded ? source->processes.at[next++].host + 1 : 0;
        DEFINE(in, LocationGroup, rank,
               formatted(in, "%s %u", source->mpi ? "MPI Rank" : "Process", rank),
               OTF2_LOCATION_GROUP_TYPE_PROCESS, node, FR_NONE);
    }
    for (uint32_t i = 0; i < in->out->helpers.count; i++) {
        const fr_process *helper = fr_export_process(source, in->out->helpers.at[i]);
        DEFINE(in, LocationGroup, source->rank_count + i,
               formatted(in, "%s (pid %u)", fr_name(source, helper->program), helper->pid),
               OTF2_LOCATION_GROUP_TYPE_PROCESS, helper->host + 1,
               source->processes.at[helper->parent].rank);
    }
}

static uint32_t name_location(defining *in, const fr_otf2_location_ref *location)
{
    if (location->type == OTF2_LOCATION_TYPE_METRIC)
        return text(in, location->thread % 2 ? "Host metrics" : "Metrics");
    if (location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM)
        return formatted(in, "Device stream %u", location->thread);
    if (!location->thread)
        return text(in, "Master thread");
    return formatted(in, "%s %u",
                     location->paradigm == OTF2_PARADIGM_OPENMP ? "OMP thread" : "Thread",
                     location->thread);
}

static void define_code(defining *in)
{
    const fr_otf2_writer *out = in->out;
    for (uint32_t i = 0; i < out->regions.count; i++) {
        const fr_otf2_region_ref *region = fr_index_key(&out->regions, i);
        DEFINE(in, Region, i, region->name, region->name, 0, (OTF2_RegionRole)region->role,
               (OTF2_Paradigm)region->paradigm, OTF2_REGION_FLAG_NONE, region->file, region->line,
               0);
    }
    for (uint32_t i = 0; i < out->lines.count; i++) {
        const fr_otf2_line *line = fr_index_key(&out->lines, i);
        DEFINE(in, SourceCodeLocation, i, line->file, line->line);
    }
    for (uint32_t i = 0; i < out->contexts.count; i++) {
        const fr_otf2_context_ref *context = fr_index_key(&out->contexts, i);
        DEFINE(in, CallingContext, i, context->region, context->line, context->parent);
    }
    /* A run does not store its sampling rates: these are the recorder's usual ones. */
    for (uint32_t i = 0; i <= FR_OTF2_STACKS && out->contexts.count; i++)
        DEFINE(in, InterruptGenerator, i, text(in, i == FR_OTF2_STACKS ? "stacks" : "cpu-clock"),
               OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -3,
               i == FR_OTF2_STACKS ? 50 : 1);
}

static uint32_t define_group(defining *in, const char *name, uint8_t type, uint32_t paradigm)
{
    DEFINE(in, Group, in->groups, text(in, name), type, (OTF2_Paradigm)paradigm,
           OTF2_GROUP_FLAG_NONE, (uint32_t)in->members.count, in->members.at);
    in->members.count = 0;
    return in->groups++;
}

/* The groups of communicators are positions in these: ranks, or places among all threads. */
static void define_locations_of(defining *in, uint32_t paradigm)
{
    const fr_otf2_writer *out = in->out;
    if (fr_map_set(&in->group_ids, paradigm, 1))
        return;
    FR_EACH (each, out->locations)
        if (each->group < out->source->rank_count && each->type != OTF2_LOCATION_TYPE_METRIC &&
            (paradigm != OTF2_PARADIGM_MPI || !each->thread))
            FR_PUSH(in->members, each->id);
    define_group(in, "", OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm);
}

static uint32_t group_of(defining *in, const fr_otf2_comm *comm, bool *is_world)
{
    const fr_source *source = in->out->source;
    bool is_mpi = comm->paradigm == OTF2_PARADIGM_MPI;
    const uint32_t *group =
        comm->group == FR_NONE
            ? NULL
            : fr_index_key(is_mpi ? &source->groups : &in->out->thread_groups, comm->group);
    uint32_t count = group ? group[0] : source->rank_count;
    uint64_t key = (uint64_t)comm->paradigm << 32 | comm->group;
    *is_world = is_mpi && count == source->rank_count;
    define_locations_of(in, comm->paradigm);
    if (!fr_map_get(&in->group_ids, key)) {
        for (uint32_t i = 0; i < count; i++)
            FR_PUSH(in->members, group ? group[i + 1] : i);
        fr_map_set(&in->group_ids, key,
                   define_group(in, "", OTF2_GROUP_TYPE_COMM_GROUP, comm->paradigm) + 1);
    }
    return fr_map_get(&in->group_ids, key) - 1;
}

/* The first communicator of all ranks is the one that MPI_Init works on. */
static void define_comms(defining *in)
{
    const fr_otf2_writer *out = in->out;
    bool has_world = false, is_world;
    if (out->source->mpi)
        define_locations_of(in, OTF2_PARADIGM_MPI);
    for (uint32_t i = 0; i < out->comms.count; i++) {
        uint32_t group = group_of(in, fr_index_key(&out->comms, i), &is_world);
        DEFINE(in, Comm, i, text(in, is_world && !has_world ? "MPI_COMM_WORLD" : ""), group,
               FR_NONE, OTF2_COMM_FLAG_NONE);
        has_world |= is_world;
    }
    if (out->source->mpi && !has_world) {
        uint32_t group = group_of(in, &(fr_otf2_comm){0, OTF2_PARADIGM_MPI, FR_NONE}, &is_world);
        DEFINE(in, Comm, (uint32_t)out->comms.count, text(in, "MPI_COMM_WORLD"), group, FR_NONE,
               OTF2_COMM_FLAG_NONE);
    }
    for (uint32_t i = 0; i < out->windows.count; i++)
        DEFINE(in, RmaWin, i, formatted(in, "Win %u", i),
               *(const uint32_t *)fr_index_key(&out->windows, i), OTF2_RMA_WIN_FLAG_NONE);
}

static void define_files(defining *in)
{
    const fr_otf2_writer *out = in->out;
    const fr_source *source = out->source;
    FR_AUTO uint32_t *names = FR_NEW(uint32_t, out->files.count);
    for (uint32_t i = 0; i < out->files.count; i++) {
        uint32_t id = *(const uint32_t *)fr_index_key(&out->files, i);
        const fr_file *file = &source->files.at[id];
        FR_AUTO char *path = fr_text_printable(fr_file_path(source, id));
        names[i] = text(in, path);
        DEFINE(in, IoRegularFile, i, names[i], 0);
        if (file->mount)
            DEFINE(in, IoFileProperty, i, text(in, "Mount Point"), OTF2_TYPE_STRING,
                   (OTF2_AttributeValue){.stringRef = text(in, fr_name(source, file->mount))});
        if (file->type)
            DEFINE(in, IoFileProperty, i, text(in, "File system"), OTF2_TYPE_STRING,
                   (OTF2_AttributeValue){.stringRef = text(in, fr_name(source, file->type))});
    }
    for (uint32_t i = 0; i < out->handles.count; i++) {
        const fr_otf2_handle_ref *handle = fr_index_key(&out->handles, i);
        DEFINE(in, IoHandle, i, names[handle->file], handle->file,
               (OTF2_IoParadigmRef)handle->paradigm,
               handle->depth ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED, FR_NONE,
               handle->parent);
        if (!handle->depth)
            DEFINE(in, IoPreCreatedHandleState, i, OTF2_IO_ACCESS_MODE_READ_WRITE,
                   OTF2_IO_STATUS_FLAG_NONE);
    }
}

static void define_metrics(defining *in)
{
    const fr_otf2_writer *out = in->out;
    for (uint32_t i = 0; i < out->members.count; i++) {
        const fr_otf2_member_ref *member = fr_index_key(&out->members, i);
        DEFINE(in, MetricMember, i, member->name, member->name, OTF2_METRIC_TYPE_OTHER,
               (OTF2_MetricMode)member->mode, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, member->unit);
    }
    for (uint32_t i = 0; i < out->metrics.count; i++) {
        const fr_otf2_metric_ref *metric = &out->metrics.at[i];
        if (metric->recorder == OTF2_UNDEFINED_LOCATION)
            DEFINE(in, MetricClass, i, 1, &metric->member, OTF2_METRIC_ASYNCHRONOUS,
                   OTF2_RECORDER_KIND_ABSTRACT);
        else
            DEFINE(in, MetricInstance, i, out->member_classes.at[metric->member], metric->recorder,
                   (OTF2_MetricScope)metric->scope_kind, metric->scope);
    }
}

void fr_otf2_write_definitions(fr_otf2_writer *out)
{
    defining state = {.out = out, .file = OTF2_Archive_GetGlobalDefWriter(out->archive)},
             *in = &state;
    int64_t begin_ns = out->job->window.begin_ns;
    fr_otf2_check(out, in->file ? OTF2_SUCCESS : OTF2_ERROR_PROCESSED_WITH_FAULTS);
    DEFINE(in, ClockProperties, FR_SECOND, (uint64_t)begin_ns, (uint64_t)(out->end_ns - begin_ns),
           OTF2_UNDEFINED_TIMESTAMP);
    text(in, "");
    define_paradigms(in);
    define_attributes(in);
    define_system(in);
    FR_EACH (each, out->locations)
        DEFINE(in, Location, each->id, name_location(in, each), each->type, each->events,
               each->group);
    define_code(in);
    define_comms(in);
    define_files(in);
    define_metrics(in);
    FR_FREE(in->members.at, in->group_ids.entries);
}
