/* Jacobi steps on a cube that is cut into blocks. A block has two sets of cells and of faces, for
 * even and odd steps, and a task takes one block one step on. Ranks own runs of blocks, and know of
 * those and their neighbours alone. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text/units.h"
#include "tasks/programs/driver.h"
#include "tasks/programs/stencil/kernel.h"
#include "tasks/programs/stencil/serial.h"

enum { CELLS = SIDES, PARTS, MOST_ACCESSES = 2 * PARTS, MOST_BLOCKS = 1 << 21 };
enum { BLOCK_BYTES = 8192 }; /* about what the runtime keeps for a block's data and task */

typedef struct {
    forerun_data *data[2][PARTS];
    double *memory[2][PARTS];
} block;

typedef struct {
    program_state program;
    double size, steps, grain, team;
    bool skips_check;
    int across; /* blocks along an axis */
    int64_t count, first, end; /* of all blocks; of this rank's */
    int64_t first_known, end_known;
    block *blocks; /* from `first_known` */
    int kind;
    void *kernel;
} grid;

typedef struct {
    int64_t block, step;
} move;

static int owner_of(const grid *all, int64_t index)
{
    return (int)(((index + 1) * all->program.ranks - 1) / all->count);
}

static int64_t stride_of(const grid *all, int axis)
{
    return axis == 0 ? 1 : axis == 1 ? all->across : (int64_t)all->across * all->across;
}

/* The first cell of a block along an axis, or with `is_end` that of the next. */
static int edge_of(const grid *all, int64_t index, int axis, bool is_end)
{
    return (int)((index / stride_of(all, axis) % all->across + is_end) * (int64_t)all->size /
                 all->across);
}

/* -1 at the grid's edge. */
static int64_t neighbour_of(const grid *all, int64_t index, int side)
{
    int64_t stride = stride_of(all, side / 2), position = index / stride % all->across;
    return position == (side % 2 ? all->across - 1 : 0) ? -1
                                                        : index + (side % 2 ? stride : -stride);
}

static block_view shape_of(const grid *all, int64_t index)
{
    block_view view = {0};
    for (int axis = 0; axis < 3; axis++)
        view.size[axis] = edge_of(all, index, axis, true) - edge_of(all, index, axis, false);
    return view;
}

static block *block_at(const grid *all, int64_t index)
{
    return &all->blocks[index - all->first_known];
}

/* Each datum is read and written in alternation, so the step number gives the turn of each
 * access. */
static void create(forerun_task *task, const grid *all, move next)
{
    bool is_dynamic = all->program.is_dynamic;
    int from = (int)(next.step % 2), count = 0;
    uint64_t turn = is_dynamic ? (uint64_t)next.step + 1 : 0;
    const block *own = block_at(all, next.block);
    forerun_access accesses[MOST_ACCESSES];
    accesses[count++] = (forerun_access){own->data[!from][CELLS], FORERUN_WRITE, turn};
    accesses[count++] = (forerun_access){own->data[from][CELLS], FORERUN_READ, turn};
    for (int side = 0; side < SIDES; side++) {
        int64_t other = neighbour_of(all, next.block, side);
        if (other < 0)
            continue;
        accesses[count++] = (forerun_access){own->data[!from][side], FORERUN_WRITE, turn};
        accesses[count++] =
            (forerun_access){block_at(all, other)->data[from][side ^ 1], FORERUN_READ, turn};
    }
    const forerun_spec spec = {all->kind,
                               accesses,
                               count,
                               &next,
                               sizeof next,
                               .priority = -(int)next.step,
                               .team = (int)all->team};
    (is_dynamic ? forerun_spawn : forerun_submit)(task, &spec);
}

static block_view view_of(const forerun_task *task, const grid *all, int64_t index)
{
    block_view view = shape_of(all, index);
    view.new_cells = forerun_memory(task, 0);
    view.old_cells = forerun_memory(task, 1);
    for (int side = 0, access = 2; side < SIDES; side++) {
        if (neighbour_of(all, index, side) < 0)
            continue;
        view.faces[side] = forerun_memory(task, access++);
        view.halos[side] = forerun_memory(task, access++);
    }
    return view;
}

static void go_on(forerun_task *task, const grid *all, const move *own)
{
    if (all->program.is_dynamic && own->step + 1 < (int64_t)all->steps &&
        !forerun_team_member(task))
        create(task, all, (move){own->block, own->step + 1});
}

static void step_on_cpu(forerun_task *task, const void *argument)
{
    const grid *all = forerun_context(task);
    block_view view = view_of(task, all, ((const move *)argument)->block);
    forerun_team_for(task, view.size[2], view.size[2] / forerun_team_size(task) / 4, stencil_planes,
                     &view);
    go_on(task, all, argument);
}

static void step_on_device(forerun_task *task, const void *argument)
{
    const grid *all = forerun_context(task);
    block_view view = view_of(task, all, ((const move *)argument)->block);
    void *queue = forerun_device_queue(all->program.runtime);
    int status = -1;
    (void)view;
    (void)queue;
#ifdef FR_HAVE_OPENCL
    status = all->kernel ? stencil_opencl_step(queue, all->kernel, &view) : status;
#endif
#ifdef HAS_CUDA_KERNEL
    status = all->kernel ? status : stencil_cuda_step(queue, &view);
#endif
    if (status)
        forerun_fail(task, "the kernel does not start: error %d; run without --device", status);
    go_on(task, all, argument);
}

static bool concerns_me(const grid *all, int64_t index)
{
    bool is_near = index >= all->first && index < all->end;
    for (int side = 0; side < SIDES && !is_near; side++)
        is_near = neighbour_of(all, index, side) >= all->first &&
                  neighbour_of(all, index, side) < all->end;
    return is_near;
}

static void take_steps(forerun_task *task, const void *argument)
{
    const grid *all = argument;
    bool is_dynamic = all->program.is_dynamic;
    for (int64_t step = 0; step < (is_dynamic ? 1 : (int64_t)all->steps); step++) {
        for (int64_t index = all->first_known; index < all->end_known; index++)
            if (is_dynamic ? owner_of(all, index) == all->program.rank : concerns_me(all, index))
                create(task, all, (move){index, step});
        if (forerun_step(task) != 0)
            return;
    }
}

static uint64_t cell_number(const grid *all, const int *corner, const block_view *view, size_t at)
{
    size_t nx = (size_t)view->size[0], ny = (size_t)view->size[1], n = (size_t)all->size;
    return (((size_t)corner[2] + at / nx / ny) * n + (size_t)corner[1] + at / nx % ny) * n +
           (size_t)corner[0] + at % nx;
}

static size_t locate(const grid *all, int64_t index, block_view *view, int *corner)
{
    *view = shape_of(all, index);
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = edge_of(all, index, axis, false);
    return (size_t)view->size[0] * (size_t)view->size[1] * (size_t)view->size[2];
}

static void declare_block(grid *all, int64_t index)
{
    block *own = block_at(all, index);
    block_view view;
    int corner[3], owner = owner_of(all, index);
    size_t cells = locate(all, index, &view, corner);
    bool is_mine = owner == all->program.rank;
    for (int parity = 0; parity < 2; parity++) {
        for (int part = 0; part < PARTS; part++) {
            if (part != CELLS && neighbour_of(all, index, part) < 0)
                continue;
            size_t count = part == CELLS ? cells : cells / (size_t)view.size[part / 2];
            double *memory = own->memory[parity][part] = is_mine ? FR_NEW(double, count) : NULL;
            /* Touch the pages now, so that the first step is like the others. */
            for (size_t at = 0; memory && at < count; at++)
                memory[at] = stencil_first_value(cell_number(all, corner, &view, at));
            own->data[parity][part] = forerun_declare(
                all->program.runtime, (uint64_t)((index * 2 + parity) * PARTS + part), owner,
                memory, count * sizeof(double));
        }
    }
    view.new_cells = own->memory[0][CELLS];
    memcpy(view.faces, own->memory[0], sizeof view.faces);
    if (is_mine)
        stencil_copy_faces(&view, 0, view.size[2]);
}

static int set_up(grid *all)
{
    program_state *program = &all->program;
    all->across = (int)ceil(all->size / all->grain);
    all->count = stride_of(all, 2) * all->across;
    double cells = pow(all->size, 3), faces = SIDES * pow(all->size, 2) * (all->across - 1),
           bytes = (16 * (cells + faces) + BLOCK_BYTES * (double)all->count) / program->ranks +
                   16 * cells * !all->skips_check;
    fr_error err;
    fr_fail(&err,
            "that grid needs %s on a rank, in %s; lower --size, raise --grain, or give "
            "--no-check. The limits are the host's memory and 2,097,152 blocks",
            fr_show_bytes(bytes).text, fr_show_many((uint64_t)all->count, "block").text);
    if (program_fails(program,
                      all->count > MOST_BLOCKS ||
                          bytes > (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                      err.text))
        return -1;
    all->first = all->count * program->rank / program->ranks;
    all->end = all->count * (program->rank + 1) / program->ranks;
    /* A neighbour's task names the faces of its own neighbours. */
    all->first_known = fr_max(all->first - 2 * stride_of(all, 2), 0);
    all->end_known = fr_min(all->end + 2 * stride_of(all, 2), all->count);
    all->blocks = FR_NEW(block, (size_t)(all->end_known - all->first_known));
    for (int64_t index = all->first_known; index < all->end_known; index++)
        declare_block(all, index);
    all->kind = forerun_define(program->runtime, "stencil", step_on_cpu);
    forerun_define_device(program->runtime, all->kind, "opencl", step_on_device);
    forerun_define_device(program->runtime, all->kind, "cuda", step_on_device);
    forerun_error error = {0};
    bool needs_kernel = strcmp(forerun_setting(program->runtime, "device"), "opencl") == 0;
#ifdef FR_HAVE_OPENCL
    if (needs_kernel)
        all->kernel = stencil_opencl_build(forerun_device_queue(program->runtime), &error);
#endif
    return -program_fails(program, needs_kernel && !all->kernel, error.text);
}

static int check(grid *all)
{
    program_state *program = &all->program;
    long double sum = 0;
    uint32_t fingerprint = 0;
    for (int64_t index = all->first; index < all->end; index++) {
        block_view view;
        int corner[3];
        const double *cells = block_at(all, index)->memory[(int64_t)all->steps % 2][CELLS];
        for (size_t at = 0, count = locate(all, index, &view, corner); at < count; at++) {
            sum += cells[at];
            fingerprint += stencil_fingerprint(cell_number(all, corner, &view, at), cells[at]);
        }
    }
    double sums[] = {(double)sum, fingerprint};
    forerun_reduce(program->runtime, sums, 2, FORERUN_SUM);
    program_set_real(program, "checksum", "checksum", sums[0]);
    program_set(program, "equals_serial_run", "equals serial run",
                fr_if(!all->skips_check, fr_flag(true)));
    bool differs =
        !all->skips_check && program->rank == 0 &&
        (uint32_t)(uint64_t)sums[1] != stencil_serial_fingerprint((int)all->size, (int)all->steps);
    return -program_fails(program, differs,
                          "the result differs from a serial run's; report this as a fault");
}

static int run(grid *all)
{
    int status = set_up(all) || program_run(&all->program, take_steps, all, true) || check(all);
    for (int64_t i = 0; all->blocks && i < all->end_known - all->first_known; i++)
        for (int part = 0; part < 2 * PARTS; part++)
            free(all->blocks[i].memory[part / PARTS][part % PARTS]);
    free(all->blocks);
#ifdef FR_HAVE_OPENCL
    stencil_opencl_free(all->kernel);
#endif
    return status;
}

int main(int argc, char **argv)
{
    grid all = {.size = 128, .steps = 200, .grain = 32, .team = 1};
    const program_option options[] = {
        {"size", 0, "N", "Cells along an edge of the cube; 128 by default.", &all.size, 1, 4096,
         .is_whole = true},
        {"steps", 0, "N", "Jacobi steps; 200 by default.", &all.steps, 1, 1e9, .is_whole = true},
        {"grain", 0, "N", "Cells along an edge of a block, at most; 32 by default.", &all.grain, 1,
         4096, .is_whole = true},
        {"team", 0, "N", "Workers that share a task; 1 by default.", &all.team, 1,
         FORERUN_MAX_WORKERS, .is_whole = true},
        {"no-check", .help = "Leave out the serial run.", .flag = &all.skips_check},
        {"device", 0, "NAME", .help = "opencl or cuda; none by default."},
        {"device-memory", 0, "SIZE",
         .help = "How much of the device's memory to use, such as 8MB."},
        {"placement", 0, "RULE",
         .help =
             "cost, the default, puts a task where it should end first; device, on the device."},
        {0}};
    const program_text text = {
        "forerun-stencil", NULL,
        "Take Jacobi steps of a seven-point stencil on a cube, and check them "
        "against a serial run.",
        options};
    int status = program_start(&all.program, &text, argc, argv);
    return status >= 0 ? status : program_finish(&all.program, run(&all));
}
