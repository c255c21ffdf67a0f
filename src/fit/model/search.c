/* A best-first search. It starts from the constant, and always expands the best formula that it has
 * not expanded yet, by changing a factor or by adding or removing a term. It ends when all
 * unexpanded formulas are far behind the best. */
#include "fit/model/search.h"

#include <math.h>

#include "base/containers/hash.h"
#include "base/containers/map.h"

/* How far a formula's log evidence may be behind the best for its neighbours to be searched, and
 * for it to be kept. */
#define WINDOW 3.0
#define KEPT_WINDOW 9.0
/* Simpler formulas are likelier. These weigh each further term, the lack of a constant, and a
 * factor that two terms share. */
#define TERM_PRIOR 0.5
#define NO_CONSTANT_PRIOR 0.2
#define SHARED_FACTOR_PRIOR 0.5
/* The priors of a constant and of a power law, relative to all sums of a constant and one term. */
#define CONSTANT_PRIOR 0.15
#define POWER_LAW_PRIOR 0.15
/* A relative error up to this is near enough to that of the logarithm. */
#define SMALL_ERROR 0.1
/* These bound the work: the explanations that a prediction mixes, the formulas that are fitted to
 * logarithms, and those that are expanded. */
enum { MOST_KEPT = 300, REFINED = 24, STEPS = 8, STEPS_PER_DIMENSION = 8 };

/* A point is suspected of a delay if it lies this many times the noise above the formula. That
 * takes enough other points to fix the formula, and too few repetitions to show the delay
 * directly. */
#define OUTLIER_NOISES 3
#define POINTS_TO_SUSPECT 5
#define TELLING_REPETITIONS 3

typedef fr_shape shape;

typedef struct {
    shape shape;
    double log_prior;
    double plain, best; /* evidence: under noise alone, and under any hypothesis */
    bool is_expanded, is_refined;
} candidate;

typedef struct {
    uint32_t candidate, errors; /* the first is FR_NONE for the power law */
    double evidence;
    bool is_refined, is_rough; /* it was fitted to logarithms; it would have to be */
} score;

typedef struct {
    const fr_data *data;
    size_t most_terms;
    fr_errors_list errors;
    fr_basis *basis;
    double best_plain, best;
    fr_map candidate_ids;
    FR_VEC(candidate) candidates;
    FR_VEC(score) scores;
} search;

static void add_score(search *in, score found)
{
    in->best = fmax(in->best, found.evidence);
    if (found.evidence > in->best - 2 * KEPT_WINDOW)
        FR_PUSH(in->scores, found);
}

/* Scores the formula under the hypotheses from `first` on that have independent errors, which is
 * quick. */
static void try_plainly(search *in, size_t which, size_t first)
{
    candidate *self = &in->candidates.at[which];
    for (size_t h = first; h < in->errors.count; h++) {
        if (!fr_errors_are_diagonal(&in->errors.at[h]))
            continue;
        fr_explanation fitted;
        double evidence = self->log_prior + fr_fit_sum(in->basis, &self->shape, h, false, &fitted);
        self->best = fmax(self->best, evidence);
        self->plain = h ? self->plain : evidence;
        in->best_plain = fmax(in->best_plain, self->plain);
        bool is_rough =
            isfinite(evidence) &&
            fitted.solution.variance * fr_errors_variance(&in->errors.at[h], in->data->mean_count) >
                SMALL_ERROR * SMALL_ERROR;
        add_score(in, (score){(uint32_t)which, (uint32_t)h, evidence, false, is_rough});
    }
}

/* A factor that another term has too is far likelier than a new one. */
static double prior_of(const shape *form, size_t dimensions)
{
    double prior = form->terms[0] ? NO_CONSTANT_PRIOR : form->count == 1 ? CONSTANT_PRIOR : 1;
    for (size_t k = !form->terms[0]; k < form->count; k++) {
        prior *= TERM_PRIOR / (double)((1U << dimensions) - 1);
        for (size_t d = 0; d < dimensions; d++) {
            size_t factor = fr_term_factor(form->terms[k], d), first = 0;
            while (fr_term_factor(form->terms[first], d) != factor)
                first++;
            prior *= !factor ? 1 : first < k ? SHARED_FACTOR_PRIOR : fr_factor_at(factor)->weight;
        }
    }
    return log(prior);
}

static int by_term(const void *a, const void *b)
{
    return FR_ORDER(*(const fr_term *)a, *(const fr_term *)b);
}

/* Returns its position, or FR_NONE if it is no formula. */
static size_t consider(search *in, shape form)
{
    qsort(form.terms, form.count, sizeof(fr_term), by_term);
    uint64_t key = 1;
    for (size_t k = 0; k < form.count; k++) {
        if (k && form.terms[k] == form.terms[k - 1])
            return FR_NONE;
        key = fr_hash_word(key, form.terms[k]);
    }
    if (!form.count || form.count > in->most_terms)
        return FR_NONE;
    size_t which = fr_map_number(&in->candidate_ids, key);
    if (which == in->candidates.count) {
        FR_PUSH(in->candidates, (candidate){form, prior_of(&form, in->data->dimensions), -INFINITY,
                                            -INFINITY, false, false});
        try_plainly(in, which, 0);
    }
    return which;
}

static void consider_with(search *in, shape form, fr_term term)
{
    if (form.count == in->most_terms)
        return;
    form.terms[form.count++] = term;
    consider(in, form);
}

static void vary_factor(search *in, const shape *form, size_t d, size_t factor)
{
    bool is_common = fr_factor_at(factor)->weight >= FR_COMMON_WEIGHT;
    if (is_common || form->count < 3 || in->data->dimensions == 1)
        consider_with(in, *form, fr_term_with(0, d, factor));
    for (size_t k = 0; k < form->count; k++) {
        if (!form->terms[k])
            continue;
        shape one = *form, all = *form;
        size_t old = fr_term_factor(form->terms[k], d);
        one.terms[k] = fr_term_with(one.terms[k], d, factor);
        for (size_t j = 0; j < form->count && old; j++)
            if (fr_term_factor(all.terms[j], d) == old)
                all.terms[j] = fr_term_with(all.terms[j], d, factor);
        consider(in, one);
        consider(in, all);
        if (!factor || (is_common && !old))
            consider_with(in, *form, one.terms[k]);
    }
}

static void expand(search *in, size_t which)
{
    if (which >= in->candidates.count)
        return;
    in->candidates.at[which].is_expanded = true;
    const shape form = in->candidates.at[which].shape;
    for (size_t d = 0; d < in->data->dimensions; d++)
        for (size_t factor = 0; factor < fr_factor_count(); factor++)
            if (fr_factor_suits(factor, in->data, d))
                vary_factor(in, &form, d, factor);
    for (size_t k = 0; k < form.count; k++) {
        shape less = form;
        less.terms[k] = less.terms[--less.count];
        consider(in, less);
        /* Two terms in different parameters become their product, or get it beside them. */
        for (size_t j = 0; j < less.count; j++) {
            shape joined = less;
            for (size_t d = 0; d < in->data->dimensions; d++)
                if (!fr_term_factor(less.terms[j], d))
                    joined.terms[j] =
                        fr_term_with(joined.terms[j], d, fr_term_factor(form.terms[k], d));
            consider(in, joined);
            consider_with(in, form, joined.terms[j]);
        }
    }
}

/* Returns FR_NONE if the neighbours of all formulas near the best have been searched. */
static size_t most_promising(const search *in, bool plainly)
{
    size_t found = FR_NONE;
    double best = (plainly ? in->best_plain : in->best) - WINDOW;
    for (size_t i = 0; i < in->candidates.count; i++) {
        const candidate *each = &in->candidates.at[i];
        if (!each->is_expanded && (plainly ? each->plain : each->best) > best) {
            best = plainly ? each->plain : each->best;
            found = i;
        }
    }
    return found;
}

/* Every second step follows the hypothesis that all errors are noise, because a hypothesis that
 * forgives any formula cannot lead to the right one. */
static void walk(search *in, size_t steps)
{
    for (size_t step = 0; step < steps; step++) {
        size_t next = most_promising(in, step % 2 == 0);
        next = next == FR_NONE ? most_promising(in, step % 2 != 0) : next;
        if (next == FR_NONE)
            return;
        expand(in, next);
    }
}

FR_ORDERING(by_evidence, score, FR_DOWN(evidence), FR_UP(candidate), FR_UP(errors))

static void refine(search *in, size_t which)
{
    if (which == FR_NONE || in->candidates.at[which].is_refined)
        return;
    candidate *self = &in->candidates.at[which];
    self->is_refined = true;
    for (size_t h = 0; h < in->errors.count; h++) {
        fr_explanation fitted;
        double evidence = fr_fit_logarithms(in->basis, &self->shape, h, false, &fitted);
        add_score(in,
                  (score){(uint32_t)which, (uint32_t)h, self->log_prior + evidence, true, false});
    }
}

/* Where a formula may be wrong, it is fitted to logarithms. That is slow, and so is done for the
 * leading ones, and for the simple ones, which may suit the last points and no others. */
static void refine_best(search *in)
{
    FR_AUTO FR_VEC(shape) shapes = {0};
    FR_SORT(in->scores, by_evidence);
    for (size_t i = 0; i < in->scores.count && shapes.count < REFINED; i++) {
        candidate *each = &in->candidates.at[in->scores.at[i].candidate];
        if (!each->is_refined)
            FR_PUSH(shapes, each->shape);
        each->is_refined = true;
    }
    FR_PUSH(shapes, (shape){1, {0}});
    for (size_t factor = 1; factor < fr_factor_count() && in->data->dimensions == 1; factor++) {
        if (fr_factor_at(factor)->weight < FR_COMMON_WEIGHT ||
            !fr_factor_suits(factor, in->data, 0))
            continue;
        FR_PUSH(shapes, (shape){1, {(fr_term)factor}});
        FR_PUSH(shapes, (shape){2, {0, (fr_term)factor}});
    }
    for (size_t i = 0; i < shapes.count; i++)
        consider(in, shapes.at[i]);
    size_t kept = 0;
    in->best = -INFINITY;
    for (size_t i = 0; i < in->candidates.count; i++)
        in->candidates.at[i].is_refined = false;
    size_t plain = in->scores.count;
    for (size_t i = 0; i < shapes.count; i++)
        refine(in, consider(in, shapes.at[i]));
    for (size_t h = 0; h < in->errors.count; h++) {
        fr_explanation law;
        add_score(in, (score){FR_NONE, (uint32_t)h,
                              log(POWER_LAW_PRIOR) + fr_fit_power_law(in->basis, h, false, &law),
                              true, false});
    }
    for (size_t i = 0; i < in->scores.count; i++) {
        score each = in->scores.at[i];
        if (i >= plain || (!each.is_rough && !in->candidates.at[each.candidate].is_refined))
            in->scores.at[kept++] = each;
    }
    in->scores.count = kept;
}

static const shape *plain_shape(const search *in)
{
    const candidate *best = in->candidates.at;
    FR_EACH (each, in->candidates)
        best = each->plain > best->plain ? each : best;
    return &best->shape;
}

/* If a point has too few repetitions to reveal a delay, the delay can still show against the other
 * points. The last point is never suspected, since it may be the start of a trend. */
static void suspect_outlier(search *in)
{
    const fr_data *data = in->data;
    size_t n = data->points.count, worst = 0;
    if (n < POINTS_TO_SUSPECT || in->errors.count == FR_MAX_HYPOTHESES || data->is_signed)
        return;
    fr_explanation found = {0};
    double evidence = fr_fit_sum(in->basis, plain_shape(in), 0, true, &found);
    FR_AUTO double *whitened = found.whitened;
    if (!isfinite(evidence))
        return;
    const double *residuals = whitened + found.count * n;
    for (size_t i = 0; i + 1 < n; i++)
        worst = residuals[i] > residuals[worst] ? i : worst;
    if (data->points.at[worst].count < TELLING_REPETITIONS &&
        residuals[worst] > OUTLIER_NOISES * in->errors.at->noise) {
        fr_errors_add_outlier(&in->errors, data, worst);
        for (size_t i = 0; i < in->candidates.count; i++)
            try_plainly(in, i, in->errors.count - 1);
        walk(in, STEPS / 2);
    }
}

static void keep_best(search *in, fr_explanations *found)
{
    FR_SORT(in->scores, by_evidence);
    double sum = 0, *by_formula = FR_NEW(double, in->candidates.count + 1), most = 0;
    in->best = in->scores.count ? in->scores.at->evidence : 0;
    for (const score *each = in->scores.at;
         each < in->scores.at + in->scores.count && found->all.count < MOST_KEPT &&
         each->evidence > in->best - KEPT_WINDOW;
         each++) {
        fr_explanation kept;
        if (each->candidate == FR_NONE)
            fr_fit_power_law(in->basis, each->errors, true, &kept);
        else
            (each->is_refined ? fr_fit_logarithms : fr_fit_sum)(
                in->basis, &in->candidates.at[each->candidate].shape, each->errors, true, &kept);
        sum += kept.weight = exp(each->evidence - in->best);
        by_formula[(uint32_t)(each->candidate + 1)] += kept.weight;
        FR_PUSH(found->all, kept);
    }
    for (size_t i = 0; i < found->all.count; i++) {
        double weight = by_formula[(uint32_t)(in->scores.at[i].candidate + 1)];
        found->all.at[i].weight /= sum;
        found->best = weight > most ? i : found->best;
        most = fmax(most, weight);
    }
    free(by_formula);
}

fr_explanations fr_explain(const fr_data *data)
{
    int64_t most_terms = fr_min((int64_t)data->dimensions + 2, FR_MAX_TERMS);
    search in = {data, (size_t)fr_clamp((int64_t)data->points.count - 1, 1, most_terms),
                 fr_errors_for(data), .best_plain = -INFINITY, .best = -INFINITY};
    in.basis = fr_basis_new(data, &in.errors);
    expand(&in, consider(&in, (shape){1, {0}}));
    walk(&in, STEPS + STEPS_PER_DIMENSION * (data->dimensions * data->dimensions - 1));
    suspect_outlier(&in);
    if (data->is_positive)
        refine_best(&in);
    fr_explanations found = {.errors = in.errors};
    fr_explanation plain = {0};
    if (isfinite(in.best_plain)) {
        keep_best(&in, &found);
        if (!data->is_positive ||
            !isfinite(fr_fit_logarithms(in.basis, plain_shape(&in), 0, false, &plain)))
            fr_fit_sum(in.basis, plain_shape(&in), 0, false, &plain);
    }
    found.plain = plain.formula;
    fr_basis_free(in.basis);
    FR_FREE(in.candidate_ids.entries, in.candidates.at, in.scores.at);
    return found;
}

void fr_explanations_free(fr_explanations *found)
{
    FR_EACH (each, found->all)
        free(each->whitened);
    free(found->all.at);
    fr_errors_free(&found->errors);
}
