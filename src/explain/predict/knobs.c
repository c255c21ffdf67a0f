#include "explain/predict/knobs.h"

#include <math.h>
#include <string.h>

#include "base/system/path.h"
#include "base/text/file.h"
#include "base/text/quantity.h"

enum { RANGE_VALUES = 9 };

const char *const fr_knob_names[] = {
    "speedup",        "machine", "latency", "bandwidth", "cpu-speed", "topology",
    "ranks-per-node", "mapping", "move",    "noise",     "seed"};

/* "2" or "2x"; NaN otherwise. */
static double factor_of(const char *text, double least, double most)
{
    char *end;
    double factor = strtod(text, &end);
    return end > text && (!*end || strcmp(end, "x") == 0) && factor >= least && factor <= most
               ? factor
               : NAN;
}

static double whole_of(const char *text, double least, double most)
{
    double value = strchr(text, 'x') ? NAN : factor_of(text, least, most);
    return value == floor(value) ? value : NAN;
}

double fr_knob_number(fr_knob knob, const char *text)
{
    double value = NAN;
    switch (knob) {
    case FR_KNOB_SPEEDUP:
        /* The last sign, since a name may be operator=. */
        return strrchr(text, '=') > text ? factor_of(strrchr(text, '=') + 1, 1e-6, 1e12) : NAN;
    case FR_KNOB_LATENCY:
        return fr_parse_time_with_unit(text + (*text == '+'), &value) && value <= 1e12 ? value / 1e9
                                                                                       : NAN;
    case FR_KNOB_BANDWIDTH:
        return fr_parse_bandwidth(text, &value) && value >= 1 ? value : NAN;
    case FR_KNOB_CPU_SPEED:
        return factor_of(text, 1e-3, 1e6);
    case FR_KNOB_RANKS_PER_NODE:
        return whole_of(text, 1, FR_MAX_RANKS);
    case FR_KNOB_SEED:
        return whole_of(text, 0, 0x1p53);
    default:
        return NAN;
    }
}

static int add_move(fr_scenario *scenario, const char *text, fr_error *err)
{
    /* A directory may have the sign in its name, but hardly at its end. */
    const char *sign = strstr(text, "=/") ? strstr(text, "=/") : strchr(text, '=');
    if (!sign || sign == text || !sign[1])
        return fr_fail(err, "--move needs two directories, such as /home/me=/scratch/me, not `%s`",
                       text);
    char *from = fr_format("%.*s", (int)(sign - text), text);
    fr_move move = {fr_path_resolve(from), .to = fr_path_resolve(sign + 1)};
    free(from);
    /* The last wish for a directory holds, as that of a sweep. */
    size_t at = 0;
    while (at < scenario->moves.count && strcmp(scenario->moves.at[at].from, move.from) != 0)
        at++;
    FR_EXTEND(scenario->moves, at + 1);
    FR_FREE(scenario->moves.at[at].from, scenario->moves.at[at].to);
    scenario->moves.at[at] = move;
    return 0;
}

static int blame(fr_knob knob, fr_error *err)
{
    fr_error inner = *err;
    return fr_fail(err, "--%s: %s", fr_knob_names[knob], inner.text);
}

static int turn_by_name(fr_scenario *scenario, fr_knob knob, const char *text, fr_error *err)
{
    switch (knob) {
    case FR_KNOB_MACHINE:
        fr_machine_free((fr_machine *)scenario->machine);
        scenario->machine = fr_machine_open(text, err);
        return scenario->machine ? 0 : -1;
    case FR_KNOB_TOPOLOGY:
        scenario->placement.has_topology = true;
        return fr_topology_parse(text, &scenario->placement.topology, err) == 0 ? 0
                                                                                : blame(knob, err);
    case FR_KNOB_MAPPING:
        scenario->placement.has_mapping = true;
        return fr_mapping_parse(text, &scenario->placement.mapping)
                   ? 0
                   : fr_fail(err,
                             "--mapping needs block, cyclic, random or an order of axes such as "
                             "zyx or XYZT, not `%s`",
                             text);
    case FR_KNOB_MOVE:
        return add_move(scenario, text, err);
    default:
        scenario->has_probed_noise |= strcasecmp(text, "probed") == 0;
        return strcasecmp(text, "probed") == 0 || strcasecmp(text, "none") == 0 ||
                       fr_noise_parse(&scenario->noise, text, err) == 0
                   ? 0
                   : blame(knob, err);
    }
}

int fr_turn_knob(fr_scenario *scenario, fr_knob knob, const char *text, fr_error *err)
{
    static const char *const needs[FR_KNOBS] = {
        [FR_KNOB_SPEEDUP] = "a name and a factor from 1e-6 to 1e12, such as solve=2",
        [FR_KNOB_LATENCY] = "a time up to 1000s with its unit, such as 2us or +10us",
        [FR_KNOB_BANDWIDTH] = "a rate with its unit, such as 10GB/s or 100Gbit/s",
        [FR_KNOB_CPU_SPEED] = "a factor from 0.001 to 1e6, such as 1.5",
        [FR_KNOB_RANKS_PER_NODE] = "a whole number from 1 up",
        [FR_KNOB_SEED] = "a whole number from 0 up"};
    if (!needs[knob])
        return turn_by_name(scenario, knob, text, err);
    double value = fr_knob_number(knob, text);
    if (isnan(value))
        return fr_fail(err, "--%s needs %s, not `%s`", fr_knob_names[knob], needs[knob], text);
    if (knob == FR_KNOB_SPEEDUP) {
        FR_PUSH(scenario->speedups,
                (fr_speedup){fr_format("%.*s", (int)(strrchr(text, '=') - text), text),
                             .factor = value});
    } else if (knob == FR_KNOB_LATENCY) {
        scenario->has_latency |= *text != '+';
        *(*text == '+' ? &scenario->added_latency_ns : &scenario->latency_ns) = value * 1e9;
    } else if (knob == FR_KNOB_SEED) {
        scenario->placement.seed = scenario->noise.seed = (uint64_t)value;
    } else if (knob == FR_KNOB_RANKS_PER_NODE) {
        scenario->placement.ranks_per_node = (uint32_t)value;
    } else {
        *(knob == FR_KNOB_BANDWIDTH ? &scenario->bytes_per_s : &scenario->cpu_speed) = value;
    }
    return 0;
}

void fr_scenario_free(fr_scenario *scenario)
{
    FR_EACH (speedup, scenario->speedups) {
        FR_FREE(speedup->name, speedup->matches.at);
    }
    FR_EACH (move, scenario->moves) {
        FR_FREE(move->from, move->to);
    }
    FR_FREE(scenario->speedups.at, scenario->moves.at);
    fr_machine_free((fr_machine *)scenario->machine);
}

static char *spell(fr_knob knob, const char *first, double value)
{
    if (knob == FR_KNOB_LATENCY)
        return fr_format("%s%.3g%s", *first == '+' ? "+" : "",
                         value * (value < 0.9995e-3 ? 1e6
                                  : value < 0.9995  ? 1e3
                                                    : 1),
                         value < 0.9995e-3 ? "us"
                         : value < 0.9995  ? "ms"
                                           : "s");
    if (knob == FR_KNOB_BANDWIDTH)
        return fr_format("%.3g%s",
                         value / (value < 0.9995e9    ? 1e6
                                  : value < 0.9995e12 ? 1e9
                                                      : 1e12),
                         value < 0.9995e9    ? "MB/s"
                         : value < 0.9995e12 ? "GB/s"
                                             : "TB/s");
    return knob >= FR_KNOB_RANKS_PER_NODE ? fr_format("%.0f", value) : fr_format("%.3g", value);
}

/* `name` is the "solve=" of a speedup, and otherwise empty. */
static int add_range(fr_knob_sweep *sweep, const char *name, const char *first, const char *last,
                     fr_error *err)
{
    char *ends[] = {fr_format("%s%s", name, first), fr_format("%s%s", name, last)};
    double from = fr_knob_number(sweep->knob, ends[0]), to = fr_knob_number(sweep->knob, ends[1]);
    FR_FREE(ends[0], ends[1]);
    if (isnan(from) || isnan(to))
        return fr_fail(err,
                       "--sweep: `%s..%s` is no range of %s; give two quantities as for that "
                       "option, or a list with commas",
                       first, last, fr_knob_names[sweep->knob]);
    bool is_even = from == 0 || to == 0 || sweep->knob == FR_KNOB_SEED;
    for (int i = 0; i < RANGE_VALUES; i++) {
        double part = i / (RANGE_VALUES - 1.0);
        char *number = spell(sweep->knob, *last == '+' ? last : first,
                             is_even ? from + part * (to - from) : from * pow(to / from, part)),
             *text = fr_format("%s%s", name, number);
        free(number);
        if (i && strcmp(text, FR_LAST(sweep->values)) == 0)
            free(text);
        else
            FR_PUSH(sweep->values, text);
    }
    return 0;
}

int fr_knob_sweep_parse(const char *text, fr_knob_sweep *sweep, fr_error *err)
{
    size_t length = strcspn(text, "=");
    *sweep = (fr_knob_sweep){0};
    while (sweep->knob < FR_KNOBS && (strlen(fr_knob_names[sweep->knob]) != length ||
                                      strncasecmp(text, fr_knob_names[sweep->knob], length) != 0))
        sweep->knob++;
    if (sweep->knob == FR_KNOBS || !text[length])
        return fr_fail(err,
                       "--sweep needs the name of an option and its values, such as "
                       "latency=1us,10us, not `%s`",
                       text);
    char *copy = fr_copy_text(text + length + 1), *name = fr_copy_text("");
    int status = 0;
    for (char *rest = copy; rest && status == 0;) {
        char *value = fr_trim(strsep(&rest, ",")), *sign = strrchr(value, '=');
        /* A name holds for the factors that follow it. */
        if (sweep->knob == FR_KNOB_SPEEDUP && sign) {
            free(name);
            name = fr_format("%.*s", (int)(sign + 1 - value), value);
            value = sign + 1;
        }
        char *dots = strstr(value, "..");
        if (dots && sweep->knob != FR_KNOB_MACHINE && sweep->knob != FR_KNOB_MOVE) {
            *dots = '\0';
            status = add_range(sweep, name, value, dots + 2, err);
        } else {
            FR_PUSH(sweep->values, fr_format("%s%s", name, value));
        }
        if (sweep->values.count > FR_MAX_SWEEP_VALUES)
            status = fr_fail(err, "--sweep takes %d values at most", FR_MAX_SWEEP_VALUES);
    }
    FR_FREE(copy, name);
    return status;
}

void fr_knob_sweep_free(fr_knob_sweep *sweep)
{
    for (size_t i = 0; i < sweep->values.count; i++)
        free(sweep->values.at[i]);
    free(sweep->values.at);
}
