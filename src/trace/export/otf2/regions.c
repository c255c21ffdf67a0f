/* Calls, named regions and sampled functions as OTF2 regions, and stacks as calling contexts. */
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/text/text.h"
#include "trace/export/otf2/writer.h"

/* By their names without "MPI_", and without what marks their other forms. */
static const struct {
    const char *name;
    uint8_t operation, role;
} collectives[] = {
    {"barrier", OTF2_COLLECTIVE_OP_BARRIER, OTF2_REGION_ROLE_BARRIER},
    {"bcast", OTF2_COLLECTIVE_OP_BCAST, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"scatter", OTF2_COLLECTIVE_OP_SCATTER, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"reduce", OTF2_COLLECTIVE_OP_REDUCE, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"gather", OTF2_COLLECTIVE_OP_GATHER, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"gatherv", OTF2_COLLECTIVE_OP_GATHERV, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
     OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"scan", OTF2_COLLECTIVE_OP_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
    {"exscan", OTF2_COLLECTIVE_OP_EXSCAN, OTF2_REGION_ROLE_COLL_OTHER},
};

/* The first row of a class whose part is in the name gives the role. */
static const struct {
    fr_class class;
    uint8_t role;
    const char *part;
} roles[] = {
    {FR_CLASS_POINT_TO_POINT, OTF2_REGION_ROLE_FUNCTION, "Wait"},
    {FR_CLASS_POINT_TO_POINT, OTF2_REGION_ROLE_POINT2POINT, ""},
    {FR_CLASS_COLLECTIVE, OTF2_REGION_ROLE_COLL_OTHER, ""},
    {FR_CLASS_ONE_SIDED, OTF2_REGION_ROLE_RMA, ""},
    {FR_CLASS_TEAM, OTF2_REGION_ROLE_IMPLICIT_BARRIER, "end parallel"},
    {FR_CLASS_TEAM, OTF2_REGION_ROLE_IMPLICIT_BARRIER, "implicit barrier"},
    {FR_CLASS_TEAM, OTF2_REGION_ROLE_BARRIER, "barrier"},
    {FR_CLASS_TASK, OTF2_REGION_ROLE_TASK_WAIT, "taskwait"},
    {FR_CLASS_TASK, OTF2_REGION_ROLE_TASK_WAIT, "taskgroup"},
    {FR_CLASS_TASK, OTF2_REGION_ROLE_TASK_CREATE, ""},
    {FR_CLASS_LOCK, OTF2_REGION_ROLE_CRITICAL, "critical"},
    {FR_CLASS_LOCK, OTF2_REGION_ROLE_ATOMIC, "atomic"},
    {FR_CLASS_LOCK, OTF2_REGION_ROLE_ORDERED, "ordered"},
    {FR_CLASS_THREAD, OTF2_REGION_ROLE_THREAD_CREATE, "create"},
    {FR_CLASS_THREAD, OTF2_REGION_ROLE_THREAD_WAIT, "join"},
    {FR_CLASS_KERNEL, OTF2_REGION_ROLE_FUNCTION, ""},
    {FR_CLASS_COPY, OTF2_REGION_ROLE_DATA_TRANSFER, ""},
};

static uint8_t role_of(unsigned class, const char *name)
{
    if (fr_is_file_class(class))
        return fnmatch("*@(read|write|put|get|print|scanf|sync|flush|send|copy)*", name,
                       FNM_EXTMATCH) == 0 &&
                       fnmatch("*@(dir|link|_get_)*", name, FNM_EXTMATCH) != 0
                   ? OTF2_REGION_ROLE_FILE_IO
                   : OTF2_REGION_ROLE_FILE_IO_METADATA;
    for (size_t i = 0; i < FR_COUNT(roles); i++)
        if (roles[i].class == class && strstr(name, roles[i].part))
            return roles[i].role;
    return fr_is_mpi_class(class) ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_WRAPPER;
}

/* Kernels have their program's names, so the hosts' calls tell what ran them. */
static uint8_t find_device_paradigm(const fr_source *source)
{
    for (uint32_t i = 0; i < source->sites.count; i++) {
        const char *name = fr_name(source, fr_site_at(source, i)->callee);
        if (fr_site_at(source, i)->class == FR_CLASS_DEVICE && strncmp(name, "cl", 2) == 0)
            return OTF2_PARADIGM_OPENCL;
        if (fr_site_at(source, i)->class == FR_CLASS_DEVICE && strncmp(name, "hip", 3) == 0)
            return OTF2_PARADIGM_HIP;
    }
    return OTF2_PARADIGM_CUDA;
}

static uint8_t paradigm_of(fr_otf2_writer *out, unsigned class, const char *name)
{
    if (fr_is_mpi_class(class))
        return OTF2_PARADIGM_MPI;
    if (class == FR_CLASS_IO)
        return OTF2_PARADIGM_NONE;
    if (fr_is_thread_class(class))
        return strstr(name, "omp") ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
    if (!out->device_paradigm)
        out->device_paradigm = find_device_paradigm(out->source);
    return out->device_paradigm;
}

static size_t find_collective(const char *name)
{
    if (strncasecmp(name, "MPI_", 4) != 0)
        return FR_COUNT(collectives);
    name += name[4] == 'I' || name[4] == 'i' ? 5 : 4;
    size_t i = 0;
    for (; i < FR_COUNT(collectives); i++) {
        size_t length = strlen(collectives[i].name);
        if (strncasecmp(name, collectives[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "_c") == 0))
            break;
    }
    return i;
}

static uint32_t add_region(fr_otf2_writer *out, const char *name, uint8_t role, uint8_t paradigm,
                           const char *file, uint32_t line)
{
    fr_otf2_region_ref region = {fr_otf2_string_ref(out, name), role, paradigm,
                                 fr_otf2_string_ref(out, file), line};
    return fr_index_add(&out->regions, &region, sizeof region);
}

static uint32_t add_line(fr_otf2_writer *out, const fr_place *place)
{
    if (!place->line)
        return FR_NONE;
    fr_otf2_line line = {fr_otf2_string_ref(out, fr_name(out->source, place->file)), place->line};
    return fr_index_add(&out->lines, &line, sizeof line);
}

fr_otf2_site fr_otf2_site_of(fr_otf2_writer *out, uint32_t id)
{
    FR_EXTEND(out->sites, (size_t)id + 1);
    fr_otf2_site *site = &out->sites.at[id];
    if (site->is_known)
        return *site;
    const fr_site *at = fr_site_at(out->source, id);
    const char *name = fr_name(out->source, at->callee);
    size_t row = find_collective(name);
    bool is_collective = row < FR_COUNT(collectives);
    *site = (fr_otf2_site){.region = FR_NONE,
                           .line = FR_NONE,
                           .caller = FR_NONE,
                           .class = (uint8_t)at->class,
                           .paradigm = paradigm_of(out, at->class, name),
                           .collective = is_collective ? collectives[row].operation : UINT8_MAX,
                           .is_known = true};
    /* Score-P has the paradigm's name in the place of a call's file. */
    if (at->class != FR_CLASS_STREAM)
        site->region =
            add_region(out, name, is_collective ? collectives[row].role : role_of(at->class, name),
                       site->paradigm, fr_is_mpi_class(at->class) ? "MPI" : "", 0);
    if (at->frame_count) {
        const fr_place *place = fr_place_at(out->source, at->frames[0]);
        site->line = add_line(out, place);
        site->caller = fr_otf2_string_ref(out, fr_name(out->source, place->function));
    }
    return *site;
}

uint32_t fr_otf2_named_region(fr_otf2_writer *out, uint32_t name)
{
    const fr_source *source = out->source;
    if (!fr_map_get(&out->region_ids, name)) {
        const fr_place *place = fr_place_at(source, fr_map_get(&source->region_places, name));
        uint32_t region = add_region(
            out, fr_name(source, name),
            source->has.function_visits ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_CODE,
            source->has.function_visits ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_USER,
            fr_name(source, place->file), place->line);
        fr_map_set(&out->region_ids, name, region + 1);
    }
    return fr_map_get(&out->region_ids, name) - 1;
}

uint32_t fr_otf2_body_region(fr_otf2_writer *out, uint32_t site, uint8_t role)
{
    if (out->source->has.team_regions)
        return FR_NONE;
    uint64_t key = (uint64_t)role << 32 | site;
    if (!fr_map_get(&out->region_ids, key)) {
        const fr_site *at = fr_site_at(out->source, site);
        const fr_place *place = fr_place_at(out->source, at->frame_count ? at->frames[0] : 0);
        const char *file = fr_name(out->source, place->file),
                   *construct = role == OTF2_REGION_ROLE_TASK ? "task" : "parallel";
        FR_AUTO char *name = place->line ? fr_format("!$omp %s @%s:%u", construct,
                                                     fr_text_basename(file), place->line)
                                         : fr_format("!$omp %s", construct);
        fr_map_set(&out->region_ids, key,
                   add_region(out, name, role, OTF2_PARADIGM_OPENMP, file, place->line) + 1);
    }
    return fr_map_get(&out->region_ids, key) - 1;
}

static uint32_t add_context(fr_otf2_writer *out, uint32_t parent, uint32_t place)
{
    uint64_t key = (uint64_t)parent << 32 | place;
    if (!fr_map_get(&out->context_ids, key)) {
        const fr_place *at = fr_place_at(out->source, place);
        fr_otf2_context_ref context = {add_region(out, fr_name(out->source, at->function),
                                                  OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING,
                                                  "", 0),
                                       add_line(out, at), parent};
        fr_map_set(&out->context_ids, key,
                   fr_index_add(&out->contexts, &context, sizeof context) + 1);
    }
    return fr_map_get(&out->context_ids, key) - 1;
}

static const fr_otf2_context_ref *context_at(const fr_otf2_writer *out, uint32_t context)
{
    return fr_index_key(&out->contexts, context);
}

/* Whether the context, or one of its callers, is that function under the same callers. */
static bool is_within(const fr_otf2_writer *out, uint32_t context,
                      const fr_otf2_context_ref *function)
{
    for (; context != FR_NONE; context = context_at(out, context)->parent)
        if (context_at(out, context)->parent == function->parent)
            return context_at(out, context)->region == function->region;
    return false;
}

void fr_otf2_write_sample(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *sample)
{
    uint32_t places[FR_MAX_REGION_DEPTH] = {sample->id}, depth = 1, context = FR_NONE;
    bool is_stack = sample->kind == FR_EVENT_STACK;
    for (uint32_t frame = is_stack ? (uint32_t)sample->count - 1 : FR_NONE;
         frame != FR_NONE && depth < FR_COUNT(places);
         frame = fr_frame_at(out->source, frame)->caller)
        places[depth++] = fr_frame_at(out->source, frame)->place;
    while (depth)
        context = add_context(out, context, places[--depth]);
    /* One more than the functions that were entered since the last sample. */
    uint32_t distance = 1;
    for (uint32_t at = context;
         at != FR_NONE && !is_within(out, thread->context, context_at(out, at));
         at = context_at(out, at)->parent)
        distance++;
    thread->context = context;
    FR_OTF2_PUT(out, thread, CallingContextSample, context, distance,
                is_stack ? FR_OTF2_STACKS : FR_OTF2_SAMPLES);
}
