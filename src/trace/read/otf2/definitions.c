/* Copies the global definitions into tables. They may come in any order, and more than once. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "trace/read/otf2/archive.h"

static bool is_new(fr_otf2_archive *archive, fr_map *ids, uint64_t id)
{
    bool known = fr_map_get(ids, id);
    archive->defects[FR_DUPLICATE_DEFINITION] += known;
    if (!known)
        fr_map_set(ids, id, (uint32_t)ids->count + 1);
    return !known;
}

/* Evaluates the value only if the id is new. */
#define DEFINE(table, id, ...) \
    (is_new(data, &((fr_otf2_archive *)data)->table.ids, id) \
         ? FR_PUSH(((fr_otf2_archive *)data)->table, __VA_ARGS__) \
         : (void)0, \
     OTF2_CALLBACK_SUCCESS)

const char *fr_otf2_string(const fr_otf2_archive *archive, uint32_t id)
{
    char *const *text = FR_FIND(archive->strings, id);
    return text ? *text : "";
}

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t origin, uint64_t length,
                                  UNUSED uint64_t wall_clock)
{
    fr_otf2_archive *archive = data;
    archive->resolution = resolution;
    archive->origin = origin;
    archive->length = length;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    return DEFINE(strings, id, fr_copy_text(text ? text : ""));
}

static OTF2_CallbackCode on_attribute(void *data, OTF2_AttributeRef id, OTF2_StringRef name,
                                      UNUSED OTF2_StringRef description, UNUSED OTF2_Type type)
{
    return DEFINE(attributes, id, name);
}

static OTF2_CallbackCode on_node(void *data, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 UNUSED OTF2_StringRef class, UNUSED OTF2_SystemTreeNodeRef parent)
{
    return DEFINE(nodes, id, name);
}

static OTF2_CallbackCode on_location_group(void *data, OTF2_LocationGroupRef id,
                                           UNUSED OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
    return DEFINE(location_groups, id, (fr_otf2_location_group){node, creator, FR_NONE, type});
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, UNUSED OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    return DEFINE(locations, id,
                  (fr_otf2_location){id, events, group, FR_NONE, type, false, false});
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef id, OTF2_StringRef name,
                                   UNUSED OTF2_StringRef canonical,
                                   UNUSED OTF2_StringRef description, OTF2_RegionRole role,
                                   OTF2_Paradigm paradigm, UNUSED OTF2_RegionFlag flags,
                                   OTF2_StringRef file, uint32_t line, UNUSED uint32_t end_line)
{
    return DEFINE(regions, id,
                  (fr_otf2_region){name, file, line, .role = role, .paradigm = paradigm});
}

static fr_ids narrow(const uint64_t *members, uint32_t count)
{
    fr_ids ids = {0};
    for (uint32_t i = 0; i < count; i++)
        FR_PUSH(ids, members[i] < FR_MAX_RANKS ? (uint32_t)members[i] : FR_NONE);
    return ids;
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, UNUSED OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    fr_otf2_archive *archive = data;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && paradigm == OTF2_PARADIGM_MPI &&
        !archive->rank_locations.count)
        for (uint32_t i = 0; i < count && i < FR_MAX_RANKS; i++)
            FR_PUSH(archive->rank_locations, members[i]);
    if (type != OTF2_GROUP_TYPE_COMM_GROUP && type != OTF2_GROUP_TYPE_COMM_SELF)
        return OTF2_CALLBACK_SUCCESS;
    return DEFINE(groups, id,
                  (fr_otf2_group){type, paradigm, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
                                  narrow(members, count)});
}

static OTF2_CallbackCode on_communicator(void *data, OTF2_CommRef id, UNUSED OTF2_StringRef name,
                                         OTF2_GroupRef group, UNUSED OTF2_CommRef parent,
                                         UNUSED OTF2_CommFlag flags)
{
    return DEFINE(communicators, id, (fr_otf2_communicator){{group, OTF2_UNDEFINED_GROUP}});
}

static OTF2_CallbackCode on_inter_communicator(void *data, OTF2_CommRef id,
                                               UNUSED OTF2_StringRef name, OTF2_GroupRef first,
                                               OTF2_GroupRef second, UNUSED OTF2_CommRef common,
                                               UNUSED OTF2_CommFlag flags)
{
    return DEFINE(communicators, id, (fr_otf2_communicator){{first, second}});
}

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef id, UNUSED OTF2_StringRef name,
                                   OTF2_CommRef communicator, UNUSED OTF2_RmaWinFlag flags)
{
    return DEFINE(windows, id, communicator);
}

static OTF2_CallbackCode on_member(void *data, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                   UNUSED OTF2_StringRef description, UNUSED OTF2_MetricType type,
                                   OTF2_MetricMode mode, UNUSED OTF2_Type value_type,
                                   OTF2_Base base, int64_t exponent, OTF2_StringRef unit)
{
    return DEFINE(members, id,
                  (fr_otf2_member){name, unit, mode,
                                   pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent)});
}

static fr_ids copy_ids(const uint32_t *from, size_t count)
{
    fr_ids ids = {0};
    for (size_t i = 0; i < count; i++)
        FR_PUSH(ids, from[i]);
    return ids;
}

static OTF2_CallbackCode on_metric_class(void *data, OTF2_MetricRef id, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         UNUSED OTF2_MetricOccurrence occurrence,
                                         UNUSED OTF2_RecorderKind kind)
{
    return DEFINE(metrics, id, (fr_otf2_metric){OTF2_UNDEFINED_METRIC, copy_ids(members, count)});
}

static OTF2_CallbackCode on_metric_instance(void *data, OTF2_MetricRef id, OTF2_MetricRef class,
                                            UNUSED OTF2_LocationRef recorder,
                                            UNUSED OTF2_MetricScope kind, UNUSED uint64_t scope)
{
    return DEFINE(metrics, id, (fr_otf2_metric){.instance_of = class});
}

static OTF2_CallbackCode on_code(void *data, OTF2_SourceCodeLocationRef id, OTF2_StringRef file,
                                 uint32_t line)
{
    return DEFINE(codes, id, (fr_otf2_code){file, line});
}

static OTF2_CallbackCode on_context(void *data, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef code, OTF2_CallingContextRef parent)
{
    return DEFINE(contexts, id, (fr_otf2_context){region, code, parent, 0});
}

static OTF2_CallbackCode on_sampler(void *data, UNUSED OTF2_InterruptGeneratorRef id,
                                    UNUSED OTF2_StringRef name,
                                    UNUSED OTF2_InterruptGeneratorMode mode, UNUSED OTF2_Base base,
                                    UNUSED int64_t exponent, UNUSED uint64_t period)
{
    ((fr_otf2_archive *)data)->has_samples = true;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_paradigm(void *data, OTF2_IoParadigmRef id,
                                        OTF2_StringRef identification, UNUSED OTF2_StringRef name,
                                        UNUSED OTF2_IoParadigmClass class,
                                        UNUSED OTF2_IoParadigmFlag flags, UNUSED uint8_t count,
                                        UNUSED const OTF2_IoParadigmProperty *properties,
                                        UNUSED const OTF2_Type *types,
                                        UNUSED const OTF2_AttributeValue *values)
{
    return DEFINE(io_paradigms, id, identification);
}

static OTF2_CallbackCode on_file(void *data, OTF2_IoFileRef id, OTF2_StringRef path,
                                 UNUSED OTF2_SystemTreeNodeRef scope)
{
    return DEFINE(files, id, (fr_otf2_file){path, OTF2_UNDEFINED_STRING, OTF2_UNDEFINED_STRING, 0});
}

static OTF2_CallbackCode on_file_property(void *data, OTF2_IoFileRef id, OTF2_StringRef name,
                                          OTF2_Type type, OTF2_AttributeValue value)
{
    fr_otf2_archive *archive = data;
    fr_otf2_file *file = type == OTF2_TYPE_STRING ? FR_FIND(archive->files, id) : NULL;
    if (file && strcasecmp(fr_otf2_string(archive, name), "Mount Point") == 0)
        file->mount = value.stringRef;
    if (file && strcasecmp(fr_otf2_string(archive, name), "File system") == 0)
        file->type = value.stringRef;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_handle(void *data, OTF2_IoHandleRef id, OTF2_StringRef name,
                                   OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                   UNUSED OTF2_IoHandleFlag flags, UNUSED OTF2_CommRef communicator,
                                   UNUSED OTF2_IoHandleRef parent)
{
    return DEFINE(handles, id, (fr_otf2_handle){name, file, paradigm});
}

OTF2_ErrorCode fr_otf2_read_definitions(fr_otf2_archive *archive, uint64_t most)
{
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(archive->reader);
    if (!reader)
        return OTF2_ERROR_INVALID;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(record, function) \
    OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, function)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Attribute, on_attribute);
    ON(SystemTreeNode, on_node);
    ON(LocationGroup, on_location_group);
    ON(Location, on_location);
    ON(Region, on_region);
    ON(Group, on_group);
    ON(Comm, on_communicator);
    ON(InterComm, on_inter_communicator);
    ON(RmaWin, on_window);
    ON(MetricMember, on_member);
    ON(MetricClass, on_metric_class);
    ON(MetricInstance, on_metric_instance);
    ON(SourceCodeLocation, on_code);
    ON(CallingContext, on_context);
    ON(InterruptGenerator, on_sampler);
    ON(IoParadigm, on_io_paradigm);
    ON(IoRegularFile, on_file);
    ON(IoDirectory, on_file);
    ON(IoFileProperty, on_file_property);
    ON(IoHandle, on_handle);
    OTF2_Reader_RegisterGlobalDefCallbacks(archive->reader, reader, callbacks, archive);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    OTF2_ErrorCode status =
        OTF2_Reader_ReadGlobalDefinitions(archive->reader, reader, most, &count);
    OTF2_Reader_CloseGlobalDefReader(archive->reader, reader);
    return count == most ? OTF2_ERROR_INVALID : status;
}

void fr_otf2_free_definitions(fr_otf2_archive *archive)
{
    for (size_t i = 0; i < archive->strings.count; i++)
        free(archive->strings.at[i]);
    FR_EACH (group, archive->groups)
        free(group->ranks.at);
    FR_EACH (metric, archive->metrics)
        free(metric->members.at);
#define BLOCKS(table) archive->table.at, archive->table.ids.entries
    FR_FREE(BLOCKS(strings), BLOCKS(attributes), BLOCKS(nodes), BLOCKS(windows),
            BLOCKS(io_paradigms), BLOCKS(regions), BLOCKS(locations), BLOCKS(location_groups),
            BLOCKS(groups), BLOCKS(files), BLOCKS(communicators), BLOCKS(handles), BLOCKS(members),
            BLOCKS(metrics), BLOCKS(contexts), BLOCKS(codes), archive->rank_locations.at);
}
