/* Makes a source's hosts, processes, places, scopes and files of an archive's definitions. */
#include <string.h>

#include "trace/read/otf2/archive.h"

static bool has_one_of(const char *name, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasestr(name, parts[i]))
            return true;
    return false;
}

#define HAS(name, ...) \
    has_one_of(name, (const char *const[]){__VA_ARGS__}, \
               sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

static unsigned class_in_openmp(const fr_otf2_region *region, const char *name)
{
    switch (region->role) {
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
        return FR_CLASS_TEAM;
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ORDERED:
        return FR_CLASS_LOCK;
    case OTF2_REGION_ROLE_WRAPPER:
        return HAS(name, "lock", "release") ? FR_CLASS_LOCK : FR_CLASS_TEAM;
    case OTF2_REGION_ROLE_TASK_CREATE:
    case OTF2_REGION_ROLE_TASK_WAIT:
        return FR_CLASS_TASK;
    default:
        return HAS(name, "omp idle")    ? FR_CLASS_TEAM
               : HAS(name, "omp wait_") ? FR_CLASS_LOCK
                                        : FR_NO_CALL;
    }
}

/* EZTrace gives every region the role of a function. */
static OTF2_RegionRole role_of(const fr_otf2_region *region, const char *name)
{
    static const struct {
        const char *name;
        OTF2_RegionRole role;
    } known[] = {{"OpenMP barrier", OTF2_REGION_ROLE_BARRIER},
                 {"OpenMP implicit barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER},
                 {"OpenMP acquire mutex", OTF2_REGION_ROLE_CRITICAL}};
    for (size_t i = 0; i < FR_COUNT(known) && region->role == OTF2_REGION_ROLE_FUNCTION; i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].role;
    return region->role;
}

/* Tools disagree on roles and paradigms, so names come first. */
static unsigned class_of(const fr_otf2_archive *archive, const fr_otf2_region *region,
                         const char *name)
{
    unsigned class = fr_class_of_name(name), paradigm = region->paradigm;
    if (class != FR_NO_CALL)
        return class;
    if (region->role == OTF2_REGION_ROLE_FILE_IO ||
        region->role == OTF2_REGION_ROLE_FILE_IO_METADATA ||
        (archive->io_paradigms.count && paradigm != OTF2_PARADIGM_COMPILER &&
         paradigm != OTF2_PARADIGM_SAMPLING && fr_is_file_function(name)))
        return FR_CLASS_IO;
    if (paradigm == OTF2_PARADIGM_OPENMP || strncmp(name, "!$omp", 5) == 0)
        return class_in_openmp(region, name);
    if (paradigm == OTF2_PARADIGM_PTHREAD && region->role != OTF2_REGION_ROLE_ARTIFICIAL)
        return FR_CLASS_THREAD;
    return paradigm == OTF2_PARADIGM_CUDA || paradigm == OTF2_PARADIGM_OPENCL ||
                   paradigm == OTF2_PARADIGM_HIP
               ? FR_CLASS_DEVICE
               : FR_NO_CALL;
}

static void describe_region(fr_otf2_archive *archive, fr_otf2_region *region)
{
    fr_source *source = archive->source;
    const char *name = fr_otf2_string(archive, region->name);
    OTF2_RegionRole role = role_of(region, name);
    region->paradigm = role == region->role ? region->paradigm : OTF2_PARADIGM_OPENMP;
    region->role = role;
    region->is_lifetime = strcmp(name, "Working") == 0;
    region->class = (uint8_t)class_of(archive, region, name);
    region->is_barrier =
        region->class == FR_CLASS_TEAM && (region->role == OTF2_REGION_ROLE_BARRIER ||
                                           region->role == OTF2_REGION_ROLE_IMPLICIT_BARRIER);
    region->awaits_tasks = region->role == OTF2_REGION_ROLE_TASK_WAIT;
    region->submits =
        region->class == FR_CLASS_DEVICE && HAS(name, "launch", "enqueue", "memcpy", "memset");
    region->awaits_device = region->class == FR_CLASS_DEVICE && !HAS(name, "async") &&
                            HAS(name, "synchronize", "finish", "wait", "memcpy", "enqueueread");
    region->send_flags = HAS(name, "ssend") ? FR_SYNCHRONOUS : HAS(name, "bsend") ? FR_BUFFERED : 0;
    region->name = fr_source_add_name(source, *name ? name : "(unnamed region)");
    region->file = fr_source_add_name(source, fr_otf2_string(archive, region->file));
    region->line = region->file && region->line != OTF2_UNDEFINED_UINT32 ? region->line : 0;
    region->place = fr_source_add_place(
        source, &(fr_place){.function = region->name, .file = region->file, .line = region->line});
    if (!fr_map_get(&source->region_places, region->name))
        fr_map_set(&source->region_places, region->name, region->place);
}

static void add_process(fr_otf2_archive *archive, fr_otf2_location_group *group, uint32_t rank,
                        fr_index *hosts)
{
    fr_source *source = archive->source;
    const uint32_t *node = FR_FIND(archive->nodes, group->node);
    const char *name = node ? fr_otf2_string(archive, *node) : "";
    uint32_t host = fr_index_add_text(hosts, name);
    if (host == source->hosts.count)
        FR_PUSH(source->hosts,
                (fr_host){.name = fr_source_add_name(source, *name ? name : "(unknown host)")});
    source->hosts.at[host].process_count++;
    group->process = (uint32_t)source->processes.count;
    FR_PUSH(source->processes, (fr_process){.host = host, .rank = rank, .parent = FR_NONE});
}

/* A location whose group is undefined gets one of its own. */
static fr_otf2_location_group *group_of(fr_otf2_archive *archive, const fr_otf2_location *location)
{
    if (!FR_FIND(archive->location_groups, location->group)) {
        FR_PUSH(
            archive->location_groups,
            (fr_otf2_location_group){FR_NONE, FR_NONE, FR_NONE, OTF2_LOCATION_GROUP_TYPE_PROCESS});
        fr_map_set(&archive->location_groups.ids, location->group,
                   (uint32_t)archive->location_groups.count);
    }
    fr_otf2_location_group *group = FR_FIND(archive->location_groups, location->group),
                           *creator = FR_FIND(archive->location_groups, group->creator);
    return group->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR && creator ? creator : group;
}

/* What a rank has started is its helper. Returns false for any other process. */
static bool add_helper(fr_otf2_archive *archive, fr_otf2_location_group *group)
{
    fr_source *source = archive->source;
    const fr_otf2_location_group *creator = FR_FIND(archive->location_groups, group->creator);
    if (!source->mpi || !creator || creator->process >= source->processes.count)
        return false;
    fr_process helper = source->processes.at[creator->process];
    helper.parent = creator->process;
    group->process = FR_MAX_RANKS + (uint32_t)source->helpers.count;
    fr_source_add_helper(source, helper);
    return true;
}

/* MPI's ranks come first. Other processes follow, unless they only hold metrics. */
static void add_processes(fr_otf2_archive *archive)
{
    fr_source *source = archive->source;
    FR_SCOPED(fr_index) hosts = {0};
    for (uint32_t rank = 0; rank < archive->rank_locations.count; rank++) {
        const fr_otf2_location *location =
            FR_FIND(archive->locations, archive->rank_locations.at[rank]);
        if (location && group_of(archive, location)->process == FR_NONE)
            add_process(archive, group_of(archive, location), rank, &hosts);
    }
    source->rank_count = (uint32_t)archive->rank_locations.count;
    source->mpi = source->rank_count ? fr_source_add_name(source, "MPI") : 0;
    fr_otf2_location *end = archive->locations.at + archive->locations.count;
    for (fr_otf2_location *each = archive->locations.at; each < end; each++)
        if (each->type != OTF2_LOCATION_TYPE_METRIC &&
            group_of(archive, each)->process == FR_NONE && source->rank_count < FR_MAX_RANKS &&
            !add_helper(archive, group_of(archive, each)))
            add_process(archive, group_of(archive, each), source->rank_count++, &hosts);
    for (fr_otf2_location *each = archive->locations.at; each < end; each++) {
        each->process = group_of(archive, each)->process;
        if (each->process == FR_NONE && source->processes.count)
            each->process = 0;
        else if (each->process >= FR_MAX_RANKS && each->process != FR_NONE)
            each->process -= FR_MAX_RANKS - (uint32_t)source->processes.count;
    }
    archive->process_locations =
        FR_GROUP_BY(archive->locations, process, source->processes.count + source->helpers.count);
    archive->was_read = FR_NEW(bool, source->processes.count + source->helpers.count);
}

static void add_scopes(fr_otf2_archive *archive)
{
    fr_source *source = archive->source;
    FR_AUTO fr_ids members = {0};
    const fr_map *ids = &archive->communicators.ids;
    for (const fr_map_entry *entry = ids->entries; entry < ids->entries + ids->size; entry++) {
        members.count = 0;
        for (size_t side = 0; entry->value && side < 2; side++) {
            const fr_otf2_group *group =
                FR_FIND(archive->groups, archive->communicators.at[entry->value - 1].groups[side]);
            for (size_t i = 0;
                 group && group->paradigm == OTF2_PARADIGM_MPI && i < group->ranks.count; i++)
                if (group->ranks.at[i] < source->rank_count)
                    FR_PUSH(members, group->ranks.at[i]);
        }
        fr_ids_make_set(&members);
        if (members.count)
            fr_source_add_scope(source, fr_otf2_scope((uint32_t)entry->key), members.at,
                                members.count);
    }
    members.count = 0;
    for (uint32_t rank = 0; rank < archive->rank_locations.count; rank++)
        FR_PUSH(members, rank);
    fr_source_add_scope(source, fr_otf2_scope(OTF2_UNDEFINED_COMM), members.at, members.count);
}

void fr_otf2_describe_job(fr_otf2_archive *archive)
{
    fr_source *source = archive->source;
    source->has =
        (fr_capabilities){.event_times = true,
                          .file_calls = archive->io_paradigms.count || archive->handles.count,
                          .function_visits = !archive->has_samples,
                          .team_regions = true,
                          .real_machine = true};
    FR_EACH (region, archive->regions)
        describe_region(archive, region);
    fr_map_set(&source->region_places, 0,
               fr_source_add_place(source, &(fr_place){.function = fr_source_add_name(
                                                           source, "(outside regions)")}));
    add_processes(archive);
    add_scopes(archive);
    FR_EACH (file, archive->files)
        file->file = fr_source_add_file(source, fr_otf2_string(archive, file->path),
                                        fr_otf2_string(archive, file->mount),
                                        fr_otf2_string(archive, file->type), false);
}
