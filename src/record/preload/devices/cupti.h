/* Who has CUPTI: the program, or the module for CUDA. */
#ifndef FR_RECORD_PRELOAD_DEVICES_CUPTI_H
#define FR_RECORD_PRELOAD_DEVICES_CUPTI_H

#include "base/common.h"

/* Returns false if the program has it. Otherwise `let_go` is called once the program wants it. */
bool fr_cupti_claim(void (*let_go)(void));
/* The code at `caller` is about to set CUPTI up. */
void fr_cupti_note_use(uintptr_t caller);

#endif
