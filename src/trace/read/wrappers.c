#include "trace/read/wrappers.h"

#include <ctype.h>
#include <string.h>

#include "base/text/text.h"

/* Patterns for fr_name_fits. Functions are without their template arguments. */
static const char modules[] = "libPstream.so* libboost_mpi*.so* MPI.{cpython,pypy,abi3}*so";
static const char *const functions[] = {
    /* OpenFOAM */
    "Foam::{,U}{,I,O}P{,B}stream{,Buffers}::* Foam::PstreamDetail::* Foam::{allReduce,reduce,"
    "reduceAnd,reduceOr,sumReduce,combineReduce,returnReduce,returnReduceAnd,returnReduceOr} "
    "Foam::g{Sum,SumSqr,SumMag,SumProd,SumCmptProd,SumCmptMag,Max,Min,MinMax,MinMaxMag,MaxMagSqr,"
    "MinMagSqr,Average}",
    /* Quantum ESPRESSO, and CP2K's layer of the same kind */
    "mp::mp_* mp_{sum,bcast,barrier,max,min,get,put,gather,gatherv,allgather,alltoall,root_sum,"
    "circular_shift_left}{,_*} mp_synchronize reduce_base_* "
    "parallel_{min,max}_{integer,real}{,_gpu} "
    "bcast_{real,integer,integer8,logical}{,_gpu} message_passing::mp_*",
    /* GROMACS */
    "{,gmx::}gmx_{sum{d,f,i,li}{,_sim},bcast{,_sim},barrier} {,gmx::}{,n}block_{bc,abc} "
    "{,gmx::}{dd{Sendrecv,Send,Receive},dd_{sendrecv*,bcast,bcastc,scatter,scatterv,gather,gatherv}"
    "} "
    "gmx::MpiComm::*",
    /* AMReX */
    "amrex::Parallel{Descriptor,AllReduce,Reduce,AllGather,Gather}::*",
    /* Boost.MPI, mpi4py, deal.II and Trilinos */
    "boost::mpi::* __pyx_*_6mpi4py_* dealii::Utilities::MPI::* Teuchos::MpiComm::* "
    "Teuchos::{reduceAll,broadcast,gatherAll} Epetra_MpiComm::*",
};

/* A name that says only which operation it is, in lower case and without its punctuation:
 * my_allreduce, Comm::bcast or par_barrier, but neither halo_send nor a bare gather. */
#define LAYER "{my,do,safe,wrap,mpi,mp,comm,comms,communicator,par,parallel,global}"
static const char generic[] =
    "{," LAYER "}" LAYER "{{,all}{reduce,gather,gatherv},alltoall{,v},scatter{,v},bcast,broadcast,"
    "barrier,{,i}{send,recv},sendrecv,wait{,all},sum,max,min}{,int,integer,real,double,wrapper}";

/* mpi4py is called by the interpreter, whose functions say even less. */
static const char interpreters[] = "python# libpython#*";

enum { LONGEST_NAME = 128 };

static const char *module_of(const fr_source *source, uint32_t place)
{
    return fr_text_basename(fr_name(source, fr_place_at(source, place)->module));
}

static const char *function_of(const fr_source *source, uint32_t place)
{
    return fr_name(source, fr_place_at(source, place)->function);
}

static bool is_wrapper(const fr_source *source, uint32_t place)
{
    char name[LONGEST_NAME] = "", letters[LONGEST_NAME] = "";
    size_t length = 0, letter_count = 0;
    int depth = 0;
    for (const char *at = function_of(source, place); *at && length + 1 < sizeof name; at++) {
        depth += *at == '<';
        if (!depth)
            name[length++] = *at;
        if (!depth && isalnum((unsigned char)*at))
            letters[letter_count++] = (char)tolower((unsigned char)*at);
        depth -= depth && *at == '>';
    }
    for (size_t i = 0; i < FR_COUNT(functions); i++)
        if (fr_name_fits(name, functions[i]))
            return true;
    return fr_name_fits(letters, generic) || fr_name_fits(module_of(source, place), modules);
}

static bool says_more(const fr_source *source, uint32_t place)
{
    return place >= FR_FIRST_REAL_PLACE && !fr_is_system_code(source, place) &&
           fr_library_of(source, place) != FR_LIBRARY_OPENMP &&
           !fr_name_fits(module_of(source, place), interpreters);
}

size_t fr_count_wrappers(const fr_source *source, const uint32_t *stack, size_t count)
{
    /* A nameless function that a wrapper calls is part of that wrapper. */
    size_t wrappers = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_wrapper(source, stack[i]))
            wrappers = i + 1;
        else if (!fr_is_nameless(source, stack[i]))
            break;
    }
    return !wrappers || (wrappers < count && says_more(source, stack[wrappers])) ? wrappers
                                                                                 : wrappers - 1;
}
