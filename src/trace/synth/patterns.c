#include "trace/synth/patterns.h"

static void add_work(fr_synth_moves *moves, double share)
{
    FR_PUSH(*moves, (fr_synth_move){FR_SYNTH_WORK, .share = share});
}

static void add_collective(fr_synth_moves *moves, fr_synth_action action, uint32_t first,
                           uint32_t count, uint32_t stride)
{
    if (count > 1)
        FR_PUSH(*moves, (fr_synth_move){action, .first = first, .count = count, .stride = stride});
}

static void halo(const uint32_t *grid, uint32_t rank, fr_synth_moves *moves)
{
    add_work(moves, 1);
    for (fr_synth_action action = FR_SYNTH_IRECV; action <= FR_SYNTH_ISEND; action++)
        for (uint32_t d = 0, stride = 1; d < FR_SYNTH_DIMENSIONS; stride *= grid[d++]) {
            uint32_t at = rank / stride % grid[d];
            for (uint32_t way = 0; way < 2 && grid[d] > 1; way++) {
                uint32_t other =
                    (at + (way == (action == FR_SYNTH_ISEND) ? 1 : grid[d] - 1)) % grid[d];
                FR_PUSH(*moves,
                        (fr_synth_move){action, rank + (other - at) * stride, .tag = 2 * d + way});
            }
        }
    FR_PUSH(*moves, (fr_synth_move){.action = FR_SYNTH_WAITALL});
}

static void all_to_all(const uint32_t *grid, uint32_t rank, fr_synth_moves *moves)
{
    (void)rank;
    add_work(moves, 1);
    add_collective(moves, FR_SYNTH_ALLTOALL, 0, grid[0], 1);
}

static void all_reduce(const uint32_t *grid, uint32_t rank, fr_synth_moves *moves)
{
    (void)rank;
    add_work(moves, 1);
    add_collective(moves, FR_SYNTH_ALLREDUCE, 0, grid[0], 1);
}

/* Transforms along each of three axes, with a transpose in the rows and one in the columns. */
static void pencil_fft(const uint32_t *grid, uint32_t rank, fr_synth_moves *moves)
{
    add_work(moves, 1.0 / 3);
    add_collective(moves, FR_SYNTH_ALLTOALL, rank - rank % grid[0], grid[0], 1);
    add_work(moves, 1.0 / 3);
    add_collective(moves, FR_SYNTH_ALLTOALL, rank % grid[0], grid[1], grid[0]);
    add_work(moves, 1.0 / 3);
}

/* Each step is a front from the first corner to the last, and follows the one before at once. */
static void wavefront(const uint32_t *grid, uint32_t rank, fr_synth_moves *moves)
{
    uint32_t x = rank % grid[0], y = rank / grid[0];
    if (x)
        FR_PUSH(*moves, (fr_synth_move){FR_SYNTH_RECV, rank - 1, .lag = x + y});
    if (y)
        FR_PUSH(*moves, (fr_synth_move){FR_SYNTH_RECV, rank - grid[0], .lag = x + y});
    add_work(moves, 1);
    if (x + 1 < grid[0])
        FR_PUSH(*moves, (fr_synth_move){FR_SYNTH_SEND, .peer = rank + 1});
    if (y + 1 < grid[1])
        FR_PUSH(*moves, (fr_synth_move){FR_SYNTH_SEND, .peer = rank + grid[0]});
}

const fr_synth_pattern fr_synth_patterns[] = {
    {"halo2d", 2, halo},
    {"halo3d", 3, halo},
    {"alltoall", 1, all_to_all},
    {"allreduce", 1, all_reduce},
    {"pencil-fft", 2, pencil_fft},
    {"wavefront", 2, wavefront},
    {0},
};
