/* The noise model: each thread is interrupted at the times of a Poisson process of its own.
 * An interruption that falls into another is served after it, so a thread loses the share
 * rate x duration of its wall-clock time. The inline functions need no library. */
#ifndef FR_BASE_NOISE_H
#define FR_BASE_NOISE_H

#include "base/error.h"
#include "base/random.h"
#include "base/text/units.h"

enum { FR_MAX_NOISE_SOURCES = 8 };

/* Three years, which keeps sums of such times within 64 bits. */
#define FR_LONGEST_NOISE_NS 1e17

typedef enum {
    FR_NOISE_FIXED,
    FR_NOISE_UNIFORM, /* from nothing to twice the mean */
    FR_NOISE_EXPONENTIAL,
    FR_NOISE_PARETO, /* a heavy tail, of index 2 */
    FR_NOISE_SHAPE_COUNT
} fr_noise_shape;

typedef struct {
    double rate_hz, mean_ns;
    fr_noise_shape shape;
} fr_noise_source;

/* All zeros is silence. */
typedef struct {
    fr_noise_source sources[FR_MAX_NOISE_SOURCES];
    size_t count;
    uint64_t seed;
} fr_noise;

/* One thread's next interruption. */
typedef struct {
    uint64_t random;
    int64_t arrival_ns; /* when it was due */
    int64_t begin_ns, end_ns; /* INT64_MAX in silence */
} fr_noise_stream;

extern const char *const fr_noise_shape_names[FR_NOISE_SHAPE_COUNT];

/* Adds the sources of "RATE:TIME[:SHAPE]", or of several with commas between. Fails as
 * fr_noise_add does, and for any other text. */
int fr_noise_parse(fr_noise *noise, const char *text, fr_error *err);
/* Fails past FR_MAX_NOISE_SOURCES, above 100 kHz, and if less than a tenth of the time is left. */
int fr_noise_add(fr_noise *noise, fr_noise_source source, fr_error *err);
/* The share of a thread's time that it takes. */
double fr_noise_share(const fr_noise *noise);
/* "1.00 ms at 200 Hz", with the shape unless that is fixed. */
fr_label fr_show_noise_source(const fr_noise_source *source);

static inline double fr_noise_draw_ns(const fr_noise_source *source, uint64_t *random)
{
    if (source->shape == FR_NOISE_UNIFORM)
        return 2 * source->mean_ns * fr_random_fraction(random);
    if (source->shape == FR_NOISE_EXPONENTIAL)
        return source->mean_ns * fr_random_exponential(random);
    if (source->shape == FR_NOISE_PARETO) {
        /* The larger of two uniform numbers is distributed as the square root of one. */
        double a = fr_random_fraction(random), b = fr_random_fraction(random);
        return source->mean_ns / 2 / ((a > b ? a : b) + 1e-6);
    }
    return source->mean_ns;
}

/* Moves on to the following interruption. */
static inline void fr_noise_next(const fr_noise *noise, fr_noise_stream *stream)
{
    double rate_hz = 0;
    for (size_t i = 0; i < noise->count; i++)
        rate_hz += noise->sources[i].rate_hz;
    if (!(rate_hz > 0)) {
        stream->begin_ns = stream->end_ns = INT64_MAX;
        return;
    }
    const fr_noise_source *source = noise->sources;
    for (double pick = rate_hz * fr_random_fraction(&stream->random);
         source + 1 < noise->sources + noise->count && pick >= source->rate_hz; source++)
        pick -= source->rate_hz;
    double gap_ns = fr_random_exponential(&stream->random) * 1e9 / rate_hz,
           length_ns = fr_noise_draw_ns(source, &stream->random);
    stream->arrival_ns +=
        (int64_t)(gap_ns < FR_LONGEST_NOISE_NS ? gap_ns + 0.5 : FR_LONGEST_NOISE_NS);
    stream->begin_ns = fr_max(stream->arrival_ns, stream->end_ns);
    stream->end_ns =
        stream->begin_ns +
        (int64_t)(length_ns < FR_LONGEST_NOISE_NS ? length_ns + 0.5 : FR_LONGEST_NOISE_NS);
}

/* The first interruption after `now_ns` of the thread that `rank` and `thread` name. */
static inline fr_noise_stream fr_noise_start(const fr_noise *noise, uint64_t rank, uint64_t thread,
                                             int64_t now_ns)
{
    uint64_t state = noise->seed;
    state = fr_random_word(&state) ^ rank;
    state = fr_random_word(&state) ^ thread;
    fr_noise_stream stream = {fr_random_word(&state), now_ns, now_ns, now_ns};
    fr_noise_next(noise, &stream);
    return stream;
}

/* When `work_ns` of computing ends that is ready at `ns`. Calls must come in the order of time. */
static inline int64_t fr_noise_work(const fr_noise *noise, fr_noise_stream *stream, int64_t ns,
                                    int64_t work_ns)
{
    while (stream->begin_ns < ns + work_ns || stream->begin_ns <= ns) {
        work_ns -= fr_max(stream->begin_ns - ns, 0);
        ns = fr_max(ns, stream->end_ns);
        fr_noise_next(noise, stream);
    }
    return ns + work_ns;
}

#endif
