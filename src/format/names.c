#include "format/names.h"

#include <string.h>

enum { WHEEL_HASH_DIGITS = 8 };

static const char *const libraries[] = {
    [FR_LIBRARY_C] = "libc libm libmvec libpthread libdl librt ld ld-linux{,-x86-64,-aarch64}",
    [FR_LIBRARY_LANGUAGE] = "libstdc++ libc++{,abi} libgcc_s libgfortran libifcore{,mt} "
                            "libflang{,rti,_rt.runtime} libnvf",
    [FR_LIBRARY_SANITIZER] = "lib{a,t,l,ub,hwa}san libclang_rt.*",
    [FR_LIBRARY_NUMERICAL] =
        "lib{,c,f77}blas{,64} lib{,scipy_}openblas{,p,o,64,p64,o64}{,_,_p}{,-r#,-r#.dev,_*p-r#} "
        "liblapack{,e}{,64} libscalapack{,-openmpi,-mpich} libblis{,-mt,64} libflame "
        "libflexiblas{,64} "
        "libmkl_{rt,core,def,mc#,avx#,avx512_mic,sequential,vml_*,*_thread,*_lp64,*_ilp64,sycl*} "
        "libsci_{gnu,cray,intel,nvidia,aocc,acc}{,_*} libarmpl{,_lp64,_ilp64,_int64}{,_mp} "
        "libessl{,smp}{,6464} libfftw3{,f,l,q}{,_omp,_threads,_mpi} libimf libsvml libintlc "
        "libjemalloc libtcmalloc{,_minimal}{,_debug} libmimalloc libtbbmalloc{,_proxy}",
    [FR_LIBRARY_FILES] =
        "libhdf5{,_serial,_openmpi,_mpich,_parallel,_parallel_{gnu,cray,intel}{,_#}}{,hl,_hl}"
        "{,_cpp,_fortran,_f90cstub} libnetcdf{,f,_c++#}{,_mpi,_pnetcdf,_parallel_*} libpnetcdf "
        "libpetsc{,64}{,_real,_complex} libadios{,2}{,_core,_c,_cxx#,_fortran}{,_mpi} libcgns "
        "libexodus{,_for} libsilo{,h5} libsion{com,gen,mpi,omp,ompi,ser}{,_64} libcfitsio libz "
        "libfmt libboost_{filesystem,iostreams,serialization,log}",
    [FR_LIBRARY_MPI] = "libmpi{,ch}{,_abi,_mt,_dbg,_ibm} "
                       "libmpi{,ch}_{cray,gnu,intel,nvidia,aocc,amd,pgi}{,_#}{,_mt}",
    [FR_LIBRARY_MPI_BINDING] =
        "libmpi{,ch}{fort,f90,cxx}{,_abi,_{cray,gnu,intel,nvidia,aocc,amd,pgi}{,_#}} "
        "libmpi{++,gf,gi,java,_java,_cxx,_ilp64} libmpi_{,ibm_}{mpifh,usempi,usempif08,"
        "usempi_ignore_tkr}{,-gfortran}",
    [FR_LIBRARY_MPI_PART] =
        "libopen-{pal,rte} libprrte libpmi{,2,x} libpals libmpi_gtl_{cuda,hsa,ze} libopen_mpi "
        "libmca_common_* pmix_mca_* mca_{accelerator,allocator,bfrops,bml,btl,coll,compress,crs,"
        "errmgr,ess,fbtl,fcoll,filem,fs,gds,grpcomm,hook,io,iof,mpool,mtl,odls,oob,op,osc,part,"
        "patcher,pcompress,plm,plog,pmix,pml,pnet,preg,psec,pshmem,psquash,pstat,ptl,ras,rcache,"
        "reachable,regx,rmaps,rml,routed,rtc,schizo,sharedfp,shmem,smsc,state,topo,vprotocol}_* "
        "libuc{p,t,s,m,c} libuc{t,m}_{cma,cuda,ib,knem,rdmacm,rocm,xpmem,ze}{,_*} libucs_{signal,"
        "fuse} libucc_{cl,tl,mc,ec}_* libfabric lib*-fi libpsm{2,_infinipath} libibverbs "
        "librdmacm libmlx{4,5}{,-rdmav#} libcxi libxpmem libhcoll libhwloc libnl{,-route} libnuma",
    [FR_LIBRARY_OPENMP] = "libgomp libomp{,5} libiomp5",
    [FR_LIBRARY_DRIVER] =
        "libOpenCL libpocl{,-devices-*} libcuda{,rt} libcupti{,-*} libamdocl{,64} "
        "libnvidia-{ml,opencl,ptxjitcompiler,nvvm#,gpucomp,compiler} "
        "libhsa-runtime64 libhsakmt libigdrcl",
    [FR_LIBRARY_FORERUN] = "libforerun-{recorder,noise,cuda,tasks}",
};

static const char *const programs[] = {
    [FR_PROGRAM_SHELL] = "{,-}{sh,dash,bash,zsh,ksh,mksh,csh,tcsh}{,93,-#}",
    [FR_PROGRAM_STARTER] =
        "env time timeout nice nohup numactl taskset stdbuf prlimit hwloc-bind chrt ionice setsid",
    [FR_PROGRAM_LAUNCHER] =
        "{mpirun,mpiexec}{,{.,-}{openmpi,mpich,mvapich,hydra,gforker,lam,slurm,pals}#,_rsh,_mpt} "
        "orterun prterun prun oshrun srun aprun jsrun ibrun",
    [FR_PROGRAM_DAEMON] = "forerun orted prted prte {hydra_,}pmi_proxy hydra_bstrap_proxy mpispawn "
                          "slurmstepd ssh rsh "
                          "flux-{broker,shell,job}",
};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Where the choice that `at` lies in ends, or with `all`, the last choice of its braces. */
static const char *end_of_choice(const char *at, bool all)
{
    for (int depth = 0; depth || (*at != '}' && (all || *at != ',')); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static bool fits(const char *name, const char *end, const char *pattern)
{
    for (;; pattern++) {
        if (*pattern == ',' || *pattern == '}') {
            pattern = end_of_choice(pattern, true);
        } else if (*pattern == '{') {
            for (; *pattern != '}'; pattern = end_of_choice(pattern + 1, false))
                if (fits(name, end, pattern + 1))
                    return true;
            return false;
        } else if (*pattern == '*' || *pattern == '#') {
            for (; !fits(name, end, pattern + 1); name++)
                if (name == end || (*pattern == '#' && !is_digit(*name) && *name != '.'))
                    return false;
            return true;
        } else if (!*pattern || *pattern == ' ') {
            return name == end;
        } else if (name == end || *name++ != *pattern) {
            return false;
        }
    }
}

static bool fits_any(const char *name, const char *end, const char *patterns)
{
    for (const char *at = patterns; at; at = strchr(at, ' '))
        if (fits(name, end, at += *at == ' '))
            return true;
    return false;
}

bool fr_name_fits(const char *name, const char *patterns)
{
    return fits_any(name, name + strlen(name), patterns);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Takes one "-2.28" or "-a34b3233" off the end. */
static const char *before_version(const char *name, const char *end)
{
    const char *dash = end;
    while (dash > name && *dash != '-')
        dash--;
    bool is_hash = strspn(dash + 1, "0123456789abcdef") == WHEEL_HASH_DIGITS;
    return dash > name && (is_hash || fits(dash + 1, end, "#")) ? dash : end;
}

fr_library_kind fr_library_kind_of(const char *path)
{
    const char *name = last_part(path), *end = strstr(name, ".so");
    if (strcmp(name, "[vdso]") == 0)
        return FR_LIBRARY_C;
    for (const char *longer = NULL; end != longer; end = before_version(name, longer = end))
        for (size_t kind = 1; kind < FR_COUNT(libraries); kind++)
            if (fits_any(name, end, libraries[kind]))
                return (fr_library_kind)kind;
    return FR_LIBRARY_OTHER;
}

bool fr_lists_mpi(const char *libraries_listed)
{
    for (const char *at = libraries_listed; *at; at += *at != '\0') {
        char name[64] = "";
        for (size_t length = 0; *at && *at != ':' && *at != ' '; at++) {
            name[length] = *at;
            length = *at == '/' ? 0 : length + (length < sizeof name - 2);
            name[length] = '\0';
        }
        if (fr_library_kind_of(name) == FR_LIBRARY_MPI)
            return true;
    }
    return false;
}

fr_program_kind fr_program_kind_of(char *const *words)
{
    const char *name = last_part(words[0]);
    /* Many a solver is called flux. */
    if (strcmp(name, "flux") == 0 && words[1] &&
        fr_name_fits(words[1], "run submit bulksubmit batch alloc start mini exec job proxy"))
        return FR_PROGRAM_LAUNCHER;
    for (size_t kind = 1; kind < FR_COUNT(programs); kind++)
        if (fr_name_fits(name, programs[kind]))
            return (fr_program_kind)kind;
    return FR_PROGRAM_OTHER;
}
