/* What the computing was: its phases, libraries, instructions, and time in the kernel. */
#include <math.h>

#include "explain/report/results.h"

enum { PHASES_SHOWN = 4 };
#define LEAST_PHASE 0.03
/* Loads and loop counters lie between the arithmetic, so this share of it is what a loop is about.
 */
#define MUCH_ARITHMETIC 0.25
#define MUCH_PYTHON 0.2

static fr_value vector_bits_of(const fr_code_mix *mix)
{
    return fr_rounded(mix->vector_bit_ns / mix->instruction_ns[FR_INSTRUCTION_VECTOR]);
}

static void set_instructions(fr_fields out, const fr_code_mix *mix)
{
    static const char *const keys[] = {NULL, "scalar", "vector", "memory", "other"};
    double ns = fr_decoded_ns(mix);
    if (ns <= 0)
        fr_set(out, "instructions", NULL, FR_NULL);
    out = ns > 0 ? fr_add_group(out, "instructions") : fr_for_people(out);
    for (size_t i = FR_INSTRUCTION_SCALAR; i < FR_INSTRUCTION_COUNT; i++)
        fr_set(out, keys[i], keys[i], fr_ratio(mix->instruction_ns[i] / ns));
    fr_set(out, "vector_bits", "vector bits", vector_bits_of(mix));
}

static void set_counters(fr_fields out, const fr_code_mix *mix)
{
    static const char *const bounds[] = {NULL, "compute", "memory"};
    const double *counts = mix->counts;
    bool is_known = fr_bound_of(mix) != FR_BOUND_UNKNOWN;
    if (!is_known)
        fr_set(out, "counters", NULL, FR_NULL);
    out = is_known ? fr_add_group(out, "counters") : fr_for_people(out);
    fr_set(out, "instructions_per_cycle", "instr./cycle",
           fr_if(is_known, fr_real(counts[FR_RETIRED] / counts[FR_CYCLES], fr_show_decimals)));
    fr_set(
        out, "misses_per_1000_cycles", "misses/1000 cycles",
        fr_if(is_known, fr_real(1000 * counts[FR_MISSES] / counts[FR_CYCLES], fr_show_decimals)));
    fr_set(out, "bound", "bound by", fr_string(bounds[fr_bound_of(mix)]));
}

/* The kernel counts the faults, and the samples in them say whose they are. */
void fr_set_code_mix(fr_fields out, const fr_report *report, const fr_code_mix *mix)
{
    const double *load = report->load.job.counters;
    double faults = load[FR_LOAD_MINOR_FAULTS] + load[FR_LOAD_MAJOR_FAULTS];
    set_instructions(out, mix);
    fr_set(out, "system_s", "in the kernel", fr_if(mix->ns > 0, fr_time(mix->system_ns)));
    fr_set(out, "page_fault_s", NULL, fr_if(mix->ns > 0, fr_time(mix->fault_ns)));
    fr_set(out, "page_faults", "page faults",
           fr_if(mix->ns > 0, fr_rounded(faults * mix->fault_ns / report->code.job.fault_ns)));
    set_counters(out, mix);
}

void fr_add_instructions(fr_fields out, const fr_report *report)
{
    const fr_code_profile *code = &report->code;
    const fr_source *source = fr_trace_source(report->trace);
    out = fr_shown_if(out, source->has.binaries);
    fr_add_section(out, "Instructions", "%s",
                   fr_decoded_ns(&code->job) > 0
                       ? "shares of each function's time in native user code"
                       : "none was decoded; see `forerun doctor`");
    fr_fields job = fr_add_group(out, "computing");
    fr_set_code_mix(job, report, &code->job);
    fr_set(job, "python_s", "in Python", fr_time(code->job.python_ns));
    fr_set(job, "processor_vector_bits", "the processor's vector bits",
           fr_if(code->vector_bits, fr_count(code->vector_bits)));
    fr_rows rows = fr_add_table(fr_for_people(out), NULL);
    FR_EACH (region, report->profile.regions) {
        const fr_code_mix *mix = fr_mix_of_function(code, region->name);
        if (!out.is_shown || region->kind != FR_REGION_SAMPLED || mix->ns <= mix->python_ns)
            continue;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, NULL, "time", fr_time(mix->ns));
        fr_set_code_mix(row, report, mix);
        fr_set(row, NULL, "function", fr_owned(fr_describe_region(source, region)));
    }
}

typedef struct {
    uint32_t id;
    double ns;
} ranked;
typedef FR_VEC(ranked) ranking;

FR_ORDERING(by_time, ranked, FR_DOWN(ns), FR_UP(id))

static void add_imports(fr_fields out, const fr_imports *imports)
{
    FR_AUTO ranking order = {0};
    FR_EACH (each, imports->rows)
        if (each->computing_ns + each->file_ns > 0)
            FR_PUSH(order, (ranked){(uint32_t)(each - imports->rows.at),
                                    each->computing_ns + each->file_ns});
    FR_SORT(order, by_time);
    fr_rows rows = fr_add_table(out, "imports");
    rows.caption = "Python's imports, summed over ranks";
    FR_EACH (next, order) {
        const fr_import_row *import = &imports->rows.at[next->id];
        const char *name = fr_index_key(&imports->names, next->id);
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "time_s", "time", fr_time(next->ns));
        fr_set(row, "file_s", "in files", fr_time(import->file_ns));
        fr_set(row, "file_calls", "file calls", fr_count(import->file_calls));
        fr_set(row, "bytes_read", "read", fr_size(import->bytes));
        fr_set(row, "seen_in_use", "seen in use",
               fr_if(next->id > FR_STANDARD_PACKAGE, fr_flag(import->is_used)));
        fr_set(row, "package", "package",
               fr_string(*name ? name : "(the search, and your modules)"));
    }
}

void fr_add_libraries(fr_fields out, const fr_report *report)
{
    const fr_code_profile *code = &report->code;
    FR_AUTO ranking order = {0};
    for (uint32_t i = 0; i < code->libraries.count; i++)
        if (code->libraries.at[i].ns > 0)
            FR_PUSH(order, (ranked){i, code->libraries.at[i].ns});
    FR_SORT(order, by_time);
    out = fr_shown_if(out, fr_trace_has(report->trace).binaries);
    fr_add_section(out, "Libraries", "computing time summed over ranks");
    fr_rows rows = fr_add_table(out, "libraries");
    FR_EACH (next, order) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "time_s", "time", fr_time(next->ns));
        fr_set(row, NULL, "share", fr_share_of_all(report, next->ns));
        fr_set(row, "python_s", "in Python", fr_time(code->libraries.at[next->id].python_ns));
        fr_set_code_mix(row, report, &code->libraries.at[next->id]);
        fr_set(row, "name", "library", fr_string(fr_index_key(&code->library_names, next->id)));
    }
    add_imports(out, &code->imports);
}

/* A thread that waits for the others of its process leaves the work to them. */
static double between_threads_ns(const fr_report *report)
{
    double ns = 0;
    FR_EACH (region, report->profile.regions)
        ns += region->kind == FR_REGION_THREAD_CALL ? region->exclusive_ns : 0;
    return ns;
}

static const char *nature_of(const fr_report *report)
{
    const fr_split *total = &report->account.total;
    double calls_ns =
               total->ns[FR_WAITING] + total->ns[FR_TRANSFERRING] - between_threads_ns(report),
           computing_ns = total->ns[FR_COMPUTING] - total->blocked_ns,
           most_ns = fmax(fmax(calls_ns, computing_ns),
                          fmax(total->ns[FR_USING_FILES], total->blocked_ns));
    if (computing_ns >= most_ns)
        return fr_bound_of(&report->code.job) == FR_BOUND_BY_MEMORY ? "memory-bound"
                                                                    : "compute-bound";
    return total->ns[FR_USING_FILES] >= most_ns ? "I/O-bound"
           : calls_ns >= most_ns && !fr_work_count(report->trace) &&
                   fr_trace_source(report->trace)->mpi
               ? "communication-bound"
               : NULL;
}

static fr_label describe_mix(const fr_code_mix *mix, uint32_t processor_bits)
{
    const double *ns = mix->instruction_ns;
    double native_ns = fr_decoded_ns(mix), bits = vector_bits_of(mix).number;
    if (2 * mix->system_ns > mix->ns)
        return fr_label_of(", in the kernel");
    if (mix->python_ns > MUCH_PYTHON * mix->ns)
        return fr_label_of(", %s%s", 2 * mix->python_ns > mix->ns ? "" : "partly ",
                           mix->bytecode_ns > FR_BYTECODE_PART * mix->python_ns
                               ? "interpreted"
                               : "in Python's built-in functions");
    if (2 * native_ns <= mix->ns)
        return (fr_label){""};
    if (ns[FR_INSTRUCTION_SCALAR] + ns[FR_INSTRUCTION_VECTOR] < MUCH_ARITHMETIC * native_ns)
        return fr_label_of(ns[FR_INSTRUCTION_MEMORY] > ns[FR_INSTRUCTION_OTHER]
                               ? ", mostly loads and stores"
                               : ", mostly integer work and branches");
    return ns[FR_INSTRUCTION_SCALAR] > ns[FR_INSTRUCTION_VECTOR]
               ? fr_label_of(", scalar arithmetic")
               : fr_label_of(", vector arithmetic (%.0f of %u bits)", exp2(round(log2(bits))),
                             processor_bits);
}

bool fr_add_phases_line(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    double total_ns = fr_split_total(&report->account.total) - between_threads_ns(report);
    const char *nature = report->code.job.ns > 0 ? nature_of(report) : NULL;
    fr_set(out, "nature", NULL, fr_string(nature));
    fr_rows rows = fr_add_table(out, "phases");
    FR_AUTO char *text = NULL;
    FR_EACH (phase, report->phases) {
        if (phase->ns < LEAST_PHASE * total_ns)
            break;
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "name", NULL, fr_named(source, phase->name));
        fr_set(row, "inclusive_s", NULL, fr_time(phase->ns));
        set_instructions(fr_shown_if(row, false), &phase->mix);
        if (rows.row_count <= PHASES_SHOWN)
            fr_append(&text, "; ", "%s in %s%s", fr_show_share(phase->ns, total_ns).text,
                      fr_name(source, phase->name),
                      rows.row_count > 1 || 2 * phase->mix.ns < phase->ns
                          ? ""
                          : describe_mix(&phase->mix, report->code.vector_bits).text);
    }
    if (nature && !report->job->findings.count)
        fr_add_line(out, NULL, "The job is %s%s%s.", nature, text ? ": " : "",
                    text ? text : describe_mix(&report->code.job, report->code.vector_bits).text);
    else if (text && (rows.row_count > 1 || report->code.job.python_ns > 0))

        fr_add_line(out, "Phases:", "%s.", text);
    return text;
}
