#!/usr/bin/env bats
# `record` as a guest: what passes through, what is measured, and bad input.
# shellcheck disable=SC2016,SC2154

load ../support/common

@test "output, input and the exit status pass through" {
    run -7 --separate-stderr forerun record -- sh -c 'read -r line; echo "$line"; exit 7' < <(echo hello)
    [ "$output" = hello ]
    has "$stderr" "nothing was recorded"
    run -137 forerun record -- sh -c 'kill -KILL $$'
    run ! ls ./*.run
}

@test "a signal to record reaches the program" {
    forerun record -- sh -c 'trap "exit 9" USR1; touch started; while :; do sleep 0.1; done' 3>&- &
    eventually test -e started
    kill -USR1 $!
    status=0
    wait $! || status=$?
    [ $status = 9 ]
}

@test "compute time has functions and lines, with perf events or without" {
    gcc "$ROOT/tests/programs/without_perf.c" -o without_perf
    for wrapper in env ./without_perf; do
        $wrapper forerun record --force -o job.run -- mpiexec.openmpi -n 2 "$(build openmpi scenes.c)" uneven
        timing is '.regions[] | select(.name == "crunch") | [.visits, .max_rank, .exclusive_s > 0.6 and .exclusive_s < 0.9]' '[null,1,true]'
        timing is '.findings[] | select(.kind == "imbalance" and .function == "crunch") | [.ranks, .line > 0]' '[[1],true]'
    done
    has "$(forerun report job.run)" "samples came from CPU-time timers"
    has "$(./without_perf forerun doctor)" "perf_event_open is refused"
}

@test "with sampling off, functions are not measured and the call site stands in" {
    forerun record --sample off -o job.run -- mpiexec.mpich -n 2 "$(build mpich scenes.c)" uneven
    is '[.regions[] | select(.name == "crunch")]' '[]'
    has "$(forerun report job.run)" "the code before MPI_Barrier in uneven (scenes.c:"
}

@test "ranks that are bound to one core are told so" {
    OMPI_MCA_mpi_yield_when_idle=1 record openmpi 2 --bind-to none taskset -c 0 "$(build openmpi scenes.c)" uneven
    timing is '.findings[] | select(.kind == "shared-core") | .ranks' '[0,1]'
}

@test "regions and parameters need no library, and their names stay text" {
    for flag in -fpie -fno-pie; do
        program=$(build openmpi scenes.c "$flag" "-${flag#-f}")
        mpiexec.openmpi -n 1 "$program" regions
        forerun record --force -o job.run --param n=1 --param 'mesh=a=b' -- mpiexec.openmpi -n 2 "$program" regions
        is .parameters '{"n":"2.5","mesh":"a=b","solver":"cg\\x1b[2J"}'
        is '[.regions[] | select(.kind == "region") | [.name, .visits]]' '[["step",10],["solve \"it\"\\x0a",10]]'
    done
    is '[.notes[] | select(contains("forerun_end"))]' '[]'
    forerun report job.run --all >text
    run ! grep $'\033' text
}

@test "forks, wrapper scripts and another preload do no harm" {
    gcc -shared -fPIC -x c -o other.so - <<<'int other;'
    printf '#!/bin/sh\ngrep -q other.so /proc/self/maps && exec "$@"\n' >wrap
    chmod +x wrap
    for mpi in $MPIS; do
        ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/other.so record "$mpi" 2 ./wrap "$(build "$mpi" scenes.c)" forks
        messages_are 200 800
    done
}

@test "another MPI tool still sees the calls, and each is recorded once" {
    mpicc.mpich -shared -fPIC -x c -o tool.so - <<'END'
#include <mpi.h>
#include <stdio.h>
int MPI_Finalize(void) { puts("tool"); return PMPI_Finalize(); }
END
    run -0 record mpich 2 sh -c 'LD_PRELOAD=$LD_PRELOAD:$PWD/tool.so exec "$0"' "$(build mpich scenes.c)"
    [ "$(grep -o tool <<<"$output" | wc -l)" = 2 ]
    is '.regions[] | select(.name == "MPI_Finalize") | .visits' 2
}

@test "a weak reference to a function that the MPI lacks stays null" {
    mpicc.openmpi -x c -o weak - <<'END'
#include <mpi.h>
extern int MPI_Buffer_flush(void) __attribute__((weak));
int main(void) { MPI_Init(0, 0); MPI_Finalize(); return MPI_Buffer_flush != 0; }
END
    record openmpi 1 ./weak
    is .complete true
}

@test "the recorder needs libc alone and exports only what it wraps, and its hook" {
    library=$BUILD/lib/forerun/libforerun-recorder.so
    run ! grep -vE 'lib(c|dl|pthread|rt)\.so|ld-linux' <(objdump -p "$library" | grep NEEDED)
    symbols() { nm -D --defined-only "$1" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u; }
    [ "$(comm -23 <(symbols "$library") <(symbols "$(gcc -print-file-name=libc.so.6)") | grep -vE 'MPI_|^(__isoc23_|GOMP_|omp_|ompt_|cl[A-Z]|cupti|seccomp_load)' | xargs)" = 'forerun_device_hooks forerun_hook' ]
}

@test "a script's MPI jobs are steps of one run" {
    program=$(build mpich scenes.c)
    forerun record -o job.run -- sh -c 'mpiexec.mpich -n 1 "$0" ring 3; mpiexec.mpich -n 2 "$0" nap; "$0" ring 5' "$program"
    is '[.steps, .step, .ranks]' '[3,2,2]'
    [ "$(forerun report job.run --step 3 --json | jq .messages.count)" = 5 ]
    run -1 forerun report job.run --step 4
    has "$output" "has 3 steps"
}

@test "runs are named after the program and the batch job, and never overwritten" {
    program=$(build mpich scenes.c)
    forerun record -- mpiexec.mpich -n 1 "$program" ring 1
    run -0 forerun record -- mpiexec.mpich -n 1 "$program" ring 2
    has "$output" "scenes.run exists and is kept; recording to scenes-2.run"
    messages_are 1 4 scenes.run
    forerun record --force -- "$program" ring 3
    messages_are 3 12 scenes.run
    run -127 forerun record --force -o scenes.run -- sh -c ./typo
    messages_are 3 12 scenes.run
    PBS_JOBID=47 forerun record -- "$program"
    PBS_JOBID=48 forerun record -o 'my %j' -- "$program"
    [ -d scenes.47.run ]
    [ -d 'my 48' ]
    mkdir data
    echo precious >data/job
    forerun record --force -o data -- "$program"
    [ "$(cat data/job)" = precious ]
    [ -d data-2 ]
}

@test "a missing or unusable program is refused, and leaves no run" {
    run -127 forerun record -- ./absent
    has "$output" "cannot run ./absent: there is no such program"
    touch plain
    run -126 forerun record -- ./plain
    run -125 forerun record --sample often -- true
    run -125 forerun record
    run ! ls ./*.run
}

@test "a static program runs, and is said to be beyond recording" {
    gcc -static -x c -o static - <<<'int main(void) { return 5; }'
    run -5 forerun record -- mpiexec.mpich -n 1 ./static
    has "$output" "./static is linked statically"
    run -1 forerun doctor ./static
    has "$output" "link it dynamically"
}

@test "an unknown MPI runs unharmed, and is named" {
    gcc -shared -fPIC -x c -o libmpi_odd.so - <<'END'
int PMPI_Init(void *count, void *words) { return 42; }
int MPI_Init(void *count, void *words) __attribute__((weak, alias("PMPI_Init")));
END
    gcc -x c -o odd - -L. -lmpi_odd -Wl,-rpath,"$PWD" <<<'int MPI_Init(void *, void *); int main(void) { return MPI_Init(0, 0); }'
    run -42 forerun record -- ./odd
    has "$output" "libmpi_odd.so is an unknown MPI"
}

@test "an unwritable output stops an interactive job, but not a batch job" {
    run -125 forerun record -o /proc/job.run -- touch ran
    has "$output" "cannot create the run /proc/job.run"
    [ ! -e ran ]
    SLURM_JOB_ID=1 run -0 forerun record -o /proc/job.run -- touch ran
    has "$output" "The job runs unrecorded"
    [ -e ran ]
}

@test "when the output cannot grow, the job ends well and the run is marked" {
    run -0 prlimit --fsize=100000: forerun record -o job.run -- \
        prlimit --fsize=unlimited: mpiexec.mpich -n 1 "$(build mpich scenes.c)" ring 1000000
    has "$output" "could not write all of job.run: File too large"
    is '[.complete, .messages.count > 0]' '[false,true]'
}

@test "the build works from a path with a space" {
    mkdir -p 'a b/lib'
    cp -r "$BUILD/bin" 'a b'
    cp -r "$BUILD/lib/forerun" 'a b/lib'
    'a b/bin/forerun' record -o job.run -- mpiexec.openmpi -n 2 "$(build openmpi scenes.c)"
    messages_are 200 800
}
