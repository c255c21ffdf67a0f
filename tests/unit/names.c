/* What libraries and programs are taken for. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text/digits.h"
#include "format/names.h"
#include "support/test.h"

TEST(a_library_is_known_by_its_whole_name)
{
    static const struct {
        const char *path;
        fr_library_kind kind;
    } known[] = {{"/usr/lib/libmpi.so.40.30.4", FR_LIBRARY_MPI},
                 {"libmpi_gnu_123.so.12", FR_LIBRARY_MPI},
                 {"libmpi_abi.so.1", FR_LIBRARY_MPI},
                 {"libmpi_usempif08.so.40", FR_LIBRARY_MPI_BINDING},
                 {"mca_btl_vader.so", FR_LIBRARY_MPI_PART},
                 {"libc-2.28.so", FR_LIBRARY_C},
                 {"torch/lib/libgomp-a34b3233.so.1", FR_LIBRARY_OPENMP},
                 {"libopenblasp-r0.3.21.so", FR_LIBRARY_NUMERICAL},
                 {"libhdf5_openmpi_hl.so.100", FR_LIBRARY_FILES}};
    for (size_t i = 0; i < FR_COUNT(known); i++)
        assert_int_equal(fr_library_kind_of(known[i].path), known[i].kind);
    static const char *const users[] = {"libmpiutils.so",  "libmpi_helpers.so",
                                        "libomptimize.so", "libcudasolver.so",
                                        "mca_solver.so",   "libfabrication.so",
                                        "libm3d.so",       "/libmpi.so/libown.so",
                                        "libmpi",          ""};
    for (size_t i = 0; i < FR_COUNT(users); i++)
        assert_int_equal(fr_library_kind_of(users[i]), FR_LIBRARY_OTHER);
    assert_true(fr_lists_mpi("tool.so:/opt/libmpi.so.12 other.so"));
    assert_false(fr_lists_mpi("/libmpi.so/tool.so:libmpiP.so"));
}

static fr_program_kind kind_of(const char *program, const char *argument)
{
    return fr_program_kind_of((char *[]){(char *)program, (char *)argument});
}

TEST(a_launcher_is_known_by_its_whole_name)
{
    assert_int_equal(kind_of("/usr/bin/mpirun.openmpi", NULL), FR_PROGRAM_LAUNCHER);
    assert_int_equal(kind_of("flux", "run"), FR_PROGRAM_LAUNCHER);
    assert_int_equal(kind_of("-bash", NULL), FR_PROGRAM_SHELL);
    static const char *const users[] = {"mpirunner", "srun2d", "flux",
                                        "prune",     "shock",  "envelope"};
    for (size_t i = 0; i < FR_COUNT(users); i++)
        assert_int_equal(kind_of(users[i], "mesh.dat"), FR_PROGRAM_OTHER);
}

/* Adds the same to a pattern of ours and to one for fnmatch. */
static void add_random_pattern(char **ours, char **theirs, int depth)
{
    static const char *const pieces[][2] = {{"a", "a"},         {"b", "b"},         {"1", "1"},
                                            {"#", "*([0-9.])"}, {"*", "*([ab1.])"}, {"{", "@("}};
    for (uint32_t left = random_below(4); left--;) {
        size_t piece = random_below(FR_COUNT(pieces) - (depth == 2));
        *ours = stpcpy(*ours, pieces[piece][0]);
        *theirs = stpcpy(*theirs, pieces[piece][1]);
        for (uint32_t choices = *pieces[piece][0] == '{' ? 1 + random_below(3) : 0; choices--;) {
            add_random_pattern(ours, theirs, depth + 1);
            *ours = stpcpy(*ours, choices ? "," : "}");
            *theirs = stpcpy(*theirs, choices ? "|" : ")");
        }
    }
}

TEST(patterns_fit_what_the_c_librarys_do)
{
    int fitting = 0;
    for (int trial = 0; trial < 20000; trial++) {
        char ours[4096] = "", theirs[4096] = "", name[6] = "";
        add_random_pattern(&(char *){ours}, &(char *){theirs}, 0);
        for (uint32_t i = random_below(sizeof name); i--;)
            name[i] = "ab1."[random_below(4)];
        bool fits = fnmatch(theirs, name, FNM_EXTMATCH) == 0;
        if (fr_name_fits(name, ours) != fits)
            fail_msg("`%s` and the pattern `%s`", name, ours);
        fitting += fits;
    }
    assert_in_range(fitting, 2000, 18000);
}

TEST(digits_are_those_of_printf_and_read_back)
{
    for (int trial = 0; trial < 2000; trial++) {
        uint64_t number = trial ? random_word() >> random_below(64) : UINT64_MAX;
        unsigned base = trial % 2 ? 16 : 10;
        char ours[FR_DIGITS_BYTES], theirs[FR_DIGITS_BYTES];
        snprintf(theirs, sizeof theirs, base == 10 ? "%" PRIu64 : "%" PRIx64, number);
        const char *end = fr_put_digits(ours, number, base), *at = ours;
        assert_string_equal(ours, theirs);
        assert_int_equal(fr_read_digits(&at, base), number);
        assert_ptr_equal(at, end);
    }
}
