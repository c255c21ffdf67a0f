#!/usr/bin/env bats
# The task runtime, through the programs of tests/tasks.

load ../support/common

export PATH="$BUILD/tests:$PATH"
# MPI and PoCL keep what they allocate, so leaks are looked for where neither runs.
export LEAKY=ASAN_OPTIONS=detect_leaks=0

# on RANKS COMMAND...
on() {
    env "$LEAKY" mpiexec.openmpi --bind-to none -n "$@"
}

# counts FILTER: holds for what `tasks-stress` has printed.
counts() {
    jq -e "$1" <<<"${lines[-1]}"
}

@test "random graphs equal their serial execution under each model and policy" {
    for policy in stealing fifo lifo priority locality; do
        for model in bulk dynamic; do
            run -0 tasks-stress "${FORERUN_SEED:-1}" 2 workers=3 transport=none window=8 \
                policy=$policy model=$model
            counts '.tasks == 2 * (3 * 160 + 1) and .messages == 0'
        done
    done
}

@test "random graphs equal their serial execution across ranks, over both transports" {
    for transport in mpi ucx; do
        run -0 on 2 tasks-stress "${FORERUN_SEED:-3}" 2 workers=2 transport=$transport noise=1kHz:50us
        counts '.bytes_sent > 1e6 and .noise_s > 0'
    done
    run -0 on 6 tasks-stress "${FORERUN_SEED:-5}" 1 workers=1 model=bulk policy=priority
}

@test "workers that share one core do not keep each other from the network" {
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    OMPI_MCA_mpi_yield_when_idle=1 run -0 on 2 timeout 120 taskset -c "$cpu" tasks-stress 1 1 workers=3
}

@test "the runtime works with MPICH too" {
    if grep -q ^FORERUN_SANITIZE:BOOL=ON "$BUILD/CMakeCache.txt"; then skip "it has a build of its own"; fi
    mpicc.mpich -D_GNU_SOURCE -I "$ROOT/src" -I "$ROOT/include" "$ROOT"/src/tasks/runtime/*.c \
        "$ROOT"/src/base/{error,containers/map,memory,noise,system/save,text/{quantity,text,units}}.c \
        "$ROOT/tests/tasks/stress.c" -lm -lpthread -o stress
    run -0 mpiexec.mpich -n 3 ./stress 7 1 workers=1
    counts '.tasks == 481'
    run -1 ./stress 1 1 device=opencl transport=none
    has "$output" "this build has no OpenCL"
}

@test "CMake takes an MPI's wrapper by its name, and refuses names that it does not know" {
    run -0 cmake -S "$ROOT" -B mpich -DFORERUN_MPICC=mpicc.mpich -DFORERUN_TESTS=OFF
    grep '^MPI_C_LIB_NAMES.*mpich' mpich/CMakeCache.txt
    grep '^FORERUN_MPIEXEC.*mpich' mpich/CMakeCache.txt
    run -1 cmake mpich -DFORERUN_MPICC=mpicc.none
    has "$output" "FORERUN_MPICC names"
    run -1 cmake mpich -DFORERUN_WITHOUT=otf2,ucx
    has "$output" "FORERUN_WITHOUT names"
}

@test "ThreadSanitizer finds no race" {
    command -v tasks-stress-tsan || skip "this build has other sanitizers"
    for policy in stealing priority locality; do
        run -0 setarch -R tasks-stress-tsan "${FORERUN_SEED:-11}" 2 workers=4 transport=none window=16 \
            policy=$policy
    done
    # Open MPI takes two locks of its own in either order.
    export TSAN_OPTIONS=detect_deadlocks=0
    run -0 on 2 setarch -R tasks-stress-tsan "${FORERUN_SEED:-13}" 1 workers=2
}

@test "a device that holds a part of the data stays coherent with its rank and with others" {
    run -0 on 2 tasks-stress 17 1 workers=1 device=opencl placement=device device-memory=70kB
    counts '.evictions > 0 and .device_bytes > 1e6'
    run -0 env "$LEAKY" tasks-stress 19 2 workers=2 transport=none device=opencl device-memory=40kB
    counts '.device_bytes > 0'
}

@test "each policy runs ready tasks in its order" {
    for expected in "fifo 0 1 2 3" "lifo 3 2 1 0" "priority 1 2 3 0" "locality 0 1 2 3" "stealing 3 2 1 0"; do
        run -0 tasks-scenes order transport=none workers=1 "policy=${expected%% *}"
        has "$output" "${expected#* } rank 0"
    done
}

@test "a version travels once, an idle rank steals, and a full window widens" {
    run -0 on 2 tasks-scenes rereads workers=1
    has "$output" "rank 0: 2 MiB sent"
    run -0 on 2 tasks-scenes theft workers=1 transport=ucx
    has "$output" "rank 1: 0 MiB sent, stole"
    run -0 on 2 tasks-scenes backwards workers=1 window=4
}

@test "after a wait the program reads and changes its data, which ranks and devices then see" {
    run -0 on 2 tasks-sharing pauses workers=1
    run -0 env "$LEAKY" tasks-sharing pauses workers=1 transport=none device=opencl placement=device
}

@test "children keep the order of their creation, and fresh memory reads as zeros" {
    for model in bulk dynamic; do
        run -0 tasks-sharing children workers=2 transport=none policy=locality model=$model
    done
    run -0 env MALLOC_PERTURB_=1 tasks-sharing zeros workers=1 transport=none
}

@test "an owner does not run far ahead of another rank's readers" {
    for transport in mpi ucx; do
        run -0 on 2 tasks-sharing pipeline workers=1 transport=$transport
    done
}

@test "the launcher of another MPI is refused" {
    if ldd "$BUILD/lib/libforerun-tasks.so" | grep -q libmpich; then skip "it is built with MPICH"; fi
    run -1 env "$LEAKY" mpiexec.mpich -n 2 tasks-scenes order workers=1
    has "$output" "was built with Open MPI, so use its launcher"
    run -0 mpiexec.mpich -n 2 tasks-scenes order workers=1 transport=none
}

@test "a cycle, a failing task and ranks that disagree end all ranks with one error" {
    while read -r ranks transport scene text; do
        # shellcheck disable=SC2016 # for the inner shell
        run -0 on "$ranks" sh -c '"$@"; echo "status $?"' - tasks-scenes "$scene" workers=1 \
            "transport=$transport" </dev/null
        [ "$(grep -c "^rank .*$text" <<<"$output")" = "$ranks" ]
        [ "$(grep -c '^status 1' <<<"$output")" = "$ranks" ]
    done <<END
3 mpi cycle dependency cycle
3 ucx failure the task gives up on rank 1
2 mpi no-owner waits for datum 1 of rank 1
2 mpi no-runner the rank that runs a task must submit it too
2 mpi other-order submit the same tasks in the same order
2 mpi other-kinds define different kinds
2 mpi inner-reduce call it between two runs
END
}

@test "a misuse is named" {
    while read -r scene text; do
        run -1 tasks-scenes "$scene" workers=2 transport=none
        has "$output" "$text"
    done <<END
cycle of the kind nothing on rank 0 waits for turn 2 at datum 1, where 0 accesses have ended
failure the task gives up on rank 0
twice no task lists a datum twice
deserter a member of the team of deserts has returned
inner-submit tasks use forerun_spawn
no-kind there is no kind of task 99
no-mode lacks its datum or its mode
same-key datum 0 is declared twice
inner-stop forerun_stop is called during a run
no-program needs a program
END
    for setting in workers=0 workers=2x policy=random colour=red noise=5 device-memory=some \
        device-memory=1MB placement=device; do
        run -1 tasks-scenes order transport=none $setting
        [[ $output == *"${setting#*=}"* || $output == *"${setting%=*}"* ]]
    done
}

@test "a recorded run has the tasks and edges of all ranks, and can be exported" {
    env ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 forerun record -o job.run -- \
        mpiexec.openmpi -n 2 tasks-scenes slack workers=1
    is '[.complete, .messages[], .tasks, .task_dependencies, .task_graph.kinds[0].name]' \
        '[true,0,0,0,3,2,"naps"]'
    timing is '.efficiency.parallel < 0.9' true
    is '.task_graph | [.critical_path_s >= 0.08, .work_s >= 0.1, .time.execution_s >= 0.1]' '[true,true,true]'
    run -0 forerun report job.run --tasks --html page.html
    has "$output" "for a task what the workers did"
    run -0 forerun report job.run --tasks --window 1ms:
    has "$output" "share what the workers did, also outside what was traced"
    # A saving counts from the replay, so that is shown where it is not the recorded time.
    differs=$(forerun predict job.run --json | jq '(.baseline_s - .recorded_s | fabs) > 0.005 * .baseline_s | if . then 1 else 0 end')
    [ "$(forerun predict job.run --cpu-speed 2 | grep -c 'replayed with nothing changed')" = "$differs" ]
    run -0 forerun predict job.run --latency +1s --json
    jq -e '.predicted_s - .baseline_s > 0.9' <<<"$output"
    for format in otf2 perfetto csv; do
        forerun export job.run --format $format -o $format
    done
    run -0 otf2-print otf2/traces.otf2
    [ "$(grep -c 'ENTER.*"naps"' <<<"$output")" = 3 ]
}
