/* Each batch of questions gets a thread, which owns the batch until it is joined. */
#include "record/collector/code/symbols.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/collector/code/instructions.h"

typedef struct {
    int fd; /* -1 once it has been read */
    uint32_t id;
    char *path;
    fr_binary *binary;
    fr_disassembly *code;
} module_file;

typedef struct {
    module_file *module;
    uint64_t offset;
    uint32_t place;
    bool is_sampled;
    uint32_t process; /* + 1, if it only brings the registers of a sample */
    fr_all_registers registers;
} question;
typedef FR_VEC(question) questions;

struct fr_symbols {
    FR_VEC(module_file *) modules;
    questions asked, batch;
    fr_bytes answers;
    pthread_t worker;
    bool working;
};

fr_symbols *fr_symbols_new(void)
{
    return FR_NEW(fr_symbols, 1);
}

void fr_symbols_add_module(fr_symbols *symbols, int fd, const char *path)
{
    module_file *module = FR_NEW(module_file, 1);
    *module = (module_file){fd, (uint32_t)symbols->modules.count, fr_copy_text(path), NULL, NULL};
    FR_PUSH(symbols->modules, module);
}

void fr_symbols_ask(fr_symbols *symbols, uint32_t place, uint32_t module, uint64_t offset,
                    bool is_sampled)
{
    FR_PUSH(symbols->asked,
            (question){symbols->modules.at[module], offset, place, .is_sampled = is_sampled});
}

void fr_symbols_watch(fr_symbols *symbols, uint32_t place, uint32_t module, uint64_t offset,
                      uint32_t process, const fr_all_registers *registers)
{
    FR_PUSH(symbols->asked,
            (question){symbols->modules.at[module], offset, place, true, process + 1, *registers});
}

static void open_module(module_file *module, fr_bytes *records)
{
    module->binary = fr_binary_open(module->fd, module->path);
    module->fd = -1;
    if (!module->binary)
        return;
    module->code = fr_disassembly_new(module->binary);
    fr_record_put(records, FR_RECORD_BUILD_ID, FR_NUMBERS(module->id),
                  FR_TEXTS(fr_binary_build_id(module->binary)));
}

static void describe(const question *asked, fr_bytes *records)
{
    fr_symbol found = fr_binary_find(asked->module->binary, asked->offset);
    fr_code_facts facts = fr_disassembly_find(asked->module->code, &found, asked->is_sampled);
    fr_record_put(records, FR_RECORD_SYMBOL,
                  FR_NUMBERS(asked->place, found.line, found.address, found.function_address),
                  FR_TEXTS(*facts.name ? facts.name : found.function, found.inlined, found.file));
    /* The compiler's own word counts for more than the look of the code. */
    if (found.traits & FR_CODE_HAS_FLAGS)
        facts.traits &= ~(uint32_t)FR_CODE_UNOPTIMISED;
    if (asked->is_sampled || *facts.callees)
        fr_record_put(
            records, FR_RECORD_CODE,
            FR_NUMBERS(asked->place, facts.instruction, facts.bits, facts.traits | found.traits),
            FR_TEXTS(facts.callees));
}

static void watch(const question *asked, fr_bytes *records)
{
    uint64_t bytes = fr_disassembly_watch(asked->module->code,
                                          fr_binary_address(asked->module->binary, asked->offset),
                                          asked->process, &asked->registers);
    if (bytes)
        fr_record_put(records, FR_RECORD_SWEEP, FR_NUMBERS(asked->place, bytes), FR_NOTHING);
}

static void answer(questions *batch, fr_bytes *records)
{
    FR_EACH (asked, *batch) {
        if (asked->module->fd >= 0)
            open_module(asked->module, records);
        if (asked->module->binary)
            (asked->process ? watch : describe)(asked, records);
    }
    batch->count = 0;
}

static void *work(void *argument)
{
    fr_symbols *symbols = argument;
    setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), 10);
    answer(&symbols->batch, &symbols->answers);
    return NULL;
}

static void take_answers(fr_symbols *symbols, fr_bytes *records)
{
    FR_PUSH_ALL(*records, symbols->answers.at, symbols->answers.count);
    symbols->answers.count = 0;
}

bool fr_symbols_exchange(fr_symbols *symbols, fr_bytes *records)
{
    if (symbols->working && pthread_tryjoin_np(symbols->worker, NULL) != 0)
        return true;
    take_answers(symbols, records);
    if (!symbols->batch.count) {
        questions empty = symbols->batch;
        symbols->batch = symbols->asked;
        symbols->asked = empty;
    }
    symbols->working =
        symbols->batch.count && pthread_create(&symbols->worker, NULL, work, symbols) == 0;
    return symbols->working;
}

void fr_symbols_finish(fr_symbols *symbols, fr_bytes *records)
{
    if (symbols->working)
        pthread_join(symbols->worker, NULL);
    take_answers(symbols, records);
    answer(&symbols->batch, records);
    answer(&symbols->asked, records);
    FR_EACH (each, symbols->modules) {
        module_file *module = *each;
        if (module->fd >= 0)
            close(module->fd);
        fr_disassembly_free(module->code);
        fr_binary_free(module->binary);
        FR_FREE(module->path, module);
    }
    FR_FREE(symbols->modules.at, symbols->asked.at, symbols->batch.at, symbols->answers.at,
            symbols);
}
