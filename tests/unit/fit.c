/* The fitter, on formulas that are known. */
#include <math.h>
#include <string.h>

#include "fit/model/scaling.h"
#include "support/test.h"

static char *const names[] = {"p", "n", "m", "k"};
typedef double truth(const double *at);

static double uniform(void)
{
    return (double)(random_word() >> 11) * 0x1p-53;
}

static double normal(void)
{
    return sqrt(-2 * log(1 - uniform())) * cos(2 * M_PI * uniform());
}

/* On a grid whose parameters double from 4. */
typedef struct {
    size_t dimensions, levels, repetitions;
    double noise, delayed; /* the second: the share of runs that take half as long again */
    const char *shape;
} plan;

static fr_expression *last_shape;

static fr_model *fit(truth *value, plan how)
{
    FR_VEC(fr_measurement) all = {0};
    for (size_t point = 0; (double)point < pow((double)how.levels, (double)how.dimensions);
         point++) {
        fr_measurement one = {0};
        for (size_t d = 0, rest = point; d < how.dimensions; d++, rest /= how.levels)
            one.at[d] = ldexp(4, (int)(rest % how.levels));
        for (size_t r = 0; r < how.repetitions; r++) {
            one.value =
                value(one.at) * (1 + how.noise * normal()) * (uniform() < how.delayed ? 1.5 : 1);
            FR_PUSH(all, one);
        }
    }
    fr_error err;
    fr_expression_free(last_shape);
    last_shape = how.shape ? fr_expression_parse(how.shape, names, how.dimensions, &err) : NULL;
    fr_model *model = fr_model_fit(all.at, all.count, how.dimensions, last_shape, &err);
    if (!model)
        fail_msg("%s", err.text);
    free(all.at);
    return model;
}

static void expect_formula(truth *value, plan how, const char *text)
{
    fr_model *model = fit(value, how);
    assert_text(fr_model_text(model, names), text);
    assert_near(model->quality.error, 0, 1e-3);
    const double far[] = {4096, 1024, 256, 128};
    assert_near(fr_model_predict(model, far).value / value(far), 1, 0.01);
    fr_model_free(model);
}

#define TRUTH(name, expression) \
    static double name(const double *at) \
    { \
        __attribute__((unused)) double p = at[0], n = at[1], m = at[2], k = at[3]; \
        return expression; \
    }
TRUTH(strong, 0.8 + 412 / p + 0.03 * log2(p))
TRUTH(with_overhead, 1 + 1000 / p + 0.1 * p)
TRUTH(weak, 10 + 2 * log2(p))
TRUTH(dense, 2 + 0.001 * n * n * n / p)
TRUTH(four, 5 + 0.01 * p * n + 0.2 * m * log2(k))
TRUTH(messages, p <= 1024 ? 1 + p / 1000 : 20 + p / 250)
TRUTH(power, 3 * pow(p, 0.87))
TRUTH(nothing, 0)
TRUTH(falling, 20 - p)
TRUTH(late, p > 8 ? p : 0)

TEST(exact_data_give_their_formula)
{
    expect_formula(strong, (plan){1, 7, .repetitions = 1}, "0.8 + 0.03*log2(p) + 412/p");
    expect_formula(dense, (plan){2, 5, .repetitions = 1}, "2 + 0.001*n^3/p");
    expect_formula(four, (plan){4, 4, .repetitions = 1}, "5 + 0.01*p*n + 0.2*m*log2(k)");
    expect_formula(power, (plan){1, 5, .repetitions = 1}, "3*p^0.870");
    expect_formula(falling, (plan){1, 5, .repetitions = 1}, "20 - 1*p");
}

TEST(a_change_of_regime_gives_pieces_and_the_last_one_predicts)
{
    fr_model *model = fit(messages, (plan){1, 16, .repetitions = 1});
    assert_text(fr_model_text(model, names), "1 + 0.001*p if p <= 1024; 20 + 0.004*p otherwise");
    for (double at[4] = {6}; at[0] < 1e6; at[0] *= 16)
        assert_near(fr_model_predict(model, at).value / messages(at), 1,
                    at[0] == 1536 ? 0.7 : 0.05);
    fr_model_free(model);
}

TEST(slow_outliers_are_dropped_and_move_nothing)
{
    for (int trial = 0; trial < 10; trial++) {
        fr_model *model = fit(with_overhead, (plan){1, 7, .repetitions = 7, 0.005, 0.12});
        const double at[4] = {512};
        assert_near(fr_model_predict(model, at).value / with_overhead(at), 1, 0.25);
        assert_near(model->data.noise, 0.005, 0.003);
        fr_model_free(model);
    }
    fr_measurement once[7];
    for (size_t i = 0; i < FR_COUNT(once); i++)
        once[i] = (fr_measurement){{ldexp(4, (int)i)}, (3 + ldexp(4, (int)i)) * (i == 4 ? 2 : 1)};
    fr_error err;
    fr_model *model = fr_model_fit(once, FR_COUNT(once), 1, NULL, &err);
    assert_near(fr_model_predict(model, (double[4]){1024}).value, 1027, 30);
    fr_model_free(model);
}

static fr_formula drawn;

static double drawn_value(const double *at)
{
    return fr_formula_value(&drawn, at);
}

TEST(intervals_cover_about_nine_in_ten_and_nothing_is_negative)
{
    enum { TRIALS = 300 };
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        fr_term term = 1 + random_below(fr_factor_count() - 1);
        drawn = (fr_formula){
            2, {0, term}, {1, pow(30, uniform()) / fr_term_value(term, (double[4]){32})}, false};
        fr_model *model =
            fit(drawn_value, (plan){1, 5, .repetitions = 1 + random_below(5), 0.1 * uniform()});
        const double at[4] = {256};
        fr_estimate guess = fr_model_predict(model, at),
                    far = fr_model_predict(model, (double[4]){1e9});
        covered += guess.low <= drawn_value(at) && drawn_value(at) <= guess.high;
        assert_true(0 <= far.low && far.low <= far.value && far.value <= far.high &&
                    isfinite(far.high));
        assert_true(far.high / far.low > guess.high / guess.low);
        fr_model_free(model);
    }
    assert_in_range(covered, TRIALS * 80 / 100, TRIALS * 99 / 100);
}

TEST(units_and_the_order_of_measurements_change_nothing)
{
    for (int trial = 0; trial < 30; trial++) {
        fr_measurement given[12], changed[12];
        for (size_t i = 0; i < 12; i++) {
            given[i] = (fr_measurement){{ldexp(2, (int)i / 2)}, 0};
            given[i].value = strong(given[i].at) * (1 + 0.05 * normal());
            changed[i * 5 % 12] = (fr_measurement){{given[i].at[0]}, given[i].value * 0x1p-40};
        }
        fr_error err;
        fr_model *a = fr_model_fit(given, 12, 1, NULL, &err),
                 *b = fr_model_fit(changed, 12, 1, NULL, &err);
        const double at[4] = {300};
        assert_near(fr_model_predict(b, at).value * 0x1p40 / fr_model_predict(a, at).value, 1,
                    1e-3);
        fr_model_free(a);
        fr_model_free(b);
    }
}

TEST(any_finite_numbers_give_a_model_or_a_reason)
{
    static const double odd[] = {0, 0, 1, 1, 2, 0.5, 1e-300, 1e300, 1e9, 7, -1, -1e200};
    for (int trial = 0; trial < 600; trial++) {
        fr_measurement all[12] = {0};
        size_t count = random_below(13), dimensions = 1 + random_below(2),
               kinds = 3 + random_below(10);
        for (size_t i = 0; i < count; i++) {
            for (size_t d = 0; d < dimensions; d++)
                all[i].at[d] = fabs(odd[random_below(kinds)]);
            all[i].value = odd[random_below(kinds)];
        }
        fr_error err = {""};
        fr_model *model = fr_model_fit(all, count, dimensions, NULL, &err);
        assert_true(model || *err.text);
        if (!model)
            continue;
        double next[4];
        fr_estimate guess = fr_model_predict(model, (double[4]){3, 3});
        assert_false(guess.low > guess.value || guess.value > guess.high ||
                     (guess.low < 0 && !model->data.is_signed));
        fr_model_next_point(model, (double[4]){3, 3}, next);
        free(fr_model_text(model, names));
        fr_model_free(model);
    }
}

TEST(zeros_are_fitted)
{
    fr_model *none = fit(nothing, (plan){1, 5, .repetitions = 2}),
             *some = fit(late, (plan){1, 7, .repetitions = 1});
    assert_text(fr_model_text(none, names), "0");
    assert_near(fr_model_predict(none, (double[4]){1000}).high, 0, 0);
    assert_near(fr_model_predict(some, (double[4]){512}).value, 512, 200);
    fr_model_free(none);
    fr_model_free(some);
}

TEST(the_fastest_and_the_most_efficient_ranks_are_those_on_paper)
{
    fr_model *model = fit(with_overhead, (plan){1, 7, .repetitions = 1});
    fr_scaling found = fr_scaling_find(model, 0, (double[4]){0}, FR_SCALING_UNKNOWN, 0.7);
    assert_int_equal(found.kind, FR_STRONG);
    assert_near(found.fastest, 100, 5);
    /* 4 * 251.4 / 0.7 = 1000 + p + 0.1 * p * p */
    assert_near(found.efficient.value, 61.3 - 2.5, 2.6);
    fr_model_free(model);
    model = fit(weak, (plan){1, 6, .repetitions = 1});
    found = fr_scaling_find(model, 0, (double[4]){0}, FR_SCALING_UNKNOWN, 0.6);
    assert_int_equal(found.kind, FR_WEAK);
    assert_near(found.efficient.value, 101.6 - 4.5, 4.6);
    fr_model_free(model);
}

TEST(the_next_measurement_lies_towards_the_target)
{
    fr_model *model = fit(dense, (plan){2, 4, .repetitions = 3, 0.1});
    double next[4];
    assert_true(fr_model_next_point(model, (double[4]){16, 1000}, next));
    assert_near(next[1], 64, 0);
    assert_true(next[0] <= 16);
    fr_model_free(model);
}

TEST(a_given_shape_gets_its_coefficients_with_honest_errors)
{
    int covered = 0;
    for (int trial = 0; trial < 200; trial++) {
        fr_model *model = fit(dense, (plan){2, 4, .repetitions = 2, 0.02, 0,
                                            trial % 2 ? "a + b*n^3/p" : "a + b * n**c / p"});
        fr_estimate b = fr_given_coefficient(model->given, 1);
        assert_near(log(b.value), log(0.001), trial % 2 ? 0.1 : 2);
        covered += b.low <= 0.001 && 0.001 <= b.high;
        fr_model_free(model);
    }
    assert_in_range(covered, 160, 199);
    fr_model *model = fit(falling, (plan){1, 3, .repetitions = 1, .shape = "a + b*p"});
    assert_text(fr_model_text(model, names), "20 + (-1)*p");
    assert_near(fr_model_predict(model, (double[4]){100}).value, 0, 0);
    fr_model_free(model);
}

TEST(shapes_follow_the_usual_precedence_and_faults_have_a_place)
{
    fr_error err;
    fr_expression *shape =
        fr_expression_parse("-p^2 + 2^-a*max(p, 8/2/2) - 2^3^2/log2(16)", names, 1, &err);
    assert_near(fr_expression_value(shape, (double[]){1}, (double[]){3}), -9 + 1.5 - 128, 1e-12);
    fr_expression_free(shape);
    static const char *const faults[][2] = {{"a + ", "character 5"},     {"a p", "an operator"},
                                            {"a*sin(p)", "character 3"}, {"(a", "a )"},
                                            {"2*p", "a coefficient"},    {"min(a)", "a comma"}};
    for (size_t i = 0; i < FR_COUNT(faults); i++) {
        assert_null(fr_expression_parse(faults[i][0], names, 1, &err));
        assert_contains(err.text, faults[i][1]);
    }
    static const char *const words[] = {"a", "p", "1", "(",      "(",    ")", "+",
                                        "*", "^", "-", "max(a,", "exp(", " "};
    for (int trial = 0; trial < 20000; trial++) {
        char text[1200] = "", *end = text;
        for (size_t length = random_below(trial % 50 ? 12 : 190); length--;)
            end = stpcpy(end, trial % 100 ? words[random_below(FR_COUNT(words))] : "a+a*a^");
        stpcpy(end, "a");
        *err.text = '\0';
        shape = fr_expression_parse(text, names, 1, &err);
        assert_true(shape || *err.text);
        if (shape)
            free(fr_expression_text(shape,
                                    (double[FR_MAX_COEFFICIENTS]){fr_expression_value(
                                        shape, (double[FR_MAX_COEFFICIENTS]){1}, (double[]){2})}));
        fr_expression_free(shape);
    }
}
