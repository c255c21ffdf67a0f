#include "explain/findings/files/output_code.h"

#include <math.h>

#include "base/containers/tally.h"
#include "base/text/text.h"
#include "trace/callers.h"

enum {
    KNOWN = 1,
    TEXT = 2,
    PACKS = 4,
    WRITER = 8,
    SYSTEM_CALL = 16,
    FOR_OUTPUT = TEXT | PACKS | WRITER
};

static const char text_functions[] =
    "*printf* __mpn_* hack_digit std::{,basic_}ostream* std::num_put* std::__ostream_insert* "
    "std::__convert_from_v std::to_chars* fmt::* _gfortran_st_write* _gfortran_transfer_*_write "
    "for_write_* PyOS_double_to_string _Py_dg_dtoa";
static const char packing_functions[] =
    "deflate{,_*} gzwrite compress{,2} longest_match BZ2_bzCompress ZSTD_compress* LZ4_compress* "
    "H5Dwrite* nc_put_* ncmpi_put_* {,_IO_}f{write,puts}{,_unlocked}";

typedef struct {
    const fr_trace *trace;
    const fr_source *source;
    uint8_t *names, *frames; /* what each is; for a frame, with all its callers */
    bool *writes; /* for each site */
} survey;

static uint8_t *function_at(const survey *in, uint32_t place)
{
    uint32_t function = fr_place_at(in->source, place)->function;
    const char *name = fr_name(in->source, function);
    uint8_t *flags = &in->names[function];
    if (!*flags)
        *flags = KNOWN | (fr_name_fits(name, text_functions) ? TEXT : 0) |
                 (fr_name_fits(name, packing_functions) ? PACKS : 0) |
                 (fr_name_fits(name, "{,__,__libc_,__GI___libc_}write{,v}") ? SYSTEM_CALL : 0);
    return flags;
}

/* A function that was seen to write or format does nothing else if its name says so. */
static void consider_writer(const survey *in, uint32_t place)
{
    static const char *const words[] = {"writ", "dump", "output", "print", "save", "checkpoint"};
    const char *name = fr_name(in->source, fr_place_at(in->source, place)->function);
    for (size_t i = 0; i < FR_COUNT(words) && !strstr(name, "+0x"); i++) {
        const char *found = strcasestr(name, words[i]);
        /* The name of a file stands in for a function that has none. */
        if (found && found < name + strcspn(name, "<(.") &&
            strcmp(name, fr_text_basename(
                             fr_name(in->source, fr_place_at(in->source, place)->module))) != 0)
            *function_at(in, place) |= WRITER;
    }
}

/* A frame comes after its caller. */
static void mark_frames(const survey *in)
{
    for (uint32_t i = 0; i < in->source->frames.count; i++) {
        const fr_frame *frame = fr_frame_at(in->source, i);
        in->frames[i] =
            *function_at(in, frame->place) | (frame->caller < i ? in->frames[frame->caller] : 0);
    }
}

static void consider_callers(const survey *in, uint32_t frame)
{
    for (; frame != FR_NONE; frame = fr_frame_at(in->source, frame)->caller)
        consider_writer(in, fr_frame_at(in->source, frame)->place);
}

static void find_writers(const survey *in, const fr_tally *sampled)
{
    const fr_trace *trace = in->trace;
    FR_EACH (access, fr_file_accesses(trace)) {
        if (access->op.action != FR_FILE_WRITE || in->writes[access->site])
            continue;
        in->writes[access->site] = true;
        const fr_site *site = fr_trace_site(trace, access->site);
        for (uint32_t i = 0; i < site->frame_count; i++)
            consider_writer(in, site->frames[i]);
    }
    mark_frames(in);
    FR_AUTO bool *done = FR_NEW(bool, in->source->frames.count);
    FR_EACH (cell, sampled->cells) {
        FR_EACH (chain, fr_chains_of(trace, fr_callers_of(trace, cell->row, cell->column))) {
            if (chain->frame == FR_NONE || done[chain->frame] ||
                !((in->frames[chain->frame] | *function_at(in, cell->column)) & FOR_OUTPUT))
                continue;
            done[chain->frame] = true;
            consider_callers(in, chain->frame);
        }
    }
    mark_frames(in);
}

static fr_output_share share_of(const survey *in, uint32_t site, uint32_t place)
{
    uint8_t own = *function_at(in, place);
    fr_output_share share = {0};
    FR_EACH (chain, fr_chains_of(in->trace, fr_callers_of(in->trace, site, place))) {
        uint8_t callers = chain->frame == FR_NONE ? 0 : in->frames[chain->frame];
        share.all += callers & FOR_OUTPUT ? (float)chain->fraction : 0;
        share.text += callers & TEXT ? (float)chain->fraction : 0;
    }
    return (fr_output_share){.all = own & FOR_OUTPUT ? 1 : share.all,
                             .text = own & TEXT ? 1 : share.text};
}

static bool is_own_code(const survey *in, uint32_t place)
{
    return place >= FR_FIRST_REAL_PLACE && !fr_is_system_code(in->source, place) &&
           !(*function_at(in, place) & (TEXT | PACKS));
}

/* The place, or else its nearest caller on its most frequent chain, that is the program's. */
static uint32_t own_code_at(const survey *in, uint32_t site, uint32_t place)
{
    if (place < FR_FIRST_REAL_PLACE || is_own_code(in, place))
        return place;
    uint32_t frame = FR_NONE;
    double most = 0;
    FR_EACH (chain, fr_chains_of(in->trace, fr_callers_of(in->trace, site, place))) {
        frame = chain->fraction > most ? chain->frame : frame;
        most = fmax(most, chain->fraction);
    }
    for (; frame != FR_NONE; frame = fr_frame_at(in->source, frame)->caller)
        if (is_own_code(in, fr_frame_at(in->source, frame)->place))
            return fr_frame_at(in->source, frame)->place;
    return FR_PLACE_UNKNOWN;
}

/* A language's runtime formats in functions without names, but in short bursts that fill its
 * buffer. */
static bool is_between_writes(const survey *in, const fr_pool *pool)
{
    enum { UNDER_A_MILLISECOND = 24 };
    return in->writes[pool->site] && fr_span_at(in->trace, pool->span)->from == pool->site &&
           pool->length_class <= UNDER_A_MILLISECOND;
}

static bool is_runtime_code(const fr_source *source, uint32_t place)
{
    return fr_library_of(source, place) == FR_LIBRARY_LANGUAGE ||
           (fr_library_of(source, place) == FR_LIBRARY_C &&
            fr_name_fits(fr_text_basename(fr_name(source, fr_place_at(source, place)->module)),
                         "libc.* libc-*"));
}

fr_output_code fr_output_code_find(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    survey in = {trace, source, FR_NEW(uint8_t, source->names.count),
                 FR_NEW(uint8_t, source->frames.count), FR_NEW(bool, source->sites.count)};
    FR_SCOPED(fr_tally) sampled = {0}, text = {0};
    FR_EACH (pool, fr_pools(trace))
        FR_EACH (share, fr_shares_of(trace, pool))
            if (share->place >= FR_FIRST_REAL_PLACE)
                fr_tally_add(&sampled, pool->site, share->place, 1);
    find_writers(&in, &sampled);
    FR_EACH (cell, sampled.cells) {
        fr_output_share share = share_of(&in, cell->row, cell->column);
        cell->sum = share.all;
        if (share.text > 0)
            fr_tally_add(&text, cell->row, cell->column, share.text);
    }
    fr_output_code code = {FR_NEW(fr_output_share, fr_pool_count(trace)),
                           FR_NEW(bool, source->sites.count)};
    for (uint32_t i = 0; i < source->sites.count; i++)
        for (uint32_t k = 0; k < fr_site_at(source, i)->frame_count; k++)
            code.sites[i] |= *function_at(&in, fr_site_at(source, i)->frames[k]) & WRITER;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        /* Sleep has no samples. Beside a call that gathers output, it is a pipe that is full. */
        uint32_t from = fr_span_at(trace, pool->span)->from;
        bool sleeps_for_it =
            (code.sites[from] && fr_is_mpi_class(fr_site_at(source, from)->class)) ||
            (code.sites[pool->site] && fr_is_mpi_class(pool->class));
        double all = 0, formatting = 0, writing = 0, running = 0, most = 0;
        uint32_t place = FR_PLACE_UNKNOWN;
        FR_EACH (share, fr_shares_of(trace, pool)) {
            /* The recorder's samples fall where the program's do. */
            if (share->place == FR_PLACE_PREEMPTED || share->place == FR_PLACE_RECORDER)
                continue;
            running += share->fraction;
            all += share->place == FR_PLACE_BLOCKED && sleeps_for_it ? share->fraction : 0;
            if (is_between_writes(&in, pool) && is_runtime_code(source, share->place)) {
                all += share->fraction;
                formatting += share->fraction;
                continue;
            }
            double output = share->fraction * fr_tally_get(&sampled, pool->site, share->place),
                   writes = *function_at(&in, share->place) & SYSTEM_CALL ? share->fraction : 0;
            all += output;
            writing += writes;
            place = fmax(output, writes) > most ? share->place : place;
            most = fmax(most, fmax(output, writes));
            formatting += share->fraction * fr_tally_get(&text, pool->site, share->place);
        }
        if (running > 0)
            code.pools[i] =
                (fr_output_share){(float)(all / running), (float)(formatting / running),
                                  (float)(writing / running), own_code_at(&in, pool->site, place)};
    }
    FR_FREE(in.names, in.frames, in.writes);
    return code;
}

void fr_output_code_free(fr_output_code *code)
{
    FR_FREE(code->pools, code->sites);
}
