/* A stand-in for CUDA's driver, runtime and CUPTI. Its one stream takes 10 ms for anything. */
#ifndef FR_TESTS_PROGRAMS_CUPTI_MOCK_H
#define FR_TESTS_PROGRAMS_CUPTI_MOCK_H
#include <stdbool.h>

typedef enum {
    MOCK_LAUNCH,
    MOCK_UPLOAD, /* asynchronous */
    MOCK_DOWNLOAD, /* blocking */
    MOCK_PEER_COPY,
    MOCK_FILL,
    MOCK_SYNCHRONISE,
    MOCK_FREE,
    MOCK_ADD_NODE,
    MOCK_CALLS
} mock_function;

/* Loads the module that CUDA_INJECTION64_PATH names. If `is_taken`, another tool has CUPTI. */
void mock_start(bool is_taken, unsigned dropped_records);
void mock_call(mock_function function);
/* Hands over the finished work, as CUPTI's own thread does. */
void *mock_flush(void *unused);

#endif
