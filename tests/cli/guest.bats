#!/usr/bin/env bats
# The recorder inside a program: its start, symbols, stacks, signals and resources.
# shellcheck disable=SC2016

load ../support/common

rec() {
    timeout -k 5 60 forerun record --force -o job.run "$@"
}

# nothing LIBRARY: builds ./nothing, whose only work is that library's.
nothing() {
    gcc -x c -o nothing - -x none -Wl,--no-as-needed "$PWD/$1" <<<'int main(void) { return 0; }'
}

@test "what a library's constructor does is recorded, also if it claims to be the first" {
    for flags in -O1 -DALLOCATOR -Wl,-z,initfirst "-DALLOCATOR -Wl,-z,initfirst"; do
        # shellcheck disable=SC2086
        library early.so early $flags
        nothing early.so
        rec -- ./nothing
        wrote early.dat 2000
        is '[.complete, .locations]' '[true,2]'
    done
}

@test "MPI that a constructor starts is recorded" {
    for mpi in $MPIS; do
        MPI=$mpi library early.so early -DWITH_MPI
        nothing early.so
        record "$mpi" 2 ./nothing
        messages_are 2 8
    done
}

@test "a library's own function keeps its arguments and result, whatever its name" {
    library libown.so namesakes -DLIBRARY
    gcc -w "$ROOT/tests/programs/guest/namesakes.c" "$PWD/libown.so" -o own
    [ "$(rec -- ./own)" = "$(printf '6 326 mine\n6 326 mine')" ]
}

@test "dlsym finds no wrapper of a function that the program lacks" {
    rec -- "$(guest host)" probe
}

@test "a linked tool that exports PMPI_Init runs, and hides nothing" {
    gcc -shared -fPIC -D_GNU_SOURCE -x c -o libtool.so - <<'END'
#include <dlfcn.h>
#include <unistd.h>
int PMPI_Init_thread(void *a, void *b, int c, void *d) {
    return write(1, "tool\n", 5) < 0 || ((int (*)())dlsym(RTLD_NEXT, "PMPI_Init_thread"))(a, b, c, d);
}
int MPI_Init_thread() __attribute__((alias("PMPI_Init_thread")));
int PMPI_Init() __attribute__((alias("PMPI_Init_thread")));
END
    for mpi in $MPIS; do
        "mpicc.$mpi" -w -I "$ROOT/include" "$ROOT/tests/programs/scenes.c" -Wl,--no-as-needed "$PWD/libtool.so" -o app
        [ "$(record "$mpi" 2 ./app | grep -c tool)" = 2 ]
        messages_are 200 800
    done
}

@test "neither a library nor a program is known by the start of its name" {
    for name in libmpiutils.so libcuda_solver.so libomp_tools.so libucx_app.so mca_solver.so; do
        library $name plugin
        LIBRARY=$PWD/$name rec -- "$(guest host)" plain
        wrote plugin.dat 1000
        is .locations 2
    done
    for name in mpirunner srun2 flux sshape bashful; do
        cp "$(guest stacks)" $name
        rec -- ./$name coroutines 65536
        wrote stack.dat 800
    done
}

@test "a library that takes another's addresses has its own functions" {
    library first.so plugin -DKERNEL=first_kernel
    library second.so plugin -DKERNEL=other_kernel
    for sampler in auto timer; do
        rec --sample $sampler -- "$(guest host)" reload 200
        is '[.regions[] | select(.name | endswith("_kernel")) | [.name, (.exclusive_s * 5 | round)]] | sort' \
            '[["first_kernel",1],["other_kernel",2]]'
    done
}

@test "coroutines and alternate stacks are recorded, and never read once they have gone" {
    for sampler in auto timer; do
        for scene in "coroutines 4096" "coroutines 65536" "alternate 16384"; do
            # shellcheck disable=SC2086
            rec --sample $sampler -- "$(guest stacks)" $scene
            wrote stack.dat 800
        done
    done
}

@test "a wrapper and a sample take under 2 KiB of the program's stack" {
    for sampler in auto timer; do
        rec --sample $sampler -- "$(guest stacks)" shallow 2048
        wrote stack.dat 800
    done
}

@test "calls from the program's callbacks inside MPI are recorded" {
    for mpi in $MPIS; do
        record "$mpi" 2 "$(MPI=$mpi guest callbacks)"
        messages_are 6 24
        wrote callback.dat 600
    done
}

@test "the sampler's signal never reaches the program, and sampling goes on" {
    for scene in handlers waiting credentials deep-handler aio; do
        rec --sample timer -- "$(guest signals)" $scene 150
        is '[.complete, (.regions[] | select(.name == "crunch") | .inclusive_s > 0.1)]' '[true,true]'
    done
    rec --sample timer -- "$(guest signals)" relay 100
}

@test "a signal handler may leave by longjmp at any moment" {
    rec -- bash -c 'for i in {1..100}; do "$0" jump $((200 + 40 * i)) || exit; done' "$(guest signals)"
    wrote after.dat 100
}

@test "Ctrl-C stops a script that records in a loop" {
    run -0 python3 -c '
import os, signal, subprocess, sys, time
loop = "for i in 1 2; do forerun record -- sh -c \"touch ran$i; exec sleep 30\"; done"
shell = subprocess.Popen(["bash", "-c", loop], start_new_session=True,
                         preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
while not os.path.exists("ran1"): time.sleep(0.05)
os.killpg(shell.pid, signal.SIGINT)
sys.exit(shell.wait() != -signal.SIGINT)'
    [ ! -e ran2 ]
}

@test "the loader's locks hang neither a constructor's thread nor a forked child" {
    gcc -shared -fPIC -fopenmp -x c -o first.so - <<'END'
#include <pthread.h>
static void *team(void *unused) {
#pragma omp parallel num_threads(2)
    sched_yield();
    return unused;
}
__attribute__((constructor)) static void begin(void) { pthread_t t; pthread_create(&t, 0, team, 0); pthread_join(t, 0); }
void work(long ms) {}
END
    LIBRARY=./first.so rec -- "$(guest host)" plain
    rec -- "$(guest host)" forks 200
}

@test "each signal reaches the program once, whoever else gets it" {
    program=$(guest signals)
    setsid forerun record -o job.run -- "$program" tally >out 3>&- &
    eventually are_ready 1
    kill -USR1 $!
    kill -USR2 -- -$!
    kill -TERM $! $(pgrep -P $!)
    kill -RTMIN $!
    # Only time tells that no second one comes.
    sleep 1
    touch stop
    wait $!
    [ "$(grep ^signal out | xargs)" = "signal 10: 1 signal 12: 1 signal 15: 1 signal 34: 1" ]
}

@test "rings grow only for the threads that need it, within one bound" {
    for scene in "10 25000" "10000 90000"; do
        read -r writes most_kb <<<"$scene"
        rec -- "$(guest resources)" crowd "$writes" >out
        (($(awk '/^shared/ { print $2 }' out) < most_kb))
        is '[.locations, .lost_events + (.files[] | select(.path | endswith("/many.dat")) | .writes) >= '$((200 * writes))']' '[201,true]'
    done
}

@test "under ulimit -v the program keeps 99% of its address space" {
    for threads in 4 64; do
        plain=$(prlimit --as=$((400 << 20)) "$(guest resources)" space $threads | awk '/^mapped/ { print $2 }')
        rec -- prlimit --as=$((400 << 20)) "$(guest resources)" space $threads >out
        (($(awk '/^mapped/ { print $2 }' out) >= plain - 4 - 4)) # and the library's own size
    done
    lacks "Raise that limit"
}

@test "under ulimit -n the program gets every descriptor" {
    for limit in 16:16 64:64 64:4096; do
        [ "$(rec -- prlimit --nofile=$limit "$(guest resources)" descriptors)" = \
            "$(prlimit --nofile=$limit "$(guest resources)" descriptors)" ]
        lacks "ulimit -n"
    done
    for limit in 4 5 6 7 8; do
        [ "$(prlimit --nofile=$limit forerun record -- echo ran 3>&- 4>&-)" = ran ]
    done
}

@test "a child of a raw clone has a recording of its own" {
    rec -- "$(guest children)" clone 5000
    wrote parent.dat 5001
    wrote child.dat 5000
    is '[.complete, .ranks]' '[true,2]'
}

@test "a program may close every descriptor that it finds" {
    rec -- "$(guest children)" close
    wrote later.dat 100
}

@test "a program that confines itself is not killed for our system calls" {
    "$(guest children)" confine 1 || skip "strict seccomp is refused here"
    for sampler in auto timer; do
        rec --sample $sampler -- "$(guest children)" confine 100000
        wrote confined.dat 1
        lacks "children restricts its own system calls"
    done
}

# part PROGRAM FLAG SOURCE...: builds ./part from a test's program and some of the recorder's sources.
part() {
    env -C "$ROOT/src/record/preload" gcc "$2" -D_GNU_SOURCE -I ../.. -ffunction-sections -Wl,--gc-sections \
        "$ROOT/tests/programs/guest/$1.c" "${@:3}" -o "$PWD/part"
}

@test "the unwinder agrees with the C library's, and no stack makes it fault" {
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 is unwound"
    for optimisation in -O0 -O2; do
        part unwinder $optimisation unwind.c modules.c loader/object.c
        ./part agree "${FORERUN_SEED:-1}"
        ./part rubbish "${FORERUN_SEED:-1}"
    done
}

@test "a ring that grows keeps every slot in order" {
    part ring -O2 ring.c memory.c
    ./part grow "${FORERUN_SEED:-1}"
}
