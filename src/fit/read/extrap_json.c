/* Extra-P's two JSON formats: nested by callpath and metric, or lists that refer to each other by
 * ids. The parser keeps no lines, so a message names the item. */
#include <math.h>
#include <string.h>

#include "fit/read/json_input.h"

typedef enum { PARAMETERS, CALLPATHS, METRICS, COORDINATES, LISTS } list_kind;

typedef struct {
    fr_collection *all;
    json_t *lists[LISTS];
    fr_index ids[LISTS]; /* numbered as the items of the lists are */
    char where[256];
} reading;

static const char *const list_names[LISTS] = {"parameters", "callpaths", "metrics", "coordinates"};

static const char *name_of(json_t *item)
{
    return json_string_value(json_is_object(item) ? fr_json_member(item, "name") : item);
}

static int read_parameters(reading *in)
{
    fr_candidate names[FR_MAX_PARAMETERS];
    size_t count = json_array_size(in->lists[PARAMETERS]);
    if (!count || count > FR_MAX_PARAMETERS)
        return fr_collect_fail(in->all, 0, "\"parameters\" has %zu names; list from 1 to %d", count,
                               FR_MAX_PARAMETERS);
    for (size_t i = 0; i < count; i++) {
        const char *name = name_of(json_array_get(in->lists[PARAMETERS], i));
        names[i] = (fr_candidate){.name = name ? name : ""};
    }
    return fr_collect_parameters(in->all, 0, names, count);
}

static int read_coordinate(reading *in, const json_t *item, double *value)
{
    return fr_json_number(item, value) && *value >= 0 && isfinite(*value)
               ? 0
               : fr_collect_fail(in->all, 0,
                                 "%sa parameter is negative, missing or no number; give one from 0 "
                                 "up",
                                 in->where);
}

static int read_entry(reading *in, json_t *entry)
{
    const json_t *given = fr_json_member(entry, "point");
    size_t count = json_array_size(in->lists[PARAMETERS]);
    bool is_list = json_is_array(given);
    if ((is_list ? json_array_size(given) : given != NULL) != count)
        return fr_collect_fail(in->all, 0, "%s\"point\" must list %zu, one for each parameter",
                               in->where, count);
    double point[FR_MAX_PARAMETERS];
    for (size_t i = 0; i < count; i++)
        if (read_coordinate(in, is_list ? json_array_get(given, i) : given, &point[i]) != 0)
            return -1;
    return fr_json_collect(in->all, 0, in->where, point, fr_json_member(entry, "values value"));
}

static int read_callpath(reading *in, const char *region, json_t *metrics)
{
    const char *metric;
    json_t *entries;
    if (!json_is_object(metrics))
        return fr_collect_fail(in->all, 0, "`%.80s` has no metrics; write {\"time\": [...]}",
                               region);
    json_object_foreach(metrics, metric, entries)
    {
        if (!json_is_array(entries))
            return fr_collect_fail(in->all, 0,
                                   "`%.80s` of `%.80s` is no list; write [{\"point\": [2], "
                                   "\"values\": [3.0]}]",
                                   metric, region);
        if (fr_collect_series(in->all, 0, *region ? region : FR_WHOLE_JOB,
                              *metric ? metric : FR_UNNAMED_METRIC, "") != 0)
            return -1;
        for (size_t i = 0; i < json_array_size(entries); i++) {
            snprintf(in->where, sizeof in->where, "item %zu of `%.80s` in `%.80s`: ", i + 1, metric,
                     region);
            if (read_entry(in, json_array_get(entries, i)) != 0)
                return -1;
        }
    }
    return 0;
}

static int read_nested(reading *in, json_t *measurements)
{
    const char *region;
    json_t *metrics;
    json_object_foreach(measurements, region, metrics)
    {
        if (read_callpath(in, region, metrics) != 0)
            return -1;
    }
    return 0;
}

static int index_ids(reading *in, list_kind kind)
{
    for (size_t i = 0; i < json_array_size(in->lists[kind]); i++) {
        json_t *item = json_array_get(in->lists[kind], i);
        double id;
        if (!fr_json_number(fr_json_member(item, "id"), &id) ||
            fr_index_add(&in->ids[kind], &id, sizeof id) != i ||
            (kind != COORDINATES && !name_of(item)))
            return fr_collect_fail(in->all, 0, "item %zu of \"%s\" needs an \"id\" of its own%s",
                                   i + 1, list_names[kind],
                                   kind == COORDINATES ? "" : ", and a \"name\"");
    }
    return 0;
}

static int follow(reading *in, json_t *item, const char *key, list_kind kind, uint32_t *position)
{
    double id;
    *position = fr_json_number(fr_json_member(item, key), &id)
                    ? fr_index_find(&in->ids[kind], &id, sizeof id)
                    : FR_NONE;
    if (*position != FR_NONE)
        return 0;
    fr_collect_fail(in->all, 0, "%s\"%s\" is missing, or is not among \"%s\"; add it", in->where,
                    key, list_names[kind]);
    return -1;
}

static int read_pairs(reading *in, json_t *coordinate, double *point)
{
    const json_t *pairs = fr_json_member(coordinate, "parameter_value_pairs");
    size_t count = in->ids[PARAMETERS].count;
    unsigned given = 0;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_t *pair = json_array_get(pairs, i);
        uint32_t at;
        if (follow(in, pair, "parameter_id", PARAMETERS, &at) ||
            read_coordinate(in, fr_json_member(pair, "parameter_value"), &point[at]))
            return -1;
        given |= 1U << at;
    }
    return json_array_size(pairs) == count && given == (1U << count) - 1
               ? 0
               : fr_collect_fail(in->all, 0, "%sits coordinate must give each parameter once",
                                 in->where);
}

static int read_by_ids(reading *in, const json_t *measurements)
{
    for (list_kind kind = 0; kind < LISTS; kind++)
        if (index_ids(in, kind) != 0)
            return -1;
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        json_t *item = json_array_get(measurements, i);
        uint32_t callpath, metric, coordinate;
        double point[FR_MAX_PARAMETERS];
        snprintf(in->where, sizeof in->where, "item %zu of \"measurements\": ", i + 1);
        if (follow(in, item, "callpath_id", CALLPATHS, &callpath) ||
            follow(in, item, "metric_id", METRICS, &metric) ||
            follow(in, item, "coordinate_id", COORDINATES, &coordinate) ||
            read_pairs(in, json_array_get(in->lists[COORDINATES], coordinate), point) ||
            fr_collect_series(in->all, 0, name_of(json_array_get(in->lists[CALLPATHS], callpath)),
                              name_of(json_array_get(in->lists[METRICS], metric)), "") ||
            fr_json_collect(in->all, 0, in->where, point, fr_json_member(item, "value values")))
            return -1;
    }
    return 0;
}

static int read_document(const fr_input *input)
{
    if (fr_json_check_size(input->all, input->text) != 0)
        return -1;
    size_t line = 1;
    json_error_t fault;
    json_t *root = json_loads(fr_json_skip(input->text, &line), FR_JSON_FLAGS, &fault);
    if (!root)
        return fr_json_refuse(input->all, line, &fault);
    reading in = {.all = input->all};
    for (list_kind kind = 0; kind < LISTS; kind++)
        in.lists[kind] = fr_json_member(root, list_names[kind]);
    json_t *measurements = fr_json_member(root, "measurements");
    int result = read_parameters(&in);
    if (result == 0)
        result = json_is_array(measurements) ? read_by_ids(&in, measurements)
                                             : read_nested(&in, measurements);
    for (list_kind kind = 0; kind < LISTS; kind++)
        fr_index_free(&in.ids[kind]);
    json_decref(root);
    return result;
}

static bool recognises(const char *text)
{
    static const char key[] = "\"measurements\"";
    size_t line = 0;
    text = fr_json_skip(text, &line);
    for (bool is_object = *text == '{'; is_object && (text = strcasestr(text, key));) {
        text = fr_json_skip(text + strlen(key), &line);
        if (*text == ':' && strchr("{[", *fr_json_skip(text + 1, &line)))
            return true;
    }
    return false;
}

const fr_input_format fr_input_extrap_json = {recognises, read_document};
