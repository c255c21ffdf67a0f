#include "tasks/runtime/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text/quantity.h"
#include "tasks/runtime/policy.h"

const char *const fr_model_names[] = {"bulk", "static", "dynamic", NULL};
const char *const fr_transport_names[] = {"mpi", "ucx", "none", NULL};
const char *const fr_device_names[] = {"none", "opencl", "cuda", NULL};
const char *const fr_device_choice_names[] = {"cost", "device", NULL};

static int read_choice(const char *name, const char *value, const char *const *choices,
                       size_t *choice, fr_error *err)
{
    FR_AUTO char *list = NULL;
    for (size_t i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0) {
            *choice = i;
            return 0;
        }
        fr_append(&list, choices[i + 1] ? ", " : " or ", "%s", choices[i]);
    }
    return fr_fail(err, "there is no %s `%.100s`; take %s", name, value, list);
}

static int read_number(const char *name, const char *value, uint64_t least, uint64_t most,
                       uint64_t *number, fr_error *err)
{
    char *end;
    errno = 0;
    uint64_t read = strtoull(value, &end, 10);
    if (*value < '0' || *value > '9' || *end || errno || read < least || read > most)
        return fr_fail(err, "%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not `%.100s`",
                       name, least, most, value);
    *number = read;
    return 0;
}

static int read_setting(fr_runtime_settings *settings, const char *name, const char *value,
                        fr_error *err)
{
    const char *policies[FR_ORDER_COUNT + 1] = {0};
    for (size_t i = 0; fr_policy_at(i); i++)
        policies[i] = fr_policy_at(i)->name;
    if (strcmp(name, "workers") == 0)
        return read_number(name, value, 1, FORERUN_MAX_WORKERS, &settings->workers, err);
    if (strcmp(name, "window") == 0)
        return read_number(name, value, 1, UINT32_MAX, &settings->window, err);
    if (strcmp(name, "seed") == 0)
        return read_number(name, value, 0, UINT64_MAX, &settings->noise.seed, err);
    if (strcmp(name, "model") == 0)
        return read_choice(name, value, fr_model_names, &settings->model, err);
    if (strcmp(name, "policy") == 0)
        return read_choice(name, value, policies, &settings->policy, err);
    if (strcmp(name, "transport") == 0)
        return read_choice(name, value, fr_transport_names, &settings->transport, err);
    if (strcmp(name, "device") == 0)
        return read_choice(name, value, fr_device_names, &settings->device, err);
    if (strcmp(name, "placement") == 0)
        return read_choice(name, value, fr_device_choice_names, &settings->placement, err);
    if (strcmp(name, "binding") == 0)
        return read_choice(name, value, (const char *[]){"auto", "none", NULL},
                           &settings->is_unbound, err);
    if (strcmp(name, "noise") == 0)
        return fr_noise_parse(&settings->noise, value, err);
    if (strcmp(name, "device-memory") != 0)
        return fr_fail(
            err,
            "there is no setting `%.100s`; take workers, model, policy, transport, noise, "
            "seed, window, binding, device, device-memory or placement",
            name);
    if (fr_parse_bytes(value, &settings->device_bytes) && settings->device_bytes >= 1)
        return 0;
    return fr_fail(err, "device-memory needs a size such as 64MB, not `%.100s`", value);
}

int fr_settings_read(fr_runtime_settings *settings, const char *const *texts, fr_error *err)
{
    int status = 0;
    *settings = (fr_runtime_settings){.model = FR_MODEL_DYNAMIC};
    for (; texts && *texts; texts++) {
        fr_error later;
        FR_AUTO char *name = fr_copy_text(*texts);
        char *value = name + strcspn(name, "=");
        if (*value)
            *value++ = '\0';
        status |= read_setting(settings, name, value, status ? &later : err);
    }
    if (status == 0 && settings->device == FR_DEVICE_NONE &&
        (settings->device_bytes > 0 || settings->placement == FR_PLACE_ON_DEVICE))
        return fr_fail(err, "%s needs a device; set that to opencl or cuda",
                       settings->device_bytes > 0 ? "device-memory" : "that placement");
    return status;
}
