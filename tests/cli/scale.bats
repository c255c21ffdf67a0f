#!/usr/bin/env bats
# Large runs, and `report --distributed`.

load ../support/common

DATA=$ROOT/tests/data
# MPI libraries leak.
export ASAN_OPTIONS=detect_leaks=0

# synth PATTERN RANKS STEPS: into job.run.
synth() {
    forerun synth "$1" --ranks "$2" --steps "$3" --bytes 1KiB --work 1ms --force -o job.run
}

# agree MPI RANKS RUN [OPTION]...: the distributed report is the plain one, byte for byte.
agree() {
    forerun report "${@:3}" >alone
    "mpiexec.$1" -n "$2" forerun report "${@:3}" --distributed ${CACHE:+--cache "$CACHE"} >together </dev/null
    diff alone together
}

@test "ranks of each MPI give the same report as one process" {
    synth halo3d 27 20
    for mpi in $MPIS; do
        agree "$mpi" 3 job.run --json
        agree "$mpi" 2 job.run --all --window 2ms:9ms
    done
    forerun report job.run --json --distributed | diff - <(forerun report job.run --json)
}

@test "that holds for files, threads, devices, thinned runs, all kinds of calls and OTF2" {
    for sample in "$DATA"/format-2*.run; do
        agree mpich 3 "$sample" --json
    done
    record openmpi 4 "$(build openmpi modes.c)"
    agree mpich 3 job.run --json
    forerun export job.run --format otf2 -o archive
    agree mpich 2 archive --json
}

@test "that holds for a job that failed, and for a damaged run" {
    run ! record mpich 2 "$(build mpich scenes.c)" failure 1
    eventually collectors_are_gone
    agree mpich 2 job.run --json
    synth wavefront 36 20
    events=(job.run/*.events)
    printf damage | dd of="${events[0]}" bs=1 seek=4000 conv=notrunc
    agree mpich 3 job.run --json
    grep -q "is damaged at byte" together
}

@test "with a small cache, ranks keep the trace for each other and price the findings" {
    mpicc.openmpi -O1 -g "$ROOT/bench/traffic.c" -o traffic
    record openmpi 2 --mca mpi_yield_when_idle 1 ./traffic 8000
    for mpi in $MPIS; do
        CACHE=1MB agree "$mpi" 3 job.run --json
    done
    mpiexec.mpich -n 2 forerun report job.run --distributed --cache 1MB --html together.html
    forerun report job.run --html alone.html
    cmp alone.html together.html
}

@test "a distributed report says once what is wrong" {
    synth allreduce 4 3
    touch taken.html
    for mpi in $MPIS; do
        run ! "mpiexec.$mpi" -n 3 forerun report absent.run --distributed
        [ "$(grep -c "cannot open the run absent.run" <<<"$output")" = 1 ]
    done
    run ! mpiexec.mpich -n 2 forerun report job.run --distributed --window 9s:10s
    has "$output" "the run has nothing in the window"
    run ! mpiexec.mpich -n 2 forerun report job.run --distributed --html taken.html
    has "$output" "--force"
    mkdir elsewhere
    run ! mpiexec.mpich -n 1 forerun report job.run --distributed : \
        -n 1 -wdir "$PWD/elsewhere" forerun report job.run --distributed
    has "$output" "every rank must see the run under that path"
    run -2 forerun report job.run --cache 1GB
    has "$output" "--cache needs --distributed"
    run -2 forerun report job.run --distributed --cache lots
    has "$output" "--cache needs a size"
}

@test "ranks that see different states of a run leave the reading to the first" {
    mkdir later
    (cd later && synth halo2d 9 30)
    synth halo2d 9 3
    mpiexec.mpich -n 1 forerun report job.run --distributed --json : \
        -n 1 -wdir "$PWD/later" forerun report job.run --distributed --json >together
    [ "$(jq .messages.count together)" = $((9 * 4 * 3)) ]
    grep -q "the first has read it alone" together
}

@test "more ranks than open files are reported, the same on any number of threads" {
    synth halo3d 2048 2
    (ulimit -n 64 && FORERUN_THREADS=16 forerun report job.run --json >many)
    FORERUN_THREADS=1 forerun report job.run --json | diff - many
    [ "$(jq -c '[.complete, .ranks, .messages.count]' many)" = "[true,2048,$((2048 * 6 * 2))]" ]
}
