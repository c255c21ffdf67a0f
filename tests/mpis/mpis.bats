#!/usr/bin/env bats
# The MPIs of conda-forge, and its glibc 2.28. `make test-mpis` installs them.
# shellcheck disable=SC2317 # `each` calls the functions

load ../support/common

CONDA=$BUILD/mpis
MPIS="openmpi5 mpich43 mpich5 standard mvapich intel"
export PATH=$BATS_FILE_TMPDIR/bin:$PATH
export OMPI_MCA_btl=self,sm PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export FI_PROVIDER=tcp FI_TCP_IFACE=lo I_MPI_FABRICS=shm I_MPI_HYDRA_IFACE=lo I_MPI_ROOT=$CONDA/intel
export FI_PROVIDER_PATH=$CONDA/intel/lib

# offer NAME PREFIX HEADERS LIBRARY [FORTRAN_LIBRARY]: compilers, named as Debian names its own.
offer() {
    local flags="-I$3 -L$CONDA/$2/lib -Wl,-rpath,$CONDA/$2/lib,--allow-shlib-undefined"
    printf '#!/bin/sh\nexec gcc "$@" %s -l%s\n' "$flags" "$4" >"mpicc.$1"
    printf '#!/bin/sh\nexec gfortran "$@" %s -l%s -l%s\n' "$flags" "${5:-}" "$4" >"mpifort.$1"
    chmod +x ./*."$1"
    ln -s "$CONDA/$2/bin" "launcher-$1"
}

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/bin" && cd "$BATS_FILE_TMPDIR/bin" || return
    offer openmpi5 openmpi5 "$CONDA/openmpi5/include" mpi mpi_mpifh
    for name in mpich43 mpich5 mvapich; do
        offer $name $name "$CONDA/$name/include" mpi mpifort
    done
    mkdir standard
    ln -s "$CONDA/mpich5/include/mpi_abi.h" standard/mpi.h
    offer standard mpich5 "$PWD/standard" mpi_abi
    # Intel's runtime comes without headers. It has MPICH's ABI.
    offer intel intel "$CONDA/mpich43/include" mpi mpifort
}

# each FUNCTION [MPI]...: calls it with $mpi set to each, and with that MPI's own launcher on PATH.
each() {
    local names=("${@:2}") mpi
    [ $# -gt 1 ] || read -ra names <<<"$MPIS"
    for mpi in "${names[@]}"; do
        echo "$mpi:"
        rm -rf ./*.run
        PATH=$(realpath "$BATS_FILE_TMPDIR/bin/launcher-$mpi"):$PATH "$1"
    done
}

@test "every mode of communication is counted as the program counts it" {
    check() {
        own=$(forerun record -o job.run -- mpiexec -n 4 "$(build "$mpi" modes.c)")
        is '[.messages[]]' "$own"
        is '[.complete, .ranks, .one_sided[]]' '[true,4,12,96]'
    }
    each check
}

@test "inside the launcher, all ranks record to one run, and the next launch to another" {
    check() {
        for run in scenes scenes-2; do
            mpiexec -n 3 forerun record -- "$(build "$mpi" scenes.c)" ring 20
            messages_are 60 240 "$run.run"
        done
        [ ! -e scenes-3.run ]
    }
    each check
}

@test "threads and callbacks are recorded" {
    check() {
        forerun record -o job.run -- mpiexec -n 2 "$(build "$mpi" scenes.c)" threads
        messages_are 3000 12000
        forerun record -o other.run -- mpiexec -n 2 "$(MPI=$mpi guest callbacks)"
        messages_are 6 24 other.run
    }
    each check
}

@test "Fortran is recorded once" {
    check() {
        forerun record -o job.run -- mpiexec -n 2 "$(build "$mpi" ring.F90 -DBINDING=1)"
        messages_are 20 240
        is '.sites[] | select(.call == "MPI_Send") | [.visits, .function]' '[20,"rings::pass"]'
    }
    each check openmpi5 mpich43 mpich5 mvapich
}

@test "the description of each ABI agrees with its header, and so does the table of functions" {
    check() {
        mpiexec -n 1 "$(build "$mpi" abi.c)"
        table_has_functions_of "$mpi"
    }
    each check
}

@test "the probe runs on each" {
    check() {
        library=$(ldd "$(build "$mpi" scenes.c)" | awk '/libmpi(_abi)?\.so/ { print $3; exit }')
        mpiexec -n 2 forerun probe --time 200ms --mpi-library "$library" --force
        jq -e '.links | length > 0' machine.json
    }
    each check
}

@test "a program on glibc 2.28 is recorded, from its libraries' constructors on" {
    sysroot=$CONDA/glibc/x86_64-conda-linux-gnu/sysroot
    old=(gcc -O1 -g -D_GNU_SOURCE -U_FORTIFY_SOURCE --sysroot "$sysroot" -B "$sysroot/usr/lib64" -L "$sysroot/lib64" -pthread
        "-Wl,--dynamic-linker,$sysroot/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$sysroot/lib64:$PWD,-z,now")
    ln -s "$CONDA/mpich5/lib/libgcc_s.so.1" . # for pthread_cancel
    "${old[@]}" -shared -fPIC -DALLOCATOR "$ROOT/tests/programs/guest/early.c" -o early.so
    for program in stacks signals host; do
        "${old[@]}" "$ROOT/tests/programs/guest/$program.c" -Wl,--no-as-needed "$PWD/early.so" -ldl -lrt -o $program
    done
    has "$(LD_TRACE_LOADED_OBJECTS=1 ./stacks)" "$sysroot/lib64/libc.so.6"
    for scene in "stacks coroutines 8192" "stacks alternate 16384" "signals credentials 50" "host probe"; do
        for options in --sample=auto "--sample=timer --noise=100Hz:100us"; do
            # shellcheck disable=SC2086
            forerun record --force -o job.run $options -- ./$scene
            wrote early.dat 2000
            is .complete true
        done
    done
    forerun record --force -o job.run --sample timer -- ./signals handlers 50
}
