/* In a template, {term} stands for a value of the evidence, and {question?yes|no} for one of two
 * texts. A sentence that starts with ranks gets a capital letter. */
#include "explain/findings/words.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "base/text/text.h"
#include "trace/callers.h"
#include "trace/python.h"

enum { LONGEST_PATH = 48 };
/* A ratio below this would read as 1.0 to 1.2 with one decimal. */
#define FINE_RATIO 1.25

/* Where the place is not the program's code, the call that follows stands in. */
char *fr_describe_work(const fr_trace *trace, uint32_t place, uint32_t site)
{
    const fr_source *source = fr_trace_source(trace);
    const char *function = fr_name(source, fr_place_at(source, place)->function),
               *what = place == FR_PLACE_BLOCKED ? "sleep or I/O" : "the code";
    uint32_t caller = fr_main_caller(trace, site, place);
    if (caller == FR_NONE && place >= FR_FIRST_REAL_PLACE &&
        (site < FR_SITE_UNKNOWN || !fr_is_system_code(source, place)))
        return fr_describe_place(source, place);
    if (caller == FR_NONE && site < FR_SITE_UNKNOWN)
        return fr_format("%s %s", what,
                         site == FR_SITE_MARK ? "before the edge of a named region" : "at the end");
    char *other =
             caller != FR_NONE ? fr_describe_place(source, caller) : fr_describe_site(source, site),
         *text = caller != FR_NONE ? fr_format("%s, called from %s", function, other)
                 : place < FR_FIRST_REAL_PLACE
                     ? fr_format("%s before %s", what, other)
                     : fr_format("the code before %s, most in the library's %s", other, function);
    free(other);
    return text;
}

static char *describe_files(const fr_source *source, const fr_finding *finding)
{
    uint32_t others = finding->evidence.other_files;
    const char *type = fr_name(source, source->files.at[finding->evidence.file].type);
    char *path = fr_text_short_path(finding->path ? finding->path : "", LONGEST_PATH),
         *text = fr_format("%s%s%s%s%s%s", path, *type ? " (" : "", type, *type ? ")" : "",
                           others ? " and " : "",
                           others ? fr_show_many(others, "other file").text : "");
    free(path);
    return text;
}

static fr_label show_ratio(double ratio)
{
    fr_label label;
    snprintf(label.text, sizeof label.text, "%.*fx", ratio < FINE_RATIO ? 2 : 1, ratio);
    return label;
}

#define IS(name) (strcmp(term, name) == 0)

/* The terms that are evidence. Each is also its key in the JSON. */
static fr_value evidence_of(const fr_trace *trace, const fr_finding *finding, const char *term)
{
    const fr_source *source = fr_trace_source(trace);
    const fr_evidence *of = &finding->evidence;
    const fr_host_use *host = &of->host_use;
    const struct {
        const char *term;
        fr_value value;
    } numbers[] = {
        {"time_s", fr_time(of->ns)},
        {"time_a_rank_s", fr_time(of->ns / (double)finding->ranks.count)},
        {"mean_time_s", fr_time(of->ns / of->count)},
        {"mean_work_s", fr_time(of->base / of->count)},
        {"over_mean", fr_real(of->base > 0 ? of->ns / of->base : 1, show_ratio)},
        {"count", fr_rounded(of->count)},
        {"count_a_batch", fr_rounded(of->count / of->base)},
        {"bytes", fr_rounded_size(of->bytes)},
        {"mean_bytes", fr_real(of->bytes / of->count, fr_show_bytes)},
        {"distinct_bytes", fr_rounded_size(of->base)},
        {"times_over", fr_real(of->bytes / of->base, fr_show_factor)},
        {"cpu", fr_id(of->cpu)},
        {"cpus", fr_count(host->cpus)},
        {"cpus_taken", fr_real(of->base / (double)fr_runtime_ns(trace), fr_show_factor)},
        {"formatting_share", fr_part_of(of->base, of->ns)},
        {"busy_share", fr_part_of(of->ns, of->base)},
        {"share", fr_part_of(of->ns, of->base)},
        {"times_mapped", fr_real(of->count, fr_show_factor)},
        {"threads", fr_count(host->threads)},
        {"cpus_a_rank", fr_id(host->ranks ? host->cpus / host->ranks : FR_NONE)},
    };
    for (size_t i = 0; i < FR_COUNT(numbers); i++)
        if (IS(numbers[i].term))
            return numbers[i].value;
    if (IS("call") || IS("waits_in")) {
        uint32_t site = IS("call") ? of->site : of->wait_site;
        return site == FR_NONE ? fr_string("MPI") : fr_owned(fr_describe_site(source, site));
    }
    if (IS("work"))
        return fr_owned(fr_describe_work(trace, of->work_place, of->work_site));
    if (IS("package")) {
        fr_label name = fr_package_of(fr_name(source, fr_place_at(source, of->work_place)->module));
        return fr_owned(fr_copy_text(*name.text ? name.text : "a package"));
    }
    if (IS("list"))
        return fr_string(finding->list);
    if (IS("module") || IS("work_module"))
        return fr_string(fr_name(
            source, fr_place_at(source, IS("module") ? finding->place : of->work_place)->module));
    if (IS("files"))
        return fr_owned(describe_files(source, finding));
    if (IS("phase"))
        return fr_string(fr_name(source, fr_place_at(source, of->phase)->function));
    if (IS("runtime") || IS("variable"))
        return fr_string(IS("runtime") ? of->runtime : of->variable);
    assert(IS("host"));
    return fr_string(fr_name(source, source->hosts.at[of->host].name));
}

/* The terms that restate other fields of the finding. Returns NULL for any other. */
static char *phrase_of(const fr_trace *trace, const fr_finding *finding, const char *term)
{
    const fr_source *source = fr_trace_source(trace);
    fr_label ranks = fr_show_ranks(finding->ranks.at, finding->ranks.count);
    if (IS("on_ranks"))
        return fr_format(source->mpi && source->rank_count > 1 ? "on %s, " : "%.0s", ranks.text);
    if (IS("place"))
        return fr_describe_place(source, finding->place);
    if (IS("binding"))
        return fr_binding_advice(trace, &finding->evidence.host_use);
    if (IS("setting")) {
        const fr_evidence *of = &finding->evidence;
        fr_label value = fr_setting(source, fr_trace_process(trace, of->process), of->variable);
        return fr_copy_text(*value.text ? value.text : "not set");
    }
    if (IS("most_saved") || IS("binary_saves"))
        return fr_copy_text(fr_show_time(IS("most_saved")
                                             ? (double)finding->high_ns
                                             : (double)finding->saving_ns * finding->evidence.base /
                                                   finding->evidence.ns)
                                .text);
    return IS("ranks") ? fr_copy_text(ranks.text) : NULL;
}

static bool answer_of(const fr_finding *finding, const char *term)
{
    const fr_evidence *of = &finding->evidence;
    assert(IS("one_rank") || IS("one_file") || IS("one_cpu") || IS("once") || IS("writes") ||
           IS("special"));
    return IS("one_rank")   ? finding->ranks.count == 1
           : IS("one_file") ? !of->other_files
           : IS("one_cpu")  ? of->host_use.cpus == 1
           : IS("once")     ? of->count == 1
           : IS("writes")   ? of->writes
                            : of->is_special;
}

/* With `evidence`, it also adds each value that it uses there. */
static char *fill(const fr_trace *trace, const fr_finding *finding, const char *template,
                  fr_wording *evidence)
{
    char *text, *copy = fr_copy_text(template), *rest = copy;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        fr_out_of_memory();
    for (fputs(strsep(&rest, "{"), out); rest; fputs(strsep(&rest, "{"), out)) {
        char *choices = strsep(&rest, "}"), *term = strsep(&choices, "?");
        if (choices) {
            const char *yes = strsep(&choices, "|");
            fputs(answer_of(finding, term) ? yes : choices, out);
            continue;
        }
        FR_AUTO char *words = phrase_of(trace, finding, term);
        if (!words) {
            fr_value value = evidence_of(trace, finding, term);
            words = fr_value_text(value);
            if (evidence)
                fr_add_evidence(evidence, term, value);
            else
                fr_value_free(value);
        }
        fputs(words, out);
    }
    fclose(out);
    free(copy);
    if (strncmp(template, "{ranks}", 7) == 0 || strncmp(template, "{on_ranks}", 10) == 0)
        *text = (char)toupper((unsigned char)*text);
    return text;
}

fr_wording fr_word_finding(const fr_trace *trace, const fr_finding *finding)
{
    const fr_fault *fault = finding->fault;
    fr_wording wording = {0};
    wording.symptom = fill(trace, finding, fault->symptom, &wording);
    if (finding->evidence.phase) {
        FR_AUTO char *phase =
            fill(trace, finding, "The excess is in several functions, most of it under {phase}.",
                 &wording);
        fr_append(&wording.symptom, " ", "%s", phase);
    }
    for (size_t i = 0; i < FR_MOST_REMEDIES && fault->remedies[i].text; i++)
        fr_add_remedy(&wording, fault->remedies[i].changes,
                      fill(trace, finding, fault->remedies[i].text, NULL));
    if (fault->assumption)
        wording.assumptions = fill(trace, finding, fault->assumption, NULL);
    if (finding->evidence.assumes_streaming)
        fr_append(&wording.assumptions, " ",
                  "The saving assumes that large requests would reach 1 GB/s.");
    return wording;
}

void fr_wording_free(fr_wording *wording)
{
    FR_EACH (remedy, wording->remedies)
        free(remedy->text);
    FR_EACH (each, wording->evidence) {
        free(each->term);
        fr_value_free(each->value);
    }
    FR_FREE(wording->symptom, wording->remedies.at, wording->assumptions, wording->evidence.at);
}

void fr_add_remedy(fr_wording *wording, fr_change changes, char *text)
{
    size_t position = wording->remedies.count;
    FR_EXTEND(wording->remedies, position + 1);
    for (; position && wording->remedies.at[position - 1].changes > changes; position--)
        wording->remedies.at[position] = wording->remedies.at[position - 1];
    wording->remedies.at[position].changes = changes;
    wording->remedies.at[position].text = text;
}

/* A borrowed text would not outlive its trace. */
void fr_add_evidence(fr_wording *wording, const char *term, fr_value value)
{
    if (value.type == FR_VALUE_STRING && !value.owns_text)
        value = fr_owned(fr_copy_text(value.text));
    FR_PUSH(wording->evidence, (fr_worded_evidence){fr_copy_text(term), value});
}

char *fr_wording_text(const fr_wording *wording)
{
    char *text = fr_copy_text(wording->symptom);
    FR_EACH (remedy, wording->remedies) {
        /* After one that anyone can follow, it must be clear that this one is not for all. */
        if (remedy > wording->remedies.at && remedy->changes == FR_CHANGE_CODE &&
            remedy[-1].changes != FR_CHANGE_CODE)
            fr_append(&text, " ", "If you can change the code: %c%s",
                      tolower((unsigned char)*remedy->text), remedy->text + 1);
        else
            fr_append(&text, " ", "%s", remedy->text);
    }
    if (wording->assumptions)
        fr_append(&text, " ", "%s", wording->assumptions);
    return text;
}

char *fr_finding_advice(const fr_trace *trace, const fr_finding *finding)
{
    FR_SCOPED(fr_wording) wording = fr_word_finding(trace, finding);
    return fr_wording_text(&wording);
}

void fr_set_wording(fr_fields out, const fr_wording *wording)
{
    fr_fields evidence = fr_add_group(out, "evidence");
    FR_EACH (each, wording->evidence) {
        fr_value borrowed = each->value;
        borrowed.owns_text = false;
        fr_set(evidence, each->term, NULL, borrowed);
    }
    fr_rows rows = fr_add_table(out, "remedies");
    FR_EACH (remedy, wording->remedies) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "changes", NULL, fr_string(fr_change_name(remedy->changes)));
        fr_set(row, "text", NULL, fr_string(remedy->text));
    }
}
