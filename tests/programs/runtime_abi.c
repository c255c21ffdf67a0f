/* Holds the recorder's descriptions of OpenCL and OMPT against the real headers. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <omp-tools.h>
#include <stddef.h>
#include <stdio.h>

#include "record/preload/devices/opencl_abi.h"
#include "record/preload/threads/ompt_abi.h"

static int failures;

static void same(long long described, long long real, const char *name)
{
    if (described != real)
        failures += printf("%s is %lld, not %lld\n", name, real, described) > 0;
}
#define SAME(described, real) same((long long)(described), (long long)(real), #real);
#define SAME_OPENCL(name, value) same(FR_##name, name, #name);
#define SAME_OMPT(ours, theirs, value) SAME(FR_OMPT_##ours, theirs)

int main(void)
{
    FR_OPENCL_VALUES(SAME_OPENCL)
    SAME(sizeof(uintptr_t), sizeof(cl_queue_properties))
    SAME(sizeof(uintptr_t), sizeof(cl_command_queue_properties))
    SAME(sizeof(unsigned), sizeof(cl_bool))
    FR_OMPT_VALUES(SAME_OMPT)
    SAME(sizeof(uint64_t), sizeof(ompt_data_t))
    SAME(sizeof(uint64_t), sizeof(ompt_wait_id_t))
    SAME(sizeof(fr_ompt_tool), sizeof(ompt_start_tool_result_t))
    SAME(offsetof(fr_ompt_tool, finalize), offsetof(ompt_start_tool_result_t, finalize))
    SAME(offsetof(fr_ompt_tool, tool_data), offsetof(ompt_start_tool_result_t, tool_data))
    SAME(sizeof(fr_ompt_dependence), sizeof(ompt_dependence_t))
    SAME(offsetof(fr_ompt_dependence, type), offsetof(ompt_dependence_t, dependence_type))
    return failures;
}
