#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "explain/profile/code.h"
#include "record/collector/code/options.h"
#include "record/collector/memory_limit.h"
#include "record/collector/python_notes.h"
#include "record/sensors/overflows.h"
#include "support/test.h"
#include "trace/python.h"

TEST(a_path_tells_its_package_and_its_module)
{
    static const char *const rows[][3] = {
        {"/home/me/heat.py", "", "heat.f"},
        {"/home/me/lib/solver/__init__.py", "", "solver.f"},
        {"/home/me/python3.11/heat.py", "", "heat.f"},
        {"<string>", "", "<string>.f"},
        {"<frozen os>", FR_STANDARD_LIBRARY, "os.f"},
        {"/usr/lib/python3.11/json/decoder.py", FR_STANDARD_LIBRARY, "json.decoder.f"},
        {"/env/lib/python3.13t/threading.py", FR_STANDARD_LIBRARY, "threading.f"},
        {"/env/lib/python3.9/site-packages/six.py", "six", "six.f"},
        {"/env/lib64/python3.9/site-packages/ase-3.22.egg/ase/atoms.py", "ase", "ase.atoms.f"},
        {"/usr/lib/python3/dist-packages/numpy/linalg/__init__.py", "numpy", "numpy.linalg.f"},
    };
    for (size_t i = 0; i < FR_COUNT(rows); i++) {
        assert_string_equal(fr_package_of(rows[i][0]).text, rows[i][1]);
        assert_text(fr_python_function(rows[i][0], "f"), rows[i][2]);
    }
    assert_string_equal(fr_package_of("/x/site-packages/numpy.libs/libopenblas.so").text, "numpy");
}

TEST(the_last_level_of_optimisation_counts_and_only_a_listed_one)
{
    enum { PLAIN = FR_CODE_HAS_FLAGS, SLOW = PLAIN | FR_CODE_UNOPTIMISED };
    static const struct {
        const char *producer;
        uint32_t traits;
    } rows[] = {
        {"GNU C17 12.2.0 -mtune=generic -g", SLOW},
        {"GNU C++17 12.2.0 -g -O2 -O0", SLOW},
        {"GNU C17 12.2.0 -g -O0 -Ofast", PLAIN},
        {"GNU C17 12.2.0 -g -O", PLAIN},
        {"GNU C17 12.2.0", 0},
        {"GNU AS 2.40", 0},
        {"GNU GIMPLE 12.2.0 -mtune=generic -g -fltrans", 0},
        {"Debian clang version 14.0.6", 0},
        {"clang version 17 clang -g -O0 a.c", SLOW},
        {"GNU Fortran2008 12.2.0 -g -O2 -fcheck=do,bounds", PLAIN | FR_CODE_CHECKS_BOUNDS},
        {"GNU Fortran2008 12.2.0 -g -O2 -fcheck=all,no-bounds", PLAIN},
        {"GNU C17 12.2.0 -O1 -fsanitize=address,undefined",
         PLAIN | FR_CODE_ADDRESS_SANITIZER | FR_CODE_UNDEFINED_SANITIZER},
    };
    for (size_t i = 0; i < FR_COUNT(rows); i++)
        assert_int_equal(fr_traits_of_producer(rows[i].producer), rows[i].traits);
}

static void put_note(fr_ring *ring, fr_python_note note, const uint64_t *words)
{
    memcpy(&ring->python.words[ring->python.head++ % FR_PYTHON_WORDS], &note, sizeof note);
    for (size_t i = 0; i < note.words; i++)
        ring->python.words[ring->python.head++ % FR_PYTHON_WORDS] = words[i];
}

TEST(stacks_come_back_whole_and_with_their_own_samples)
{
    static fr_ring ring;
    fr_python_notes notes = {0};
    fr_python_stack stack = {0};
    for (uint64_t sample = UINT32_MAX - 1000; sample < UINT64_C(1000) + UINT32_MAX; sample += 2) {
        uint64_t definition[2] = {sample};
        memcpy(&definition[1], "f\0a.py\0", sizeof *definition);
        put_note(&ring, (fr_python_note){.number = 7, .words = 2}, definition);
        uint32_t kept = random_below(stack.count + 1);
        stack.count = (size_t)fr_max(kept + random_below(FR_PYTHON_DEPTH - kept + 1), 1);
        for (size_t i = kept; i < stack.count; i++)
            stack.lines[i] = random_word();
        put_note(&ring,
                 (fr_python_note){(uint32_t)sample + 1, (uint16_t)(stack.count - kept),
                                  (uint8_t)kept, true},
                 stack.lines + kept);

        assert_null(fr_python_notes_read(&notes, &ring, sample));
        assert_int_equal(notes.definitions.count, 1);
        assert_int_equal(notes.definitions.at->hash, sample);
        assert_string_equal(notes.definitions.at->file, "a.py");
        fr_python_notes_clear(&notes);
        FR_AUTO fr_python_stack *read = fr_python_notes_read(&notes, &ring, sample + 1);
        assert_int_equal(read->count, stack.count);
        assert_memory_equal(read->lines, stack.lines, stack.count * sizeof *stack.lines);
    }
}

TEST(notes_that_a_program_has_overwritten_give_no_stack_beyond_the_limit)
{
    static fr_ring ring;
    fr_python_notes notes = {0};
    for (int trial = 0; trial < 300; trial++) {
        for (size_t i = 0; i < FR_PYTHON_WORDS; i++)
            ring.python.words[i] =
                random_word() & (trial % 2 ? UINT64_C(0x013f00ff00000003) : UINT64_MAX);
        ring.python.head = ring.python.tail + random_below(FR_PYTHON_WORDS * UINT64_C(3) / 2);
        for (uint64_t sample = 0; sample < 4; sample++) {
            FR_AUTO fr_python_stack *read = fr_python_notes_read(&notes, &ring, sample);
            assert_in_range(read ? read->count : 1, 1, FR_PYTHON_DEPTH);
        }
        fr_python_notes_clear(&notes);
    }
}

static void put_file(const char *root, const char *name, const char *text)
{
    FR_AUTO char *path = fr_format("%s/%s", root, name);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

TEST(the_lowest_limit_above_a_process_counts_in_both_kinds_of_cgroup)
{
    const char *root = scratch_path();
    put_file(root, "job/memory.max", "5000\n");
    put_file(root, "job/step/memory.max", "7000\n");
    put_file(root, "job/step/a/memory.max", "max\n");
    put_file(root, "job/step/a/memory.events", "low 0\noom 9\noom_kill 2\n");
    put_file(root, "memory/job/memory.limit_in_bytes", "6000\n");
    put_file(root, "memory/job/a/memory.limit_in_bytes", "9223372036854771712\n");
    put_file(root, "memory/job/a/memory.oom_control",
             "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n");
    fr_memory_limit first = fr_memory_limit_of("0::/job/step/a\n", root),
                    second = fr_memory_limit_of("0::/job/step/b\n", root),
                    old = fr_memory_limit_of("5:cpu:/\n4:memory:/job/a\n0::/\n", root),
                    none = fr_memory_limit_of("0::/other\n", root);
    assert_int_equal(first.bytes, 5000);
    assert_int_equal(fr_memory_kills(&first), 2);
    assert_true(first.group && first.group == second.group);
    assert_int_equal(old.bytes, 6000);
    assert_int_equal(fr_memory_kills(&old), 3);
    assert_int_equal(none.group, 0);
    assert_int_equal(none.bytes, sysconf(_SC_PHYS_PAGES) * getpagesize());
    FR_FREE(first.kills_file, second.kills_file, old.kills_file, none.kills_file);
}

/* Software events stand in, since few virtual machines have the hardware's. */
TEST(each_counter_overflows_where_its_events_happen)
{
    enum { PAGES = 1000 };
    static const fr_counter_kind kinds[] = {
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 10},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 50},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 1}};
    size_t bytes = PAGES * (size_t)getpagesize(), counts[FR_COUNTERS] = {0}, counter;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    fr_overflows *overflows = fr_overflows_open(0, kinds);
    if (!overflows)
        skip();
    for (size_t i = 0; i < bytes; i += bytes / PAGES)
        ((volatile char *)memory)[i] = 1;
    for (uint64_t address; fr_overflows_next(overflows, &counter, &address);)
        counts[counter] +=
            address - (uintptr_t)each_counter_overflows_where_its_events_happen < 1 << 14;
    assert_in_range(counts[0], 95, 130);
    assert_in_range(counts[1], 18, 26);
    assert_int_equal(counts[2], 0);
    fr_overflows_close(overflows);
    munmap(memory, bytes);
}

TEST(counters_tell_memory_bound_code_only_from_enough_cycles)
{
    assert_int_equal(fr_bound_of(&(fr_code_mix){.counts = {1e10, 4e9, 2e8}}), FR_BOUND_BY_MEMORY);
    assert_int_equal(fr_bound_of(&(fr_code_mix){.counts = {1e10, 3e10, 1e6}}), FR_BOUND_BY_CORE);
    assert_int_equal(fr_bound_of(&(fr_code_mix){.counts = {6e7, 3e7, 2e6}}), FR_BOUND_UNKNOWN);
}
