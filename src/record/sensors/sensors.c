#include "record/sensors/sensors.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#include "base/text/text.h"
#include "format/host.h"
#include "format/link.h"
#include "format/names.h"

/* In order of preference. Grace's meters hold one another: the module, Grace, and its cores. */
typedef enum { CRAY, POWERCAP, NVML, HWMON, MODULE, GRACE, GRACE_CORES, PLATFORM, SOURCES } source;
static const char *const source_names[SOURCES] = {"Cray pm_counters",
                                                  "RAPL",
                                                  "NVML",
                                                  "hwmon",
                                                  "the meters of its modules",
                                                  "Grace's meters",
                                                  "the meters of their cores",
                                                  "RAPL psys"};

/* Above any host. Meters say "unknown" with all bits set, of 16 in watts or of 32 in milliwatts. */
#define MOST_MICROWATTS 5e10
/* After this long without a reading, a sensor is dropped. A counter can still catch up. */
#define POWER_SILENCE_NS FR_SECOND
#define COUNTER_SILENCE_NS (60 * FR_SECOND)
#define HWMON_FOLDER "class/hwmon/"

typedef struct {
    source from;
    fr_energy_counter kind;
    char *path; /* or NULL, for a device of NVML's */
    void *device;
    bool is_power, has_value;
    double scale, range; /* to microjoules or microwatts; where it wraps, or 0 */
    double last, microjoules;
    int64_t last_ns;
} sensor;

struct fr_sensors {
    FR_VEC(sensor) all;
    source best[FR_ENERGY_COUNT];
    unsigned kinds, readings;
    int64_t now_ns;
    char *description, *refused;
    int (*nvml_energy)(void *, unsigned long long *), (*nvml_power)(void *, unsigned *),
        (*nvml_shutdown)(void);
};

static bool read_number(const char *path, double *value)
{
    char text[64], *end;
    errno = 0;
    fr_read_small_file(path, text, sizeof text);
    *value = strtod(text, &end);
    return end > text && *value >= 0 && *value < 0x1p64;
}

static bool read_sensor(const fr_sensors *sensors, const sensor *which, double *value)
{
    /* A power of zero is a fault, except for a GPU, which may be switched off. A counter that reads
     * zero after a higher value is faulty too. */
    if (which->path)
        return read_number(which->path, value) &&
               (which->is_power
                    ? *value < MOST_MICROWATTS && (*value > 0 || which->kind == FR_ENERGY_GPU)
                    : *value > 0 || !which->has_value || !which->last);
    unsigned long long millijoules = 0;
    unsigned milliwatts = 0;
    int status = which->is_power ? sensors->nvml_power(which->device, &milliwatts)
                                 : sensors->nvml_energy(which->device, &millijoules);
    *value = (double)(millijoules + milliwatts);
    return status == 0;
}

/* A source with a meter for each socket is used only if all of those meters work. */
static bool is_by_socket(source from)
{
    return from >= MODULE && from <= GRACE_CORES;
}

/* Takes over its path. */
static bool add(fr_sensors *sensors, sensor found)
{
    bool is_readable = read_sensor(sensors, &found, &found.last);
    if (is_readable || is_by_socket(found.from)) {
        found.last = is_readable ? found.last : 0;
        FR_PUSH(sensors->all, found);
        return true;
    }
    if (found.path && (errno == EACCES || errno == EPERM) && !sensors->refused)
        sensors->refused = fr_copy_text(found.path);
    free(found.path);
    return false;
}

typedef void visitor(fr_sensors *sensors, const char *path);

static void visit(fr_sensors *sensors, const char *root, const char *pattern, visitor *take)
{
    FR_AUTO char *whole = fr_format("%s/%s", root, pattern);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        take(sensors, found.gl_pathv[i]);
    globfree(&found);
}

static char *sibling(const char *path, const char *name)
{
    return fr_format("%.*s%s", (int)(fr_text_basename(path) - path), path, name);
}

static void read_sibling(const char *path, const char *name, char text[64])
{
    FR_AUTO char *other = sibling(path, name);
    fr_read_small_file(other, text, 64);
    text[strcspn(text, "\r\n")] = '\0';
}

static void take_cray(fr_sensors *sensors, const char *path)
{
    const char *name = fr_text_basename(path);
    /* cpu0_energy and its like lie within cpu_energy. */
    fr_energy_counter kind = strcmp(name, "energy") == 0          ? FR_ENERGY_NODE
                             : strcmp(name, "cpu_energy") == 0    ? FR_ENERGY_CPU
                             : strcmp(name, "memory_energy") == 0 ? FR_ENERGY_MEMORY
                             : strncmp(name, "accel", 5) == 0     ? FR_ENERGY_GPU
                                                                  : FR_ENERGY_TOTAL;
    if (kind != FR_ENERGY_TOTAL)
        add(sensors, (sensor){CRAY, kind, fr_copy_text(path), .scale = 1e6});
}

/* The cores and the graphics lie within their package; the memory does not. */
static void take_powercap(fr_sensors *sensors, const char *path)
{
    char name[64], range[64];
    read_sibling(path, "name", name);
    read_sibling(path, "max_energy_range_uj", range);
    fr_energy_counter kind = strncmp(name, "package", 7) == 0 ? FR_ENERGY_CPU
                             : strcmp(name, "dram") == 0      ? FR_ENERGY_MEMORY
                             : strcmp(name, "psys") == 0      ? FR_ENERGY_NODE
                                                              : FR_ENERGY_TOTAL;
    if (kind != FR_ENERGY_TOTAL)
        add(sensors, (sensor){kind == FR_ENERGY_NODE ? PLATFORM : POWERCAP, kind,
                              fr_copy_text(path), .scale = 1, .range = strtod(range, NULL)});
}

/* Its power is the package's, or lies within that. Only AMD's APUs have a north bridge. */
static bool is_integrated(const char *path)
{
    char voltage[64];
    FR_AUTO char *link = sibling(path, "device"), *device = realpath(link, NULL);
    read_sibling(path, "in1_label", voltage);
    return strcmp(voltage, "vddnb") == 0 ||
           (device && strcmp(fr_text_basename(device), "0000:00:02.0") == 0);
}

/* An ACPI meter. Grace's say what they measure; any other is taken for the node's. */
static sensor meter_of(const char *label)
{
    static const struct {
        const char *pattern;
        source from;
        fr_energy_counter kind;
    } known[] = {{"Module Power Socket *", MODULE, FR_ENERGY_NODE},
                 {"Grace Power Socket *", GRACE, FR_ENERGY_CPU},
                 {"CPU Power Socket *", GRACE_CORES, FR_ENERGY_CPU},
                 {"* Power Socket *", HWMON, FR_ENERGY_TOTAL},
                 {"*", HWMON, FR_ENERGY_NODE}};
    size_t i = 0;
    while (fnmatch(known[i].pattern, label, FNM_CASEFOLD) != 0)
        i++;
    return (sensor){.from = known[i].from, .kind = known[i].kind};
}

static bool has_device(const fr_sensors *sensors, const char *path)
{
    const char *name = strstr(path, HWMON_FOLDER) + strlen(HWMON_FOLDER);
    size_t length = (size_t)(name - path) + strcspn(name, "/") + 1;
    bool found = false;
    FR_EACH (each, sensors->all)
        found |= each->path && strncmp(each->path, path, length) == 0;
    return found;
}

/* Only drivers whose reach is known: any other might lie within one of these. */
static void take_hwmon(fr_sensors *sensors, const char *path)
{
    const char *file = fr_text_basename(path);
    char driver[64], label[64];
    FR_AUTO char *label_name = fr_format("%.*s_label", (int)strcspn(file, "_"), file);
    read_sibling(path, "name", driver);
    if (!*driver)
        read_sibling(path, "../name", driver);
    read_sibling(path, label_name, label);
    if (!*label)
        read_sibling(path, "power1_oem_info", label);
    bool is_first =
        strncmp(file + strcspn(file, "0123456789"), "1_", 2) == 0 && !has_device(sensors, path);
    sensor found = {.from = HWMON, .kind = FR_ENERGY_TOTAL};
    if (fr_name_fits(label, "Esocket*"))
        found.kind = FR_ENERGY_CPU;
    else if (is_first && strcmp(driver, "power_meter") == 0)
        found = meter_of(label);
    else if (is_first && fr_name_fits(driver, "amdgpu i915 xe") && !is_integrated(path))
        found.kind = FR_ENERGY_GPU;
    if (found.kind != FR_ENERGY_TOTAL)
        add(sensors, (sensor){found.from, found.kind, fr_copy_text(path), .is_power = *file == 'p',
                              .scale = 1});
}

static void find_nvml(fr_sensors *sensors)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    int (*start)(void) = NULL, (*count)(unsigned *), (*device)(unsigned, void **), (*stop)(void);
    if (library) {
        *(void **)&start = dlsym(library, "nvmlInit_v2");
        *(void **)&count = dlsym(library, "nvmlDeviceGetCount_v2");
        *(void **)&device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
        *(void **)&stop = dlsym(library, "nvmlShutdown");
        *(void **)&sensors->nvml_energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
        *(void **)&sensors->nvml_power = dlsym(library, "nvmlDeviceGetPowerUsage");
    }
    unsigned devices = 0;
    if (!start || !count || !device || !stop || !sensors->nvml_energy || !sensors->nvml_power ||
        start() != 0)
        return;
    sensors->nvml_shutdown = stop;
    count(&devices);
    for (unsigned i = 0; i < devices; i++) {
        void *handle;
        if (device(i, &handle) == 0 &&
            !add(sensors, (sensor){NVML, FR_ENERGY_GPU, NULL, handle, .scale = 1000}))
            add(sensors,
                (sensor){NVML, FR_ENERGY_GPU, NULL, handle, .is_power = true, .scale = 1000});
    }
}

/* A counter that stands still measures nothing, but that takes two readings to tell. */
static bool is_alive(const fr_sensors *sensors, const sensor *which)
{
    return sensors->readings < 2
               ? which->last > 0
               : which->microjoules > 0 &&
                     sensors->now_ns - which->last_ns <
                         (which->is_power ? POWER_SILENCE_NS : COUNTER_SILENCE_NS);
}

static char *describe(const fr_sensors *sensors)
{
    static const char *const kinds[FR_ENERGY_COUNT] = {NULL, "node", "CPUs", "memory", "GPUs"};
    char *text = NULL;
    for (size_t kind = FR_ENERGY_NODE; kind < FR_ENERGY_COUNT; kind++)
        if (sensors->best[kind] != SOURCES)
            fr_append(&text, ", ", "%s by %s", kinds[kind], source_names[sensors->best[kind]]);
    return text               ? text
           : sensors->refused ? fr_format("only root may read %s", sensors->refused)
           : sensors->all.count
               ? fr_copy_text("the host's sensors read zero, or do not say what they measure")
               : fr_copy_text("the host has no sensor in powercap, hwmon, pm_counters or NVML that "
                              "gives a value");
}

static void choose_sources(fr_sensors *sensors)
{
    size_t alive[FR_ENERGY_COUNT][SOURCES] = {{0}};
    FR_EACH (each, sensors->all)
        alive[each->kind][each->from] += is_alive(sensors, each);
    FR_EACH (each, sensors->all)
        if (is_by_socket(each->from) && !is_alive(sensors, each))
            alive[each->kind][each->from] = 0;
    /* Of several meters without a label, one may hold another. */
    alive[FR_ENERGY_NODE][HWMON] = alive[FR_ENERGY_NODE][HWMON] == 1;
    sensors->kinds = 0;
    for (size_t kind = FR_ENERGY_NODE; kind < FR_ENERGY_COUNT; kind++) {
        source *best = &sensors->best[kind];
        for (*best = 0; *best < SOURCES && !alive[kind][*best];)
            ++*best;
        sensors->kinds |= *best < SOURCES ? 1U << kind | 1U << FR_ENERGY_TOTAL : 0;
    }
    free(sensors->description);
    sensors->description = describe(sensors);
}

fr_sensors *fr_sensors_find(const char *root)
{
    fr_sensors *sensors = FR_NEW(fr_sensors, 1);
    root = root ? root : getenv(FR_ENV_SYSFS);
    root = root ? root : "/sys";
    visit(sensors, root, "cray/pm_counters/*energy", take_cray);
    visit(sensors, root, "class/powercap/intel-rapl:*/energy_uj", take_powercap);
    visit(sensors, root, HWMON_FOLDER "*/energy*_input", take_hwmon);
    visit(sensors, root, HWMON_FOLDER "*/power*_average", take_hwmon);
    visit(sensors, root, HWMON_FOLDER "*/power*_input", take_hwmon);
    visit(sensors, root, HWMON_FOLDER "*/device/power*_average", take_hwmon);
    find_nvml(sensors);
    choose_sources(sensors);
    return sensors;
}

bool fr_sensors_exist(const fr_sensors *sensors)
{
    return sensors->all.count;
}

unsigned fr_sensors_kinds(const fr_sensors *sensors)
{
    return sensors->kinds;
}

const char *fr_sensors_describe(const fr_sensors *sensors)
{
    return sensors->description;
}

static void advance(sensor *which, double value, int64_t now_ns)
{
    double rise = value - which->last;
    if (which->is_power)
        rise = (value + which->last) / 2 * (double)(now_ns - which->last_ns) / 1e9;
    else if (rise < 0) /* It has wrapped, or else was reset. */
        rise = which->range >= which->last ? rise + which->range : 0;
    which->microjoules += which->has_value ? rise * which->scale : 0;
    which->has_value = true;
    which->last = value;
    which->last_ns = now_ns;
}

void fr_sensors_read(fr_sensors *sensors, int64_t now_ns, uint64_t counters[FR_ENERGY_COUNT])
{
    memset(counters, 0, FR_ENERGY_COUNT * sizeof *counters);
    FR_EACH (each, sensors->all) {
        double value;
        if (read_sensor(sensors, each, &value))
            advance(each, value, now_ns);
    }
    sensors->now_ns = now_ns;
    sensors->readings += sensors->readings < 2;
    choose_sources(sensors);
    FR_EACH (each, sensors->all)
        if (each->from == sensors->best[each->kind] && each->microjoules < 0x1p60)
            counters[each->kind] += (uint64_t)(each->microjoules + 0.5);
    counters[FR_ENERGY_TOTAL] =
        sensors->kinds >> FR_ENERGY_NODE & 1
            ? counters[FR_ENERGY_NODE]
            : counters[FR_ENERGY_CPU] + counters[FR_ENERGY_MEMORY] + counters[FR_ENERGY_GPU];
}

void fr_sensors_free(fr_sensors *sensors)
{
    if (!sensors)
        return;
    FR_EACH (each, sensors->all)
        free(each->path);
    if (sensors->nvml_shutdown)
        sensors->nvml_shutdown();
    FR_FREE(sensors->all.at, sensors->description, sensors->refused, sensors);
}
