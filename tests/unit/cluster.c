/* Clocks and names of hosts, and the slices that all hosts keep. */
#include <stdio.h>

#include "base/text/quantity.h"
#include "record/collector/budget.h"
#include "record/launch/hosts.h"
#include "support/random_job.h"
#include "support/test.h"

TEST(clocks_with_offsets_and_drift_are_brought_within_the_stated_error)
{
    for (int trial = 0; trial < 20; trial++) {
        uint64_t seed = random_word();
        sim_machine machine = {.ranks = 4 + (int)random_below(12),
                               .call_ns = 100,
                               .latency_ns = 1500,
                               .ns_per_kb = 100};
        fr_trace *truth = sim_trace(random_job(seed, machine, 1));
        machine.ranks_per_host = 1 + (int)random_below(3);
        machine.clock_offset_ns = (int64_t)random_below(2000000) - 1000000;
        machine.clock_drift_ppm = (int64_t)random_below(60) - 30;
        fr_trace *trace = sim_trace(random_job(seed, machine, 1));
        assert_in_range(fr_clock_error_ns(trace), 1, 300000);
        int64_t shift_ns = fr_enter_ns(trace, 0);
        for (size_t event = 0; event < fr_event_count(trace); event++)
            assert_near(fr_enter_ns(trace, event) - shift_ns, fr_enter_ns(truth, event),
                        2 * fr_clock_error_ns(trace));
        for (size_t m = 0; m < fr_message_count(trace); m++) {
            fr_message message = fr_message_at(trace, m);
            assert_true(fr_enter_ns(trace, message.send) <= fr_leave_ns(trace, message.received));
        }
        fr_trace_free(trace);
        fr_trace_free(truth);
    }
}

TEST(no_receive_precedes_its_send_even_if_no_line_fits_the_clocks)
{
    /* This drift is past what the fit allows for. */
    sim_machine machine = {.ranks = 6,
                           .call_ns = 100,
                           .latency_ns = 100,
                           .ranks_per_host = 2,
                           .clock_drift_ppm = 5000};
    fr_trace *trace = sim_trace(random_job(1, machine, 1));
    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message message = fr_message_at(trace, m);
        assert_true(fr_enter_ns(trace, message.send) <= fr_leave_ns(trace, message.received));
    }
    assert_true(fr_clock_error_ns(trace) > 1000);
    fr_trace_free(trace);
}

TEST(each_level_keeps_its_share_of_any_long_stretch)
{
    for (uint32_t level = 0; level < 10; level++) {
        fr_budget budget = {.level = level, .origin_ns = 12345};
        int64_t begin_ns = random_below(20000) * FR_SECOND, end_ns = 2 * begin_ns + 100 * FR_SECOND,
                kept_ns = 0, left_ns, later_ns;
        for (int64_t ns = begin_ns; ns < end_ns; ns += left_ns) {
            uint32_t slice = fr_budget_slice_at(&budget, ns, &left_ns);
            assert_true(left_ns > 0);
            assert_true(ns < budget.origin_ns ||
                        fr_budget_slice_at(&budget, ns + left_ns - 1, &later_ns) == slice);
            kept_ns += slice >= level ? left_ns : 0;
        }
        assert_near((double)(kept_ns << level) / (double)(end_ns - begin_ns), 1, 0.15);
    }
}

static void assert_hosts(fr_index *hosts, const char *const *names, size_t count)
{
    assert_int_equal(hosts->count, count);
    for (uint32_t i = 0; i < count; i++)
        assert_string_equal(fr_index_key(hosts, i), names[i]);
    fr_index_free(hosts);
}

TEST(a_host_file_has_one_budget_for_all_its_ranges)
{
    const char *path = scratch_path();
    FILE *file = fopen(path, "w");
    for (int line = 0; line < 5; line++)
        fputs("n[1-60000]\n", file);
    fputs("last[1-2]\n", file);
    fclose(file);
    fr_index hosts = {0};
    fr_hosts_add_file(&hosts, path);
    assert_int_equal(hosts.count, 60000);
    fr_index_free(&hosts);
}

TEST(host_lists_and_files_are_read_as_people_write_them)
{
    fr_index hosts = {0};
    fr_hosts_add_list(&hosts, "n[08-10,3],big:4,,r[1-2]c[0],big");
    assert_hosts(&hosts, (const char *[]){"n08", "n09", "n10", "n3", "big", "r1c0", "r2c0"}, 7);
    fr_hosts_add_list(&hosts, "n[0-999999999][0-999999999]");
    assert_int_equal(hosts.count, FR_MAX_HOSTS);
    fr_index_free(&hosts);

    char *path = (char *)scratch_path();
    FILE *file = fopen(path, "w");
    fputs("\xef\xbb\xbf"
          "a slots=2\r\n\r\n# spare\r\n\tb:4 # new\r\na\r\nc",
          file);
    fclose(file);
    hosts = fr_hosts_expected((char *[]){"mpirun", "--hostfile", path, "--host=d"}, 4);
    assert_hosts(&hosts, (const char *[]){"a", "b", "c", "d"}, 4);
}

TEST(quantities_take_units)
{
    double value;
    assert_true(fr_parse_bytes("1.5 gb", &value) && value == 1.5e9);
    assert_true(fr_parse_bytes("2MiB", &value) && value == 2097152);
    assert_true(fr_parse_time("90min", &value) && value == 5400e9);
    const char *bad[] = {"", "GB", "-1", "nan", "1e30", "2 parsecs"};
    for (size_t i = 0; i < FR_COUNT(bad); i++)
        assert_false(fr_parse_bytes(bad[i], &value) || fr_parse_time(bad[i], &value));
}
