/* The settings of forerun_start. */
#ifndef FR_TASKS_RUNTIME_SETTINGS_H
#define FR_TASKS_RUNTIME_SETTINGS_H

#include "tasks/runtime/runtime.h"

typedef enum { FR_TRANSPORT_MPI, FR_TRANSPORT_UCX, FR_TRANSPORT_NONE } fr_transport_choice;
typedef enum { FR_DEVICE_NONE, FR_DEVICE_OPENCL, FR_DEVICE_CUDA } fr_device_choice;
typedef enum { FR_PLACE_BY_COST, FR_PLACE_ON_DEVICE } fr_placement_choice;

/* These end in NULL. */
extern const char *const fr_model_names[],
    *const fr_transport_names[], *const fr_device_names[], *const fr_device_choice_names[];

typedef struct {
    uint64_t workers, window; /* 0 for the default */
    size_t model, policy, transport, device, placement, is_unbound;
    double device_bytes;
    fr_noise noise;
} fr_runtime_settings;

/* Reads all that it can, also after a fault. */
int fr_settings_read(fr_runtime_settings *settings, const char *const *texts, fr_error *err);

#endif
