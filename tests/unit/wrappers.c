/* Which of the frames of an MPI call is its site. */
#include <string.h>

#include "support/test.h"
#include "trace/read/callers.h"

/* The stack is from the inside out, with bars between its frames. Each is FUNCTION, which lies in
 * the program, or FUNCTION@MODULE. */
static void expect_of(fr_class class, const char *frames, const char *function)
{
    fr_source *source = fr_source_new();
    uint32_t stack[FR_MAX_FRAMES];
    size_t count = 0;
    FR_AUTO char *text = fr_copy_text(frames);
    for (char *rest = text; rest;) {
        char *module = strsep(&rest, "|"), *name = strsep(&module, "@");
        stack[count++] = fr_source_add_place(
            source, &(fr_place){.function = fr_source_add_name(source, name),
                                .module = fr_source_add_name(source, module ? module : "/b/app")});
    }
    uint32_t site =
        fr_source_add_call(source, fr_source_add_name(source, "call"), class, stack, count);
    assert_string_equal(
        fr_name(source, fr_place_at(source, fr_site_at(source, site)->frames[0])->function),
        function);
    fr_source_free(source);
}

static void expect(const char *frames, const char *function)
{
    expect_of(FR_CLASS_COLLECTIVE, frames, function);
}

TEST(the_wrappers_of_known_programs_are_skipped)
{
    expect("Foam::reduce|Foam::sumReduce|Foam::gAverage<double>|Foam::PCG::solve",
           "Foam::PCG::solve");
    expect("helper@/l/libPstream.so|Foam::UOPstream::~UOPstream|Foam::Pstream::gatherList<"
           "Foam::List<int> >|Foam::boundBox::reduce|main",
           "Foam::boundBox::reduce");
    expect("mpi_allreduce_@/l/libmpi_mpifh.so.40|reduce_base_real|mp::mp_sum_rv|sum_band",
           "sum_band");
    expect("ddSendrecv<gmx::BasicVector<float> >|dd_move_f|do_force", "dd_move_f");
    expect("gmx_sumd|global_stat", "global_stat");
    expect("boost::mpi::detail::all_reduce_impl<>|boost::mpi::all_reduce<>|norm", "norm");
    expect("amrex::ParallelDescriptor::ReduceRealSum|amrex::MultiFab::sum", "amrex::MultiFab::sum");
}

TEST(a_name_that_says_only_the_operation_is_skipped)
{
    expect("my_allreduce|residual|main", "residual");
    expect("Communicator<double>::allReduce|par_sum_real|residual", "residual");
    expect("comms::mpi_bcast_int|read_input", "read_input");
}

TEST(a_function_with_a_purpose_is_the_site)
{
    static const char *const names[] = {"halo",
                                        "exchange",
                                        "halo_send",
                                        "gather",
                                        "reduce",
                                        "global_stat",
                                        "Comm::exchange",
                                        "mp_solver",
                                        "gmx_sum_qgrid_dd",
                                        "Foam::gaussGrad<double>::calcGrad",
                                        "app+0x4a26f0"};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        FR_AUTO char *frames = fr_format("%s|step|main", names[i]);
        expect(frames, names[i]);
    }
    expect("halo|my_allreduce|main", "halo");
    expect_of(FR_CLASS_IO, "my_gather|main", "my_gather");
}

TEST(a_nameless_function_is_skipped_only_within_a_wrapper)
{
    expect("Foam::UIPstream::read|app+0x43010|Foam::gMax<double>|solve", "solve");
    expect("Foam::reduce|app+0x34f80|solve", "app+0x34f80");
    expect("Foam::reduce|apply|Foam::gMax<double>|solve", "apply");
}

TEST(the_outermost_wrapper_stays_if_nothing_better_follows)
{
    expect("Foam::reduce", "Foam::reduce");
    expect("Foam::reduce|Foam::gSum<double>", "Foam::gSum<double>");
    expect("my_barrier|start_thread@/l/libc.so.6", "my_barrier");
    expect(
        "inner@/p/MPI.cpython-311-x86_64-linux-gnu.so|outer@/p/MPI.cpython-311-x86_64-linux-gnu.so|"
        "PyObject_Vectorcall@/usr/bin/python3.11",
        "outer");
}
