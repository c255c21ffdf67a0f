/* Data, and the turns that tasks take at it. */
#include <inttypes.h>
#include <string.h>

#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"

static forerun_data *look_up(const forerun_runtime *runtime, uint64_t key)
{
    uint32_t number = fr_map_get(&runtime->data_keys, key);
    return number ? runtime->data.at[number - 1] : NULL;
}

static forerun_data *add(forerun_runtime *runtime, uint64_t key, int owner, size_t size)
{
    forerun_data *data = FR_NEW_LINES(forerun_data, 1);
    data->key = key;
    data->owner = owner;
    data->home = -1;
    data->block.size = size;
    FR_PUSH(runtime->data, data);
    fr_map_set(&runtime->data_keys, key, (uint32_t)runtime->data.count);
    return data;
}

forerun_data *forerun_declare(forerun_runtime *runtime, uint64_t key, int owner, void *memory,
                              size_t size)
{
    forerun_data *data = look_up(runtime, key);
    if (FR_PEEK(runtime->is_running)) {
        fr_run_fail(runtime, "datum %" PRIu64 " is declared during a run; declare it before", key);
    } else if (owner < 0 || owner >= runtime->ranks) {
        fr_run_fail(runtime, "datum %" PRIu64 " is given to rank %d; the ranks are 0 to %d", key,
                    owner, runtime->ranks - 1);
    } else if (data &&
               (owner == runtime->rank || owner != data->owner || size != data->block.size)) {
        fr_run_fail(runtime, "datum %" PRIu64 " is declared twice; give each its own key", key);
    } else {
        data = data ? data : add(runtime, key, owner, size);
        data->block.memory = owner == runtime->rank ? memory : NULL;
        data->is_managed = owner == runtime->rank && !memory;
        return data;
    }
    return NULL;
}

forerun_data *fr_data_find(forerun_runtime *runtime, uint64_t key, int owner, size_t size)
{
    forerun_data *data = look_up(runtime, key);
    if (!data && owner != runtime->rank)
        data = add(runtime, key, owner, size);
    if (data && data->owner == owner && data->block.size == size)
        return data;
    fr_run_fail(
        runtime,
        "another rank takes datum %" PRIu64 " for %zu bytes on rank %d, and rank %d has %s; "
        "declare it alike on both",
        key, size, owner, runtime->rank, data ? "declared it otherwise" : "not declared it");
    return NULL;
}

/* The datum keeps the turns of its first and last claim, which saves reading other tasks'
 * memory. */
static inline void insert(forerun_data *data, fr_data_claim *claim)
{
    fr_data_claim **link = &data->first;
    if (!data->first || data->last_turn <= claim->turn) {
        link = data->first ? &data->last->next : link;
        claim->next = NULL;
        data->last = claim;
        data->last_turn = claim->turn;
    } else {
        while ((*link)->turn <= claim->turn)
            link = &(*link)->next;
        claim->next = *link;
    }
    *link = claim;
    data->first_turn = link == &data->first ? claim->turn : data->first_turn;
}

bool fr_claim_queue(fr_data_claim *claim, uint64_t turn)
{
    forerun_data *data = claim->data;
    bool is_exclusive = fr_is_exclusive(claim->mode);
    claim->turn = turn ? turn - 1 : is_exclusive ? data->issued : data->issued_at_write;
    data->issued++;
    data->issued_at_write = is_exclusive ? data->issued : data->issued_at_write;

    fr_take_lock(&data->lock);
    bool is_due = data->ended >= claim->turn;
    if (!is_due)
        insert(data, claim);
    fr_unlock(&data->lock);
    return is_due;
}

void fr_claim_end(fr_worker *worker, const fr_data_claim *claim)
{
    forerun_data *data = claim->data;
    if (claim->mode == FORERUN_CONSUME && data->is_managed) {
        fr_block_forget(worker, &data->block);
        free(data->block.memory);
        data->block.memory = NULL;
    }
    fr_take_lock(&data->lock);
    data->ended++;
    if (claim->mode & FORERUN_WRITE) {
        data->version++;
        FR_POKE(data->home, worker->index);
    }
    fr_data_claim *due = data->first, *rest = due;
    if (rest && data->first_turn <= data->ended) {
        while (rest && rest->turn <= data->ended)
            rest = rest->next;
        data->first = rest;
        data->first_turn = rest ? rest->turn : 0;
    }
    fr_unlock(&data->lock);
    while (due != rest) {
        fr_data_claim *next = due->next;
        fr_grant(worker, due->job, 1);
        due = next;
    }
}

void fr_data_provide(const fr_data_claim *claim)
{
    forerun_data *data = claim->data;
    fr_take_lock(&data->lock);
    if (!data->block.memory) {
        data->block.memory = fr_alloc_lines(data->block.size);
        if (claim->mode & FORERUN_READ)
            memset(data->block.memory, 0, data->block.size);
    }
    fr_unlock(&data->lock);
}

void fr_data_blame(forerun_runtime *runtime)
{
    const fr_data_claim *earliest = NULL;
    for (size_t i = 0; i < runtime->data.count; i++) {
        const fr_data_claim *claim = runtime->data.at[i]->first;
        if (claim && (!earliest || earliest->job->kind == FR_PROXY ||
                      (claim->job->kind != FR_PROXY && claim->job->id < earliest->job->id)))
            earliest = claim;
    }
    if (!earliest)
        return;
    const fr_runtime_job *job = earliest->job;
    fr_run_fail(runtime,
                "dependency cycle: no task can start. A task%s%.200s on rank %d waits for turn "
                "%" PRIu64 " at datum %" PRIu64 ", where %" PRIu64
                " accesses have ended; check the "
                "turns, that ranks submit in one order, and that no task lists a datum twice",
                job->kind == FR_PROXY ? "" : " of the kind ",
                job->kind == FR_PROXY ? "" : runtime->kinds.at[job->kind].name,
                job->kind == FR_PROXY ? job->peer : runtime->rank, earliest->turn + 1,
                earliest->data->key, earliest->data->ended);
}

void fr_data_end_run(forerun_runtime *runtime)
{
    for (size_t i = 0; i < runtime->data.count; i++) {
        forerun_data *data = runtime->data.at[i];
        data->ended = data->issued = data->issued_at_write = 0;
        data->holders.count = 0;
        if (data->cached)
            fr_copy_drop(&runtime->workers[0], data->cached);
        data->cached = NULL;
    }
}

void fr_data_free(forerun_runtime *runtime)
{
    for (size_t i = 0; i < runtime->data.count; i++) {
        forerun_data *data = runtime->data.at[i];
        if (data->is_managed)
            free(data->block.memory);
        FR_FREE(data->holders.at, data);
    }
    FR_FREE(runtime->data.at, runtime->data_keys.entries);
}
