#include "explain/distributed/session.h"

#include <unistd.h>

#include "base/containers/hash.h"
#include "base/system/workers.h"
#include "explain/distributed/ranks.h"
#include "explain/distributed/replays.h"
#include "trace/build/load.h"
#include "trace/read/open.h"
#include "trace/read/run.h"

/* Piece k is read by rank k modulo the number of ranks. */
typedef struct {
    fr_peers world;
    fr_source *source;
    fr_window window;
    size_t pieces;
} reading;

static bool any_rank(fr_peers world, bool condition)
{
    return fr_peers_most(world, condition) > 0;
}

/* Half of the host's memory, divided among the ranks that run there. */
static double share_of_memory(fr_peers world)
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    uint64_t host = 1, *hosts = FR_NEW(uint64_t, (size_t)world.size);
    for (const char *letter = name; *letter; letter++)
        host = fr_hash_word(host, (uint8_t)*letter);
    fr_peers_collective(world, FR_ALLGATHER, &host, hosts, sizeof host);
    double neighbours = 0;
    for (int rank = 0; rank < world.size; rank++)
        neighbours += hosts[rank] == host;
    free(hosts);
    return (double)sysconf(_SC_PHYS_PAGES) * (double)getpagesize() / 2 / neighbours;
}

/* Pages go from rank to rank, so all take the leader's size for them. */
static fr_cache_size agree_on_cache(const reading *in, double wanted_bytes)
{
    double most_bytes = -fr_peers_most(in->world, -share_of_memory(in->world));
    fr_cache_size size = {0};
    if (!in->world.rank)
        size = fr_cache_for(in->source->processes.count, wanted_bytes, most_bytes);
    fr_peers_collective(in->world, FR_BROADCAST, &size, NULL, sizeof size);
    return size;
}

/* The others open what the leader has found to be a run. Returns false if one of them cannot. */
static bool open_everywhere(reading *in, const fr_session_request *request, fr_error *err)
{
    fr_peers world = in->world;
    if (!world.rank)
        in->source = fr_source_open(request->path, request->step, false, err);
    if (any_rank(world, !world.rank && !in->source))
        return false;
    if (!any_rank(world, in->source && in->source->is_shareable))
        return true;
    fr_error own;
    if (world.rank)
        in->source = fr_source_open(request->path, request->step, false, &own);
    int failed = (int)fr_peers_most(world, in->source ? 0 : world.rank);
    if (failed && failed == world.rank)
        fr_fail(err, "rank %d: %s; every rank must see the run under that path", failed, own.text);
    if (failed || !in->source)
        return false;
    /* Ranks that have met a growing run at different moments would number its parts differently. */
    double bytes = in->source->is_shareable ? (double)fr_run_measure(in->source).size_bytes : -1;
    if (fr_peers_most(world, bytes) == -fr_peers_most(world, -bytes))
        in->pieces = fr_piece_count(in->source, (size_t)world.size);
    else
        fr_source_note(in->source, "The ranks saw the run at different sizes, as happens while it "
                                   "grows, so the first has read it alone.");
    return true;
}

static fr_trace_piece *take_piece(void *context, size_t number)
{
    const reading *in = context;
    int reader = (int)(number % (size_t)in->world.size);
    if (!reader)
        return fr_piece_read(in->source, in->window, number, in->pieces);
    fr_trace_piece *piece = fr_piece_new();
    fr_piece_carry(piece, fr_ranks_receive, &reader);
    return piece;
}

static void assist(const reading *in)
{
    int leader = 0;
    for (size_t number = (size_t)in->world.rank; number < in->pieces;
         number += (size_t)in->world.size) {
        fr_trace_piece *piece = fr_piece_read(in->source, in->window, number, in->pieces);
        fr_piece_carry(piece, fr_ranks_send, &leader);
        fr_piece_free(piece);
    }
    fr_source_free(in->source);
    /* None may stop while another still has orders for it. */
    fr_ranks_settle();
    fr_ranks_send(&leader, &(char){0}, 1);
    fr_serve_replays();
    fr_ranks_stop();
}

fr_trace *fr_session_load(fr_peers world, const fr_session_request *request, fr_error *err)
{
    reading in = {world, NULL, request->window, 0};
    if (!open_everywhere(&in, request, err)) {
        fr_source_free(in.source);
        return NULL;
    }
    fr_work_alone();
    fr_ranks_start(world, agree_on_cache(&in, request->cache_bytes));
    if (world.rank) {
        assist(&in);
        return NULL;
    }
    in.source->progress = request->progress;
    fr_trace *trace = fr_trace_assemble(in.source, in.window,
                                        &(fr_piece_supply){in.pieces, take_piece, &in}, err);
    for (int rank = 1; rank < world.size; rank++)
        fr_ranks_receive(&rank, &(char){0}, 1);
    if (!trace)
        fr_ranks_stop();
    return trace;
}

void fr_session_end(fr_trace *trace)
{
    fr_trace_free(trace);
    fr_ranks_stop();
}
