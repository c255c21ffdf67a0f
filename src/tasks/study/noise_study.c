#include "tasks/study/noise_study.h"

#include <jansson.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text/text.h"

/* Noise that takes more of the time than this is left out, since such a run would say little. */
#define MOST_SHARE 0.5

const fr_study_program fr_study_programs[] = {
    {"stencil", "--size 96 --steps 150 --no-check", {16, 48}, true},
    {"cholesky", "--laplacian 34", {1e6, 1e8}, true},
    {"uts", "-t 0 -b 2000 -q 0.124875 -m 8 -r 42", {64, 4096}, false},
};
const char *const fr_study_models[] = {"bulk", "static", "dynamic"};

enum { STATIC = 1 }; /* its place among the models */

static char *path_of(const fr_study_plan *plan, size_t program)
{
    return fr_format("%s/forerun-%s", plan->folder, fr_study_programs[program].name);
}

static bool is_left_out(double rate_hz, double duration_ns)
{
    return rate_hz * duration_ns / 1e9 > MOST_SHARE;
}

static char *command_for(const fr_study_plan *plan, const fr_study_point *point, uint32_t seed)
{
    FR_AUTO char *path = path_of(plan, point->program), *program = fr_text_shell_word(path),
                 *policy = fr_text_shell_word(plan->policy ? plan->policy : "");
    char *command = fr_format(
        "%s %s%s %s --json --model %s --grain %.17g", plan->launcher ? plan->launcher : "exec",
        program, plan->launcher ? "" : " --transport none", plan->arguments[point->program],
        fr_study_models[point->model], point->grain);
    if (plan->workers)
        fr_append(&command, " ", "--workers %u", plan->workers);
    if (plan->policy)
        fr_append(&command, " ", "--policy %s", policy);
    if (point->team)
        fr_append(&command, " ", "--team %u", point->team);
    if (point->rate_hz > 0)
        fr_append(&command, " ", "--noise %.9fHz:%.0fns --seed %u", point->rate_hz,
                  point->duration_ns, seed);
    fr_append(&command, " ", "</dev/null");
    return command;
}

/* A launcher may print lines of its own first. */
static json_t *read_answer(FILE *output)
{
    for (int letter, before = '\n'; (letter = fgetc(output)) != EOF; before = letter) {
        if (letter != '{' || before != '\n')
            continue;
        ungetc(letter, output);
        json_t *answer = json_loadf(output, JSON_DISABLE_EOF_CHECK, NULL);
        while (fgetc(output) != EOF)
            continue;
        return answer;
    }
    return NULL;
}

static int measure(fr_noise_study *study, fr_study_point *point, fr_error *err)
{
    FR_AUTO char *command = command_for(study->plan, point, (uint32_t)point->seconds.count);
    FILE *output = popen(command, "re");
    json_t *answer = output ? read_answer(output) : NULL;
    int ending = output ? pclose(output) : -1, status = 0;
    double seconds = json_number_value(json_object_get(answer, "seconds"));
    if (ending != 0 || !(seconds > 0))
        status = fr_fail(err, "this run has %s; try it by hand: %.800s",
                         ending > 0 && WIFSIGNALED(ending) ? "been killed" : "failed", command);
    FR_PUSH(point->seconds, seconds);
    point->tasks = json_number_value(json_object_get(answer, "tasks"));
    study->ranks = (uint32_t)json_integer_value(json_object_get(answer, "ranks"));
    study->workers = (uint32_t)json_integer_value(json_object_get(answer, "workers"));
    json_decref(answer);
    return status;
}

static void add_noises(fr_noise_study *study, fr_study_point point)
{
    const fr_study_plan *plan = study->plan;
    point.quiet = (uint32_t)study->points.count;
    FR_PUSH(study->points, point);
    FR_EACH (rate_hz, plan->rates_hz)
        FR_EACH (duration_ns, plan->durations_ns) {
            point.rate_hz = *rate_hz;
            point.duration_ns = *duration_ns;
            if (is_left_out(*rate_hz, *duration_ns))
                study->leaves_noise_out = true;
            else
                FR_PUSH(study->points, point);
        }
}

/* The static tree search has no grain. */
static void add_models(fr_noise_study *study, uint32_t program)
{
    const fr_values *grains = &study->plan->grains[program];
    for (uint32_t model = 0; model < FR_STUDY_MODELS; model++) {
        bool has_grain = model != STATIC || strcmp(fr_study_programs[program].name, "uts") != 0;
        for (size_t g = 0; study->plan->has_model[model] && g < (has_grain ? grains->count : 1);
             g++)
            add_noises(study, (fr_study_point){program, model, .grain = grains->at[g]});
    }
}

/* Teams of 1, 2, 4 and so on up to all workers, in the static model. */
static void add_teams(fr_noise_study *study, uint32_t program)
{
    FR_EACH (grain, study->plan->grains[program])
        for (uint32_t team = 1; team / 2 < study->workers; team *= 2)
            FR_PUSH(study->points,
                    (fr_study_point){program, STATIC, (uint32_t)fr_min(team, study->workers),
                                     *grain, .quiet = (uint32_t)study->points.count});
}

static void sum_up(fr_noise_study *study)
{
    FR_EACH (point, study->points) {
        size_t count = point->seconds.count;
        FR_AUTO double *sorted =
            memcpy(FR_NEW(double, count), point->seconds.at, count * sizeof(double));
        qsort(sorted, count, sizeof *sorted, fr_by_number);
        fr_spread time = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
                          sorted[count - 1]};
        point->time_s = time;
        double quiet_s = study->points.at[point->quiet].time_s.median;
        point->slowdown =
            (fr_spread){time.median / quiet_s, time.low / quiet_s, time.high / quiet_s};
    }
}

/* Whether the words have this option, which the study's own would override. */
static bool has_option(const char *words, const char *option)
{
    size_t length = strlen(option);
    for (const char *at = words; (at = strstr(at, option)); at++)
        if ((at == words || at[-1] == ' ') && strchr(" =", at[length]))
            return true;
    return false;
}

/* Refuses what would have no effect. */
static int check_choices(const fr_study_plan *plan, fr_error *err)
{
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++) {
        const fr_study_program *usual = &fr_study_programs[p];
        bool is_usual = plan->arguments[p] == usual->arguments &&
                        plan->grains[p].count == FR_COUNT(usual->grains);
        for (size_t g = 0; is_usual && g < FR_COUNT(usual->grains); g++)
            is_usual = plan->grains[p].at[g] == usual->grains[g];
        if (!plan->has_program[p] && !is_usual)
            return fr_fail(err, "--grains or --arguments names %s; add it to --programs",
                           usual->name);
        if (has_option(plan->arguments[p], "--model") || has_option(plan->arguments[p], "--grain"))
            return fr_fail(err,
                           "the study sets the model and grain of %s; take them out of "
                           "--arguments, and give --models or --grains",
                           usual->name);
    }
    FR_EACH (rate_hz, plan->rates_hz)
        FR_EACH (duration_ns, plan->durations_ns)
            if (!is_left_out(*rate_hz, *duration_ns))
                return 0;
    return fr_fail(
        err, "each noise would take more than half of the time; lower --rates or --durations");
}

static int check_programs(const fr_study_plan *plan, fr_error *err)
{
    double runs = 0;
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++) {
        FR_AUTO char *path = path_of(plan, p);
        bool is_missing = plan->has_program[p] && access(path, X_OK) != 0;
        if (is_missing)
            return fr_fail(err,
                           "forerun-%s was not built, and `forerun doctor` says what it lacked; "
                           "leave it out with --programs",
                           fr_study_programs[p].name);
        runs += (double)(plan->has_program[p] * plan->grains[p].count) * FR_STUDY_MODELS *
                plan->repeats *
                (1 + (double)plan->rates_hz.count * (double)plan->durations_ns.count);
    }
    return runs > FR_MAX_STUDY_RUNS
               ? fr_fail(err, "that is more than 100,000 runs; ask for fewer values")
               : 0;
}

static int warm_up(fr_noise_study *study, fr_study_point *point, fr_error *err)
{
    int status = measure(study, point, err);
    point->seconds.count--;
    return status;
}

/* Runs each of the program's points once. A run inherits caches and memory from the one before it,
 * so the first does not count, and the order is new each time. */
static int go_through(fr_noise_study *study, uint32_t program, uint64_t *random,
                      fr_progress *progress, fr_error *err)
{
    FR_AUTO fr_ids order = {0};
    size_t done = 0;
    for (uint32_t i = 0; i < study->points.count; i++) {
        done += study->points.at[i].seconds.count;
        if (study->points.at[i].program != program)
            continue;
        FR_PUSH(order, i);
        size_t other = fr_random_word(random) % order.count;
        FR_LAST(order) = order.at[other];
        order.at[other] = i;
    }
    int status = order.count ? warm_up(study, &study->points.at[order.at[0]], err) : 0;
    for (size_t i = 0; i < order.count && status == 0; i++) {
        fr_progress_show(progress, "running the study",
                         (double)(done + i) / (double)(study->points.count * study->plan->repeats));
        status = measure(study, &study->points.at[order.at[i]], err);
    }
    return status;
}

int fr_noise_study_run(fr_noise_study *study, const fr_study_plan *plan, fr_progress *progress,
                       fr_error *err)
{
    *study = (fr_noise_study){.plan = plan};
    if (check_choices(plan, err) != 0 || check_programs(plan, err) != 0)
        return -1;
    for (uint32_t p = 0; p < FR_STUDY_PROGRAMS; p++)
        if (plan->has_program[p])
            add_models(study, p);
    /* A first run tells how many workers there are. */
    if (warm_up(study, study->points.at, err) != 0)
        return -1;
    for (uint32_t p = 0; p < FR_STUDY_PROGRAMS; p++)
        if (plan->has_program[p] && fr_study_programs[p].has_teams)
            add_teams(study, p);
    /* Each repetition goes through all points, so that a drift of the machine meets them alike. */
    uint64_t random = 0;
    for (size_t turn = 0; turn < (size_t)plan->repeats * FR_STUDY_PROGRAMS; turn++)
        if (go_through(study, (uint32_t)(turn % FR_STUDY_PROGRAMS), &random, progress, err) != 0)
            return -1;
    sum_up(study);
    return 0;
}

void fr_noise_study_free(fr_noise_study *study)
{
    FR_EACH (point, study->points)
        free(point->seconds.at);
    free(study->points.at);
}
