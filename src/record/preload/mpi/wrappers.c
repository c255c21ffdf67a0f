/* Generates MPI_X and PMPI_X for every row of functions.def. The second name is needed because
 * most Fortran bindings call it. */
#include <string.h>

#include "record/preload/mpi/enter.h"
#include "record/preload/mpi/messages.h"
#include "record/preload/mpi/requests.h"

/* LIST_n(f) is f(0), ..., f(n - 1). */
#define LIST_1(f) f(0)
#define LIST_2(f) LIST_1(f), f(1)
#define LIST_3(f) LIST_2(f), f(2)
#define LIST_4(f) LIST_3(f), f(3)
#define LIST_5(f) LIST_4(f), f(4)
#define LIST_6(f) LIST_5(f), f(5)
#define LIST_7(f) LIST_6(f), f(6)
#define LIST_8(f) LIST_7(f), f(7)
#define LIST_9(f) LIST_8(f), f(8)
#define LIST_10(f) LIST_9(f), f(9)
#define LIST_11(f) LIST_10(f), f(10)
#define LIST_12(f) LIST_11(f), f(11)
#define LIST_13(f) LIST_12(f), f(12)
/* An argument that the function never reads does no harm. */
#define LIST_0(f) f(0)

#define PARAMETER(i) fr_word a##i
#define NAME(i) a##i
#define TYPE(i) fr_word
#define ELEMENT(i) arguments[i]

#define FORWARD(n) \
    static int forward_##n(void *function, const fr_word *arguments) \
    { \
        return ((int (*)(LIST_##n(TYPE)))function)(LIST_##n(ELEMENT)); \
    }
FORWARD(0)
FORWARD(1)
FORWARD(2)
FORWARD(3)
FORWARD(4)
FORWARD(5)
FORWARD(6)
FORWARD(7)
FORWARD(8)
FORWARD(9)
FORWARD(10)
FORWARD(11)
FORWARD(12)
FORWARD(13)

/* The calls that programs make millions of times get a copy of their handler each, in which the
 * compiler has resolved the signature. */
#define IS_HOT(handler) \
    (&fr_mpi_##handler == &fr_mpi_transfer || &fr_mpi_##handler == &fr_mpi_wait || \
     &fr_mpi_##handler == &fr_mpi_test || &fr_mpi_##handler == &fr_mpi_iprobe)

#define WRAPPER(symbol, name, n, handler, profiling) \
    FR_EXPORT int symbol(LIST_##n(PARAMETER)); \
    __attribute__((flatten)) int symbol(LIST_##n(PARAMETER)) \
    { \
        fr_word arguments[] = {LIST_##n(NAME)}; \
        void *caller = __builtin_return_address(0), *anchor = __builtin_dwarf_cfa(); \
        if (IS_HOT(handler)) \
            return fr_mpi_enter_inline(&row_##name, &fr_mpi_bindings[FR_MPI_ROW_##name], \
                                       profiling, arguments, caller, anchor); \
        return fr_mpi_enter(&row_##name, &fr_mpi_bindings[FR_MPI_ROW_##name], profiling, \
                            arguments, caller, anchor); \
    }

#define FR_MPI(name, n, handler, options, signature) \
    _Static_assert(sizeof(signature) == 1 || sizeof(signature) == (n) + 1, \
                   "MPI_" #name ": one letter for each argument"); \
    static const fr_mpi_row row_##name = {"MPI_" #name, signature, &fr_mpi_##handler, options, \
                                          forward_##n}; \
    WRAPPER(MPI_##name, name, n, handler, false) \
    WRAPPER(PMPI_##name, name, n, handler, true)
#define FR_MPI_UNRECORDED(name)

#include "record/preload/mpi/functions.def"

#undef FR_MPI
#define FR_MPI(name, ...) &row_##name,
static const fr_mpi_row *const rows[] = {
#include "record/preload/mpi/functions.def"
};

/* A program may open one library after another to ask for their versions, and use only the last. */
bool fr_mpi_is_worth_wrapping(const char *symbol)
{
    symbol += *symbol == 'P';
    for (size_t i = 0; *symbol == 'M' && i < FR_COUNT(rows); i++)
        if (strcmp(rows[i]->name, symbol) == 0)
            return fr_mpi.known || rows[i]->handler->class != FR_CLASS_LOCAL;
    return false;
}
