/* How to get from a stack frame to its caller's on x86-64, as both unwinders keep it: the
 * recorder's for call sites, and the collector's for samples. */
#ifndef FR_FORMAT_FRAME_RULE_H
#define FR_FORMAT_FRAME_RULE_H

#include "base/common.h"

/* DWARF's numbers of registers, and what else a value can be based on. */
enum {
    FR_RBX = 3,
    FR_RBP = 6,
    FR_RSP = 7,
    FR_RETURN_ADDRESS = 16,
    FR_BASE_FRAME = 100,
    FR_BASE_UNCHANGED,
    FR_BASE_UNKNOWN
};

/* A base plus an offset, and perhaps the word at that address. */
typedef struct {
    int32_t offset;
    uint8_t base;
    bool loads;
} fr_frame_formula;

typedef struct {
    fr_frame_formula frame, return_address, rbx, rbp;
} fr_frame_rule;

#endif
