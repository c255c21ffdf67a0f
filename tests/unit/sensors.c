/* Sensors on made-up sysfs trees, counters, and Slurm's figures. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "record/launch/accounting.h"
#include "record/sensors/counters.h"
#include "record/sensors/sensors.h"
#include "support/test.h"

static void put(const char *root, const char *folder, const char *name, const char *text)
{
    char *path = fr_format("%s/%s/%s", root, folder, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
    free(path);
}

static void set_rapl(const char *root, const char *zone, const char *name, uint64_t microjoules)
{
    char *folder = fr_format("class/powercap/%s", zone),
         *number = fr_format("%llu", (unsigned long long)microjoules);
    put(root, folder, "name", name);
    put(root, folder, "max_energy_range_uj", "262143328850");
    put(root, folder, "energy_uj", number);
    free(folder);
    free(number);
}

static void expect_joules(fr_sensors *sensors, int64_t second, double total, double cpus,
                          double memory, double gpus)
{
    uint64_t counters[FR_ENERGY_COUNT];
    fr_sensors_read(sensors, second * FR_SECOND, counters);
    assert_near(counters[FR_ENERGY_TOTAL], total * 1e6, 2);
    assert_near(counters[FR_ENERGY_CPU], cpus * 1e6, 2);
    assert_near(counters[FR_ENERGY_MEMORY], memory * 1e6, 2);
    assert_near(counters[FR_ENERGY_GPU], gpus * 1e6, 2);
}

static void set_two_sockets(const char *root, uint64_t second)
{
    set_rapl(root, "intel-rapl:0", "package-0", 7 + second * 100000000);
    set_rapl(root, "intel-rapl:0:0", "core", second * 80000000);
    set_rapl(root, "intel-rapl:0:1", "uncore", second * 5000000);
    set_rapl(root, "intel-rapl:0:2", "dram", second * 20000000);
    set_rapl(root, "intel-rapl:1", "package-1", second * 50000000);
    set_rapl(root, "intel-rapl-mmio:0", "package-0", second * 100000000);
}

TEST(what_lies_within_a_package_is_not_counted_again)
{
    const char *root = scratch_path();
    set_two_sockets(root, 5);
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    set_two_sockets(root, 7);
    expect_joules(sensors, 2, 340, 300, 40, 0);
    assert_string_equal(fr_sensors_describe(sensors), "CPUs by RAPL, memory by RAPL");
    fr_sensors_free(sensors);
}

TEST(the_platform_domain_holds_the_packages)
{
    const char *root = scratch_path();
    set_two_sockets(root, 0);
    set_rapl(root, "intel-rapl:2", "psys", 0);
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    set_two_sockets(root, 1);
    set_rapl(root, "intel-rapl:2", "psys", 250000000);
    expect_joules(sensors, 1, 250, 150, 20, 0);
    fr_sensors_free(sensors);
}

TEST(a_counter_may_wrap_at_any_reading_and_fail_at_some)
{
    const uint64_t range = 262143328850;
    const char *root = scratch_path();
    uint64_t start = random_word() % range, used = 0;
    set_rapl(root, "intel-rapl:0", "package-0", start);
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    for (int64_t second = 1; second < 200; second++) {
        if (!random_below(5)) {
            put(root, "class/powercap/intel-rapl:0", "energy_uj", "");
        } else {
            used += random_word() % range;
            set_rapl(root, "intel-rapl:0", "package-0", (start + used) % range);
        }
        expect_joules(sensors, second, (double)used / 1e6, (double)used / 1e6, 0, 0);
    }
    fr_sensors_free(sensors);
}

static void set_cray(const char *root, int second)
{
    static const struct {
        const char *name;
        int watts;
    } counters[] = {{"energy", 900},       {"cpu_energy", 200},    {"cpu0_energy", 100},
                    {"memory_energy", 50}, {"accel0_energy", 250}, {"accel1_energy", 150}};
    for (size_t i = 0; i < FR_COUNT(counters); i++) {
        char *line = fr_format("%d J 1700000000000000 us", 4711 + second * counters[i].watts);
        put(root, "cray/pm_counters", counters[i].name, line);
        free(line);
    }
}

TEST(crays_counters_come_before_rapl_and_the_node_holds_the_rest)
{
    const char *root = scratch_path();
    set_cray(root, 0);
    set_two_sockets(root, 0);
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    set_cray(root, 3);
    set_two_sockets(root, 3);
    expect_joules(sensors, 3, 2700, 600, 150, 1200);
    fr_sensors_free(sensors);
}

TEST(hwmon_gives_sockets_and_gpus_and_nothing_of_unknown_reach)
{
    const char *root = scratch_path(), *amd = "class/hwmon/hwmon0", *gpu = "class/hwmon/hwmon1";
    const char *const files[][3] = {{amd, "name", "amd_energy"},
                                    {amd, "energy1_label", "Ecore000"},
                                    {amd, "energy1_input", "0"},
                                    {amd, "energy2_label", "Esocket0"},
                                    {amd, "energy2_input", "0"},
                                    {gpu, "name", "amdgpu"},
                                    {gpu, "power1_average", "100000000"},
                                    {gpu, "power1_input", "100000000"},
                                    {"class/hwmon/hwmon2", "name", "ina3221"},
                                    {"class/hwmon/hwmon2", "power1_input", "5000000"}};
    for (size_t i = 0; i < FR_COUNT(files); i++)
        put(root, files[i][0], files[i][1], files[i][2]);
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    put(root, amd, "energy1_input", "9000000");
    put(root, amd, "energy2_input", "70000000");
    put(root, gpu, "power1_average", "200000000");
    expect_joules(sensors, 2, 370, 70, 0, 300);
    fr_sensors_free(sensors);
}

static void set_meter(const char *root, int number, const char *label, const char *microwatts)
{
    char *folder = fr_format("class/hwmon/hwmon%d/device", number);
    put(root, folder, "name", "power_meter");
    put(root, folder, "power1_oem_info", label);
    put(root, folder, "power1_average", microwatts);
    free(folder);
}

static void expect_second(const char *root, double total, double cpus, const char *description)
{
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    expect_joules(sensors, 1, total, cpus, 0, 0);
    assert_contains(fr_sensors_describe(sensors), description);
    fr_sensors_free(sensors);
}

TEST(of_meters_that_hold_one_another_the_outermost_counts)
{
    const char *root = scratch_path();
    set_meter(root, 0, "SysIO Power Socket 0", "10000000");
    set_meter(root, 1, "CPU Power Socket 0", "150000000");
    expect_second(root, 150, 150, "CPUs by the meters of their cores");
    set_meter(root, 2, "Grace Power Socket 0", "200000000");
    expect_second(root, 200, 200, "CPUs by Grace's meters");
    set_meter(root, 3, "Module Power Socket 0", "600000000");
    set_meter(root, 4, "Module Power Socket 1", "500000000");
    expect_second(root, 1100, 200, "node by the meters of its modules");
    set_meter(root, 5, "", "1300000000");
    put(root, "class/hwmon/hwmon5", "name", "power_meter");
    put(root, "class/hwmon/hwmon5", "power1_average", "1300000000");
    expect_second(root, 1300, 200, "node by hwmon");
    set_meter(root, 6, "", "700000000");
    expect_second(root, 1100, 200, "node by the meters of its modules");
}

TEST(a_meter_that_reads_zero_or_unknown_or_stands_still_gives_way)
{
    static const char *const readings[] = {"0", "unknown", "4294967295000", "65535000000"};
    for (size_t i = 0; i < FR_COUNT(readings); i++) {
        const char *root = scratch_path();
        set_meter(root, 0, "", readings[i]);
        put(root, "cray/pm_counters", "energy", "4711 J");
        expect_second(root, 0, 0, "read zero");
        set_two_sockets(root, 1);
        fr_sensors *sensors = fr_sensors_find(root);
        expect_joules(sensors, 0, 0, 0, 0, 0);
        set_two_sockets(root, 2);
        expect_joules(sensors, 1, 170, 150, 20, 0);
        fr_sensors_free(sensors);
    }
}

TEST(a_meter_that_fails_later_or_for_one_socket_leaves_no_total)
{
    const char *root = scratch_path();
    set_meter(root, 0, "Module Power Socket 0", "600000000");
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    expect_joules(sensors, 1, 600, 0, 0, 0);
    set_meter(root, 0, "Module Power Socket 0", "0");
    expect_joules(sensors, 3, 0, 0, 0, 0);
    assert_false(fr_sensors_kinds(sensors) >> FR_ENERGY_NODE & 1);
    fr_sensors_free(sensors);
    set_meter(root, 1, "Module Power Socket 1", "600000000");
    expect_second(root, 0, 0, "read zero");
}

TEST(a_counter_that_reads_zero_for_a_while_has_not_wrapped)
{
    const char *root = scratch_path();
    set_rapl(root, "intel-rapl:0", "package-0", 1000000000);
    fr_sensors *sensors = fr_sensors_find(root);
    expect_joules(sensors, 0, 0, 0, 0, 0);
    set_rapl(root, "intel-rapl:0", "package-0", 0);
    expect_joules(sensors, 1, 0, 0, 0, 0);
    set_rapl(root, "intel-rapl:0", "package-0", 1200000000);
    expect_joules(sensors, 2, 200, 200, 0, 0);
    fr_sensors_free(sensors);
}

TEST(graphics_within_the_package_are_left_out)
{
    const char *root = scratch_path(), *graphics = "class/hwmon/hwmon0";
    put(root, graphics, "name", "amdgpu");
    put(root, graphics, "in1_label", "vddnb");
    put(root, graphics, "power1_input", "30000000");
    expect_second(root, 0, 0, "no sensor");
}

TEST(a_host_without_sensors_says_so)
{
    const char *root = scratch_path();
    put(root, "class/powercap/intel-rapl:0", "name", "package-0");
    put(root, "class/powercap/intel-rapl:0", "energy_uj", "-1");
    fr_sensors *sensors = fr_sensors_find(root);
    if (!(fr_sensors_kinds(sensors) >> FR_ENERGY_GPU & 1)) {
        assert_int_equal(fr_sensors_kinds(sensors), 0);
        assert_contains(fr_sensors_describe(sensors), "no sensor");
    }
    fr_sensors_free(sensors);
}

TEST(slurm_steps_count_once_and_only_since_the_start)
{
    char accounted[] = "7|9000|100\n7.batch|9000|100\n7.extern|9000|100\n7.0|400|100\n"
                       "7.1|250|200\n7.2|18446744073709551614|200\n7.3||200\n7.4|30|300\nrubbish",
         running[] = "7.1|120\n";
    assert_int_equal(fr_sum_step_joules(accounted, 200), 280);
    assert_int_equal(fr_sum_step_joules(running, 200), 120);
}

/* A software event stands in, since few virtual machines have the hardware's. */
TEST(a_counter_counts_what_its_process_does)
{
    enum { PAGES = 2000, STRIDE = 1 << 21 };
    int fd =
        fr_counter_open(0, (fr_counter_kind){PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0});
    assert_int_equal(fr_counter_read(-1), 0);
    if (fd < 0)
        skip();
    volatile char *memory = fr_alloc(PAGES, STRIDE / 64);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * (STRIDE / 64)] = 1;
    assert_in_range(fr_counter_read(fd), PAGES / 64, 100 * PAGES);
    free((void *)memory);
    close(fd);
}
