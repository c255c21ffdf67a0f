#!/usr/bin/env bats
# What could escape the recorder is recorded, or else named in the run.
# shellcheck disable=SC2016

load ../support/common

copied() {
    is '[.complete, (.files[] | select(.path | endswith("/out")) | .bytes_written)]' '[true,1000]'
}

@test "recording goes on across an exec that clears the environment or sets LD_PRELOAD" {
    head -c 1000 /dev/zero >in
    for way in 0 1 2 3 4 5 6; do
        forerun record --force -o job.run -- "$(guest launch)" start $way
        copied
    done
    for script in 'env -i /bin/cp in out' 'LD_PRELOAD=libm.so.6 cp in out' 'unset LD_PRELOAD; exec cp in out'; do
        forerun record --force -o job.run -- bash -c "$script"
        copied
    done
    has "$(forerun record --force -o job.run -- sh -c 'LD_PRELOAD=libanl.so.1 cat /proc/self/maps')" libanl
}

@test "an empty FORERUN_RUN leaves a program out" {
    head -c 1000 /dev/zero >in
    forerun record -o job.run -- sh -c 'cp in out; FORERUN_RUN= cp in other'
    copied
    wrote other null
}

@test "MPI is recorded through RTLD_DEEPBIND and through a library's handle" {
    for mpi in $MPIS; do
        MPI=$mpi library first.so plugin -DWITH_MPI -Wl,-z,lazy
        for is_lazy in 0 1; do
            record "$mpi" 2 "$(guest host)" deep $is_lazy
            messages_are 20 80
            wrote plugin.dat 2000
        done
    done
    LIBRARY=libmpich.so.12 record mpich 2 "$(guest host)" by-handle
    messages_are 20 80
}

@test "MPI that is linked into the program is said to bypass the recorder" {
    # shellcheck disable=SC2046
    gcc -w -I "$ROOT/include" "$ROOT/tests/programs/scenes.c" $(pkgconf --cflags mpich) -o linked \
        -l:libmpich.a -lucp -lucs -lhwloc -lm
    record mpich 2 ./linked ring 300000
    lacks "bypass the recorder"
}

@test "a static program in a script is named" {
    forerun record -o job.run -- sh -c 'cat "$0" >copy; "$0" credentials 400' "$(guest signals -static)"
    lacks "signals ran in this job, and is not recorded"
}

@test "so are many short ones, but not one that is left out on purpose" {
    script='cat "$0" >copy; for i in $(seq 20); do FORERUN_RUN=$RUN "$0" credentials 30; done'
    forerun record -o job.run -- sh -c "RUN=\$FORERUN_RUN; $script" "$(guest signals -static)"
    lacks "signals ran in this job"
    forerun record --force -o job.run -- sh -c "$script" "$(guest signals)"
    is .complete true
}

@test "a call through the C library's handle is recorded; dlmopen and a raw close are named" {
    forerun record -o job.run -- "$(guest host)" write
    wrote handle.dat 3
    library first.so plugin
    forerun record --force -o job.run -- "$(guest host)" apart
    lacks "The calls of first.so bypass the recorder"
    forerun record --force -o job.run -- prlimit --nofile=1024: "$(guest children)" close-raw
    lacks "has closed the recorder's descriptor"
}

@test "a recording within another gets its job, and the outer one says so" {
    for mpi in $MPIS; do
        forerun record --force -o job.run -- sh -c 'cat /etc/shells; exec "$@"' - \
            forerun record --force -o inner.run -- "mpiexec.$mpi" -n 2 "$(build "$mpi" scenes.c)"
        messages_are 200 800 inner.run
        lacks "in a run of its own"
    done
}

@test "a collector that was killed leaves a gap, though the ranks start another" {
    forerun record -o job.run -- bash -c 'kill -KILL $((16#${FORERUN_KEY##*.})); sleep 0.1; mpiexec.mpich -n 2 "$0"' "$(build mpich scenes.c)"
    lacks "A collector was killed"
}

@test "only srun's own --export counts" {
    cp /bin/true srun
    forerun record -o job.run -- sh -c './srun -n 2 -l ./app --export=results; SLURM_EXPORT_ENV=NONE SRUN_EXPORT_ENV=ALL ./srun app; cat /etc/shells'
    is .complete true
    forerun record --force -o job.run -- sh -c './srun -n 2 -o log --export NONE ./app; cat /etc/shells'
    lacks "because of --export=NONE"
}

@test "a solver that crashes is named, though its script succeeds" {
    ulimit -c 0
    for signal in SEGV KILL; do
        forerun record --force -o job.run -- bash -c "python3 -c 'import os, signal; os.kill(os.getpid(), signal.SIG$signal)' | tee log"
        lacks "died of signal $(kill -l $signal)"
    done
}

@test "processes that start while the collector is stuck share one wait, and are not passed over" {
    echo x >in
    forerun record -o job.run -- bash -c 'cat in >first; until [ -e go ]; do sleep 0.1; done
        for i in {1..90}; do cat in >"copy$i"; done; touch over' 3>&- &
    eventually test -s first
    stuck=$(collectors)
    kill -STOP "$stuck"
    touch go
    # A second for each would take longer than this waits.
    eventually test -e over
    kill -CONT "$stuck"
    wait $!
    eventually collectors_are_gone
    lacks "was stuck"
}

@test "a job that succeeds is complete, however its helpers end" {
    for script in 'seq 300000 | sort | head -1' 'sleep 100 & sleep 0.1; kill $!; wait; cat /etc/passwd' \
        'sleep 100 & sleep 0.1; kill -9 $!; wait; cat /etc/passwd' \
        'python3 -c "
import multiprocessing
with multiprocessing.Pool(2) as pool: pool.map(sum, [range(3000000)] * 4)"'; do
        forerun record --force -o job.run -- sh -c "$script" >/dev/null
        is '[.complete, .blocked]' '[true,[]]'
    done
}

@test "a script that is killed is incomplete, between its programs too" {
    for signal in TERM KILL; do
        run forerun record --force -o job.run -- sh -c "cat /etc/passwd; kill -$signal \$\$"
        is .complete false
    done
    forerun record --force -o job.run -- sh -c 'cat /etc/passwd >out; echo $$ >pid; read -r line' < <(sleep 60) 3>&- &
    eventually test -s pid
    kill -KILL $! "$(cat pid)"
    eventually collectors_are_gone
    is .complete false
}
