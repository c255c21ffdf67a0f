#!/usr/bin/env bats
# OpenMP on both runtimes, pthreads, and call paths.
# shellcheck disable=SC2016 # jq has variables too

load ../support/common

COMPILERS="gcc clang"

setup_file() {
    for compiler in $COMPILERS; do
        $compiler -O2 -g -fopenmp "$ROOT/tests/programs/openmp.c" -o "$BATS_FILE_TMPDIR/$compiler"
    done
}

# play COMPILER SCENE [cured]
play() {
    OMP_NUM_THREADS=${THREADS:-2} OMP_PROC_BIND=${BIND:-true} \
        forerun record --force -o job.run -- "$BATS_FILE_TMPDIR/$1" "${@:2}" >out
}

@test "each fault of threads is found in its function, and its fix is not faulted" {
    for compiler in $COMPILERS; do
        for fault in imbalance:solve_row serial:assemble lock:lock small-regions:small_regions small-tasks:small_tasks; do
            play "$compiler" "${fault%:*}"
            is '[.complete, .by_rank[0].threads]' '[true,2]'
            timing is ".findings[0] | [.kind, .function]" "[\"${fault%:*}\",\"${fault#*:}\"]"
            play "$compiler" "${fault%:*}" cured
            timing is "[.runtime_s as \$all | .findings[] | select(.kind == \"${fault%:*}\" and .saving_s > 0.2 * \$all)]" '[]'
        done
    done
}

@test "small tasks are found although another program keeps a thread off its core" {
    taskset -c 1 timeout 30 sh -c 'while :; do :; done' 3>&- &
    OMP_NUM_THREADS=2 OMP_PROC_BIND=true forerun record -o job.run -- \
        nice -n 19 "$BATS_FILE_TMPDIR/clang" small-tasks >out
    kill $!
    timing is '.runtime_s as $all | [.findings[] | select(.kind == "small-tasks") | .saving_s > 0.25 * $all]' '[true]'
}

@test "spinning is waiting, as sleeping is" {
    for compiler in $COMPILERS; do
        for policy in active passive; do
            OMP_WAIT_POLICY=$policy play "$compiler" imbalance
            # One thread has three times the other's work.
            timing is '.efficiency.hybrid.load_balance | . > 0.55 and . < 0.8' true
            timing is '.waits.threads_s / .runtime_s | . > 0.4 and . < 0.95' true
        done
    done
}

@test "a chain of dependent tasks is the critical path, and no imbalance" {
    for compiler in $COMPILERS; do
        play "$compiler" chain
        is '[.tasks, .task_dependencies]' '[50,49]'
        timing is '[.findings[] | select(.kind == "imbalance")]' '[]'
        timing is '.regions[] | select(.name == "solve_row") | .critical_s > 0.9 * .inclusive_s' true
    done
}

@test "every construct gives the same answer when it is recorded" {
    for compiler in $COMPILERS; do
        for threads in 1 2 7; do
            for levels in 1 2; do
                export OMP_MAX_ACTIVE_LEVELS=$levels
                THREADS=$threads BIND=false play "$compiler" constructs
                [ "$(tail -1 out)" = "$(OMP_NUM_THREADS=$threads "$BATS_FILE_TMPDIR/$compiler" constructs | tail -1)" ]
                is '[.complete, .blocked]' '[true,[]]'
            done
        done
    done
}

@test "tasks need no more stack when they are recorded, and a cancellation discards them" {
    ulimit -s 8192
    for compiler in $COMPILERS; do
        play "$compiler" many-tasks
        grep -qx "answer 342000" out
        OMP_CANCELLATION=true play "$compiler" cancelled-tasks
        grep -qx "answer [12]" out
    done
}

@test "serial stubs of OpenMP are called, and the stubs of the linker are no sign of stripping" {
    echo 'void omp_set_lock(long *lock) { ++*lock; } void touch(void) {}' | gcc -O2 -shared -fPIC -x c - -o libstubs.so
    gcc -g -x c - -o program -L. -lstubs -Wl,-rpath,"$PWD" <<<'void omp_set_lock(long *), touch(void);
        int main(void) { long n = 0; omp_set_lock(&n); for (int i = 0; i < 200000000; i++) touch(); return n != 1; }'
    forerun record -o job.run -- ./program
    is '[.regions[].name | select(startswith("program+0x"))]' '[]'
}

@test "threads on one core are told how to get their own" {
    for compiler in $COMPILERS; do
        OMP_PLACES='{0},{0}' OMP_WAIT_POLICY=passive play "$compiler" imbalance cured
        timing is '[.findings[0].kind, .locality.by_host[0].shared_core_s > 0.5 * .runtime_s]' '["shared-core",true]'
        timing has "$(forerun report job.run)" "OMP_PLACES=cores OMP_PROC_BIND=close"
    done
}

@test "more spinning threads than CPUs are told to be fewer, and not that their regions are small" {
    OMP_WAIT_POLICY=active OMP_NUM_THREADS=$(getconf _NPROCESSORS_ONLN) record mpich 2 "$(build mpich hybrid.c -fopenmp)" brief
    timing is '[.findings[].kind | select(. != "imbalance" and . != "serial")]' '["shared-core"]'
    timing has "$(forerun report job.run)" "export OMP_NUM_THREADS=$(($(getconf _NPROCESSORS_ONLN) / 2))"
}

@test "the hybrid efficiencies tell MPI's share from that of the threads" {
    for mpi in $MPIS; do
        OMPI_MCA_hwloc_base_binding_policy=none OMP_NUM_THREADS=2 OMP_PROC_BIND=true \
            record "$mpi" 1 "$(build "$mpi" hybrid.c -fopenmp)"
        timing is '.efficiency.hybrid | [.mpi > 0.95, .threads > 0.5, .threads < 0.8, (.mpi * .threads - .parallel | fabs < 1e-6)]' \
            '[true,true,true,true]'
        timing is '.findings[0] | [.kind, .function]' '["imbalance","relax"]'
    done
}

@test "a mutex is priced, and a condition passes the critical path on" {
    program=$(build none pthreads.c)
    forerun record -o job.run -- "$program" lock
    timing is '.findings[0] | [.kind, .function]' '["lock","contend"]'
    forerun record --force -o job.run -- "$program" turns
    timing is '.regions[] | select(.name == "work") | .critical_s > 0.9 * .inclusive_s' true
    forerun predict job.run --speedup work=2 --json >answer.json
    timing jq -e '.predicted_s / .baseline_s | . > 0.45 and . < 0.75' answer.json
}

@test "a main thread that works and then joins the others is no surplus, and hides no finding" {
    forerun record -o job.run -- "$(build none pthreads.c)" set-up
    timing is '[.locality.by_host[0].threads, any(.findings[]; .kind == "lock")]' '[2,true]'
}

@test "a thread that is cancelled in a wait runs its clean-up" {
    run -0 forerun record -o job.run -- "$(build none pthreads.c)" cancel
    has "$output" "answer 2"
    is .complete true
}

@test "recording adds no place for a cancellation, and leaves a robust mutex as it is" {
    program=$(build none pthreads.c)
    forerun record -o job.run -- "$program" cancel-at-once 200 | grep -x "answer 200"
    forerun record --force -o job.run -- timeout 20 "$program" robust | grep -x "answer 3"
}

@test "C11 threads and timed locks are recorded, and the finding counts every caller's waits" {
    forerun record -o job.run -- "$(build none pthreads.c)" c11 | grep -x "answer -14"
    is .locations 2
    timing is '.findings[0] | [.kind, .function]' '["lock","contend_in_c11"]'
    waits=$(forerun report job.run --json | jq '.regions[] | select(.name == "mtx_timedlock").visits')
    timing has "$(forerun report job.run)" "wait $waits times"
}

@test "threads that never get their lock are all named, and no saving is promised" {
    run forerun record -o job.run -- "$(build none pthreads.c)" deadlock
    is '[[.blocked[].call], [.findings[] | select(.kind == "lock")]]' '[["pthread_mutex_lock","pthread_mutex_lock"],[]]'
}

@test "ten thousand threads are all counted, and leave no memory or descriptor behind" {
    ulimit -n 256
    forerun record -o job.run -- "$(build none pthreads.c)" brief 5000 >out
    grep -qx "answer 10000" out
    (($(awk '$1 == "peak_kb" { print $2 }' out) < 30000))
    is '[.complete, .locations, (.regions[] | select(.name == "pthread_create").visits)]' '[true,10001,10000]'
}

@test "time in memcpy is charged to its callers without frame pointers, with either sampler" {
    for sampler in auto timer; do
        forerun record --force --sample $sampler -o job.run -- "$(build none pthreads.c -fomit-frame-pointer)" copies 500
        timing is '[.regions[] | select(.name == "pack_halo" or .name == "save_state") | .library_s] | add > 0' true
        timing is '.runtime_s as $all | .regions[] | select(.name == "pack_halo") | .library_s / $all | . > 0.35 and . < 0.99' true
        timing is '.call_paths[0].callers | map(sub(" .*"; ""))' '["pack_halo","main"]'
        timing has "$(forerun report job.run)" "(mostly for pack_halo)"
    done
}

@test "the runtime's frames are left out of call paths, and each release has its place" {
    for compiler in $COMPILERS; do
        play "$compiler" lock
        is '[.call_paths[].callers[] | select(test("omp[.]so|recording|_start|outlined"))]' '[]'
        run -0 forerun report job.run --profile site
        [[ $output != *"unknown code"* ]]
    done
}
