#include <math.h>
#include <string.h>

#include "base/containers/components.h"
#include "base/containers/hash.h"
#include "base/containers/heap.h"
#include "base/containers/map.h"
#include "base/student.h"
#include "base/text/host_list.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "support/test.h"
#include "trace/read/demangle.h"

TEST(map_agrees_with_an_array)
{
    uint32_t plain[300] = {0};
    fr_map map = {0};
    for (int step = 0; step < 100000; step++) {
        uint32_t key = random_below(FR_COUNT(plain)),
                 value = random_below(2) ? 0 : random_below(1000);
        assert_int_equal(fr_map_set(&map, (uint64_t)key << 33, value), plain[key]);
        plain[key] = value;
        key = random_below(FR_COUNT(plain));
        assert_int_equal(fr_map_get(&map, (uint64_t)key << 33), plain[key]);
    }
    free(map.entries);
}

TEST(components_are_the_vertices_that_reach_each_other)
{
    enum { N = 24 };
    for (int trial = 0; trial < 200; trial++) {
        bool reaches[N][N] = {{false}};
        fr_edges edges = {0};
        for (uint32_t left = random_below(60); left; left--) {
            uint32_t from = random_below(N), to = random_below(N);
            fr_edges_add(&edges, from, to);
            reaches[from][to] = true;
        }
        for (int via = 0; via < N; via++)
            for (int i = 0; i < N * N; i++)
                reaches[i / N][i % N] |= reaches[i / N][via] && reaches[via][i % N];
        uint32_t count, *components = fr_strong_components(&edges, N, &count);
        for (int i = 0; i < N * N; i++)
            assert_int_equal(components[i / N] == components[i % N],
                             i / N == i % N || (reaches[i / N][i % N] && reaches[i % N][i / N]));
        free(components);
    }
}

TEST(quantities_have_three_digits)
{
    assert_string_equal(fr_show_time(412e9).text, "412 s");
    assert_string_equal(fr_show_time(999.6e3).text, "1.00 ms");
    assert_string_equal(fr_show_bytes(8192).text, "8.19 kB");
    assert_string_equal(fr_show_count(120000).text, "120,000");
    assert_string_equal(fr_show_share(1, 300).text, "0.3%");
    assert_string_equal(fr_show_ranks((uint32_t[]){0, 1, 2, 7}, 4).text, "ranks 0-2, 7");
}

TEST(names_cannot_control_a_terminal_or_a_shell)
{
    assert_text(fr_text_printable("a\033[2J\n\xff\xc2\x9b\xc3\xa9"),
                "a\\x1b[2J\\x0a\\xff\\xc2\\x9b\xc3\xa9");
    assert_text(fr_text_shell_word("it's $(x)"), "'it'\\''s $(x)'");
    for (int trial = 0; trial < 2000; trial++) {
        char text[9] = "";
        for (size_t i = 0; i < 8; i++)
            text[i] = (char)(1 + random_below(255));
        char *once = fr_text_printable(text);
        assert_text(fr_text_printable(once), once);
        for (const char *at = once; *at; at++)
            assert_true((unsigned char)*at >= ' ');
        free(once);
    }
}

TEST(symbols_read_as_their_authors_wrote_them)
{
    assert_text(fr_demangle("_ZN9LAMMPS_NS9PairLJCut7computeEii"), "LAMMPS_NS::PairLJCut::compute");
    assert_text(fr_demangle("_Z4axpyIdEvPT_i.isra.0"), "axpy<double>");
    assert_text(fr_demangle("_ZNK4GridclEi"), "Grid::operator()");
    assert_text(fr_demangle("_ZN12_GLOBAL__N_14stepEv"), "(anonymous namespace)::step");
    assert_text(fr_demangle("__ocean_MOD_advect"), "ocean::advect");
    assert_text(fr_fortran_name("ocean_mp_advect_", "src/ocean.F90"), "ocean::advect");
    assert_text(fr_fortran_name("dgemm_", ""), "dgemm");
    assert_null(fr_fortran_name("foo_", "foo.c"));
    assert_null(fr_fortran_name("grid::size_", ""));
    assert_text(fr_demangle("solve.constprop.0"), "solve");
    assert_text(fr_demangle("_ZNSt6vectorIS_IS_IdSaIdEESaIS1_EESaIS3_EE5clearEv"),
                "std::vector<>::clear");
    assert_text(
        fr_demangle("_ZN9__gnu_cxxltIPdSt6vectorIdSaIdEEEEbRKNS_17__normal_iteratorIT_T0_EESA_"),
        "__gnu_cxx::operator< <double*, std::vector<double, std::allocator<double> > >");
    assert_text(fr_demangle("_ZNK9__gnu_cxx5__ops14_Val_less_iterclIdNS_17__normal_"
                            "iteratorIPdSt6vectorIdSaIdEEEEEEbRT_T0_"),
                "__gnu_cxx::__ops::_Val_less_iter::operator()<>");
    assert_text(fr_demangle("_Znot"), "_Znot");
    assert_text(fr_demangle(""), "");
}

TEST(a_line_never_breaks_between_a_number_and_its_unit)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fr_text_wrap(out, 90, "it is 3.68 ms, or 12 small");
    fclose(out);
    assert_contains(text, "it is\n");
    assert_contains(text, " 3.68 ms,\n");
    free(text);
}

static bool is_less(const void *a, const void *b, const void *context)
{
    (void)context;
    return *(const uint32_t *)a < *(const uint32_t *)b;
}

TEST(a_heap_always_gives_its_least_item)
{
    uint32_t items[2000], held[50] = {0};
    fr_heap heap = {items, sizeof *items, is_less, NULL, NULL};
    for (size_t step = 0, count = 0; step < FR_COUNT(items); step++) {
        uint32_t item = random_below(FR_COUNT(held)), least = 0;
        held[item]++;
        fr_heap_rise(heap, count++, &item);
        while (!held[least])
            least++;
        assert_int_equal(items[0], least);
        if (random_below(2)) {
            held[least]--;
            fr_heap_remove_first(heap, --count);
        }
    }
}

TEST(students_t_agrees_with_the_tables)
{
    static const double points[][2] = {{1, 12.706}, {2, 4.303},  {3, 3.182},
                                       {5, 2.571},  {30, 2.042}, {1e6, 1.960}};
    for (size_t i = 0; i < FR_COUNT(points); i++) {
        assert_near(fr_student_quantile(0.975, points[i][0]) / points[i][1], 1, 0.001);
        assert_near(fr_student_below(-points[i][1], points[i][0]), 0.025, 5e-5);
        assert_near(fr_student_below(INFINITY, points[i][0]), 1, 1e-12);
    }
}

static void append_host(const char *name, void *text)
{
    stpcpy(stpcpy(strchr(text, '\0'), name), " ");
}

TEST(a_host_list_is_expanded_up_to_its_first_fault)
{
    static const char *const cases[][3] = {
        {"n[08-10,3], r[1-2]c[0],,x", "n08 n09 n10 n3 r1c0 r2c0 x ", ""},
        {"a,n[3-1],b", "a ", "`n[3-1]` has a range"},
        {"n[1,]", "n1 ", "has a range"},
        {"n[1", "", "leaves a bracket open"},
        {"[1-9]", "1 2 3 4 5 6 7 8 ", "too many names"}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        char names[100] = "";
        fr_error err = {""};
        int status =
            fr_host_list_expand(cases[i][0], &(fr_host_visitor){append_host, names, 8}, &err);
        assert_int_equal(status, *cases[i][2] ? -1 : 0);
        assert_string_equal(names, cases[i][1]);
        assert_contains(err.text, cases[i][2]);
    }
}

TEST(numbered_names_spread_over_a_table)
{
    for (int length = 0; length <= 16; length++) {
        uint16_t buckets[1 << 14] = {0};
        for (int number = 0; number < 1 << 14; number++) {
            char name[32];
            int size = snprintf(name, sizeof name, "%.*s%d", length, "job_of_the_array", number);
            assert_in_range(++buckets[fr_hash_for_table(name, (size_t)size) % (1 << 14)], 1, 12);
        }
    }
}
