/* Recursive descent into postfix code. */
#include "base/text/expression.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/containers/index.h"

enum { MOST_BYTES = 1000, MOST_DEPTH = 32 };
enum { NUMBER, PARAMETER, COEFFICIENT, FUNCTION, NEGATE };

static const struct {
    const char *name;
    double (*apply)(double);
} functions[] = {{"log2", log2}, {"log10", log10}, {"log", log},   {"ln", log},     {"exp", exp},
                 {"sqrt", sqrt}, {"cbrt", cbrt},   {"ceil", ceil}, {"floor", floor}};

typedef struct {
    int kind; /* one of those above, or an operator's character; < and > are min and max */
    size_t index, offset, length; /* the last two: of a coefficient's name in the text */
    double number;
} step;

struct fr_expression {
    const char *text;
    FR_VEC(step) code;
    fr_index coefficients;
    bool is_inner[FR_MAX_COEFFICIENTS], has_parameter;
    const char *lookalikes[FR_MAX_COEFFICIENTS];
};

typedef struct {
    fr_expression *made;
    const char *at;
    char *const *parameters;
    size_t parameter_count;
    int depth, inner;
    fr_error *err;
    bool in_any_case, is_plain;
} parser;

static bool refuse(const parser *in, const char *expected)
{
    fr_fail(in->err, "at character %zu of `%.200s`, expected %s",
            (size_t)(in->at - in->made->text) + 1, in->made->text, expected);
    return false;
}

static bool take(parser *in, const char *word)
{
    in->at += strspn(in->at, " \t");
    bool found = strncmp(in->at, word, strlen(word)) == 0;
    in->at += found ? strlen(word) : 0;
    return found;
}

static bool emit(parser *in, step next)
{
    FR_PUSH(in->made->code, next);
    return true;
}

static bool is_name(const char *text, size_t length, const char *name)
{
    return strlen(name) == length && strncmp(text, name, length) == 0;
}

static bool parse_sum(parser *in), parse_signed(parser *in);

static bool parse_call(parser *in, const char *name, size_t length)
{
    size_t which = 0;
    while (which < FR_COUNT(functions) && !is_name(name, length, functions[which].name))
        which++;
    int pair = is_name(name, length, "min") ? '<' : is_name(name, length, "max") ? '>' : 0;
    if (which == FR_COUNT(functions) && !pair) {
        in->at = name;
        return refuse(in,
                      "log2, log10, ln, exp, sqrt, cbrt, ceil, floor, min or max, or a * before (");
    }
    in->inner += !pair;
    if (!parse_sum(in) || (pair && !((take(in, ",") || refuse(in, "a comma")) && parse_sum(in))))
        return false;
    in->inner -= !pair;
    return (take(in, ")") || refuse(in, "a )")) &&
           emit(in, (step){.kind = pair ? pair : FUNCTION, .index = which});
}

static bool parse_name(parser *in)
{
    const char *name = in->at;
    while (isalnum((unsigned char)*in->at) || *in->at == '_' || (unsigned char)*in->at > 127)
        in->at++;
    size_t length = (size_t)(in->at - name);
    if (!length)
        return refuse(in, "a number, a name or a (");
    if (take(in, "("))
        return parse_call(in, name, length);
    const char *lookalike = NULL;
    for (size_t d = 0; d < in->parameter_count; d++) {
        const char *own = in->parameters[d];
        if (strlen(own) != length || strncasecmp(name, own, length) != 0)
            continue;
        lookalike = own;
        if (in->in_any_case || is_name(name, length, own)) {
            in->made->has_parameter = true;
            return emit(in, (step){.kind = PARAMETER, .index = d});
        }
    }
    if (in->is_plain) {
        in->at = name;
        return refuse(in, in->parameters[0]);
    }
    size_t which = fr_index_add(&in->made->coefficients, name, length);
    if (which == FR_MAX_COEFFICIENTS)
        return refuse(in, "no more than 12 coefficients");
    in->made->lookalikes[which] = lookalike;
    in->made->is_inner[which] |= in->inner > 0;
    return emit(in, (step){COEFFICIENT, which, (size_t)(name - in->made->text), length, 0});
}

static bool parse_power(parser *in)
{
    bool sound;
    if (take(in, "(")) {
        sound = parse_sum(in) && (take(in, ")") || refuse(in, "a )"));
    } else if (isdigit((unsigned char)*in->at) ||
               (*in->at == '.' && isdigit((unsigned char)in->at[1]))) {
        char *end;
        sound = emit(in, (step){.kind = NUMBER, .number = strtod(in->at, &end)});
        in->at = end;
    } else {
        sound = parse_name(in);
    }
    if (!sound || !(take(in, "^") || take(in, "**")))
        return sound;
    in->inner++;
    sound = parse_signed(in) && emit(in, (step){.kind = '^'});
    in->inner--;
    return sound;
}

static bool parse_signed(parser *in)
{
    if (++in->depth > MOST_DEPTH)
        return refuse(in, "no more than 32 levels of nesting");
    bool sound =
        take(in, "-") ? parse_signed(in) && emit(in, (step){.kind = NEGATE}) : parse_power(in);
    in->depth--;
    return sound;
}

static bool parse_product(parser *in)
{
    bool sound = parse_signed(in);
    for (int sign; sound && (sign = take(in, "*") ? '*' : take(in, "/") ? '/' : 0);)
        sound = parse_signed(in) && emit(in, (step){.kind = sign});
    return sound;
}

static bool parse_sum(parser *in)
{
    bool sound = parse_product(in);
    for (int sign; sound && (sign = take(in, "+") ? '+' : take(in, "-") ? '-' : 0);)
        sound = parse_product(in) && emit(in, (step){.kind = sign});
    return sound;
}

static fr_expression *parse(const char *text, char *const *parameters, size_t count,
                            bool in_any_case, bool is_plain, fr_error *err)
{
    fr_expression *made = FR_NEW(fr_expression, 1);
    made->text = text;
    parser in = {made, text, parameters, count, 0, 0, err, in_any_case, is_plain};
    if (strlen(text) > MOST_BYTES)
        fr_fail(err, "it has more than %d characters", MOST_BYTES);
    else if (parse_sum(&in) && (!*in.at || refuse(&in, "an operator, such as *")) &&
             (is_plain || made->coefficients.count ||
              refuse(&in, "a coefficient, such as the a of a*p")))
        return made;
    fr_expression_free(made);
    return NULL;
}

fr_expression *fr_expression_parse(const char *text, char *const *parameters, size_t count,
                                   fr_error *err)
{
    fr_expression *exact = parse(text, parameters, count, false, false, err);
    if (!exact || exact->has_parameter || exact->coefficients.count == 1)
        return exact;
    fr_expression_free(exact);
    return parse(text, parameters, count, true, false, err);
}

fr_expression *fr_expression_parse_plain(const char *text, const char *variable, fr_error *err)
{
    return parse(text, (char *const[]){(char *)variable}, 1, true, true, err);
}

void fr_expression_free(fr_expression *expression)
{
    if (!expression)
        return;
    free(expression->code.at);
    fr_index_free(&expression->coefficients);
    free(expression);
}

size_t fr_expression_coefficients(const fr_expression *expression)
{
    return expression->coefficients.count;
}

const char *fr_expression_coefficient(const fr_expression *expression, size_t which)
{
    return fr_index_key(&expression->coefficients, (uint32_t)which);
}

const char *fr_expression_lookalike(const fr_expression *expression, size_t which)
{
    return expression->lookalikes[which];
}

bool fr_expression_is_inner(const fr_expression *expression, size_t which)
{
    return expression->is_inner[which];
}

static double combine(int sign, double a, double b)
{
    switch (sign) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return a / b;
    case '^':
        return pow(a, b);
    default:
        return sign == '<' ? fmin(a, b) : fmax(a, b);
    }
}

double fr_expression_value(const fr_expression *expression, const double *coefficients,
                           const double *at)
{
    /* Each level of nesting keeps at most four values on the stack: one each for a function's first
     * argument, a sum, a product and a power. */
    double stack[4 * MOST_DEPTH + 4] = {0}, *top = stack + 1;
    FR_EACH (each, expression->code) {
        if (each->kind <= COEFFICIENT) {
            *++top = each->kind == NUMBER
                         ? each->number
                         : (each->kind == PARAMETER ? at : coefficients)[each->index];
        } else if (each->kind <= NEGATE) {
            *top = each->kind == NEGATE ? -*top : functions[each->index].apply(*top);
        } else {
            top--;
            *top = combine(each->kind, top[0], top[1]);
        }
    }
    return *top;
}

char *fr_expression_text(const fr_expression *expression, const double *coefficients)
{
    char *text = NULL;
    size_t done = 0;
    FR_EACH (each, expression->code) {
        if (each->kind != COEFFICIENT)
            continue;
        fr_append(&text, "", coefficients[each->index] < 0 ? "%.*s(%.4g)" : "%.*s%.4g",
                  (int)(each->offset - done), expression->text + done, coefficients[each->index]);
        done = each->offset + each->length;
    }
    fr_append(&text, "", "%s", expression->text + done);
    return text;
}
