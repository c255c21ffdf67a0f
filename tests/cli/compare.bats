#!/usr/bin/env bats
# `compare`, on real runs.
# shellcheck disable=SC2016

load ../support/common

# nap RUN SECONDS [OPTION]...: the length reaches the program through its environment.
nap() {
    SECONDS_ASLEEP=$2 forerun record -o "$1" "${@:3}" -- "$(build none files.c)" nap
}

says() {
    [ "$(forerun compare "${@:3}" --json | jq -c "$1")" = "$2" ] && return
    forerun compare "${@:3}"
    return 1
}

@test "runs are grouped by file system, whatever their folders are called" {
    mpicc.openmpi -O2 -g "$ROOT/bench/file_faults.c" -o faults
    type=$(findmnt -n -o FSTYPE -T . | tail -1)
    [ "$type" != tmpfs ] || skip "the tests' own folder is a tmpfs"
    for parent in /dev/shm "$PWD" /dev/shm "$PWD"; do
        folder=$(mktemp -d -p "$parent")
        forerun record -o job.run -- mpiexec.openmpi -n 2 ./faults small-io "$folder" | cat
        rm -r "$folder"
    done
    says '[.groups[] | [.label, (.runs | length)]]' "[[\"tmpfs\",2],[\"$type\",2]]" job.run job-*.run
    timing says '.files | map(select(.time_s[0] > 0.01).name)' '["out.*.log"]' job.run job-*.run
    says '.groups | length' 1 job.run job-*.run --ignore filesystem
}

@test "parameters, ranks and builds label the runs" {
    program=$(build mpich scenes.c)
    forerun record -o a.run --param $'n=\e1' -- mpiexec.mpich -n 1 "$program"
    forerun record -o b.run --param n=2 -- mpiexec.mpich -n 2 "$program"
    forerun record -o c.run --param n=2 -- mpiexec.mpich -n 2 "$(build mpich scenes.c -O0)"
    says '[.groups[].label]' '["n=\\x1b1, 1 rank","n=2, 2 ranks"]' a.run b.run
    says '[.groups[].label | test("^scenes [0-9a-f]{8}$")]' '[true,true]' b.run c.run
}

@test "the gate exits with 3 for a slower run, and explains it" {
    nap old.run 0.1
    nap new.run 0.9
    timing run -3 forerun compare old.run new.run --fail-above 5%
    timing has "$output" "longer than A"
    timing has "$output" "(sleep or I/O)"
    timing has "$output" "Failed: B is"
    timing run -3 forerun compare old.run new.run --fail-above 5% --json
    [ "$(jq -c '[.schema, .failed, .groups[1].within_noise]' <<<"$output")" = '[1,true,null]' ]
    timing run -0 forerun compare new.run old.run --fail-above 5%
    timing run -0 forerun compare old.run new.run --fail-above 5000%
    timing run -0 forerun compare old.run new.run
}

@test "repetitions show what is noise" {
    nap old-1.run 0.1
    nap old-2.run 0.6
    nap new-1.run 0.3
    nap new-2.run 0.7
    timing run -3 forerun compare old-?.run new-?.run --fail-above 5%
    timing has "$output" "within the noise"
    timing has "$output" "Not passed: B is"
    timing run -3 forerun compare old-?.run new-?.run --fail-above 5% --json
    timing has "$(jq -r '.warnings[0]' <<<"$output")" "record more of each"
    timing run -0 forerun compare old-?.run new-?.run --fail-above 100%
}

@test "an incomplete run cannot pass the gate" {
    cp -r "$ROOT/tests/data/heat.run" cut.run
    truncate -s -1 cut.run/*.events
    run -1 forerun compare "$ROOT/tests/data/heat.run" cut.run --fail-above 5%
    has "$output" "cut.run is incomplete"
    run -0 forerun compare "$ROOT"/tests/data/*.run cut.run
}

@test "the gate refuses runs that form no groups" {
    for name in a b c; do cp -r "$ROOT/tests/data/heat.run" $name.run; done
    run -1 forerun compare a.run b.run c.run --fail-above 5%
    has "$output" "name them like old-1"
    run -0 forerun compare a.run b.run --fail-above 5%
    has "$output" "B takes as long as A."
    run -1 forerun compare a.run b.run --window 100s:200s
    has "$output" "a.run cannot be compared in that window"
}

@test "the name of an output is no difference, with a folder or without" {
    forerun record -o a.run -- dd if=/dev/zero of=one.dat count=1
    forerun record -o b.run -- dd if=/dev/zero of=two.dat count=1
    forerun record -o c.run -- dd if=/dev/zero of=./three.dat count=1
    forerun record -o d.run -- dd if=/dev/zero of=2 count=2
    says '.groups | length' 1 a.run b.run c.run
    says '.groups[1].differences | [.[]]' '["of=2","count=2"]' a.run b.run d.run
}

@test "wrong usage is refused" {
    sample=$ROOT/tests/data/heat.run
    run -2 forerun compare "$sample"
    for bad in 5 -5% % nan% 5%%; do
        run -2 forerun compare "$sample" "$sample" --fail-above "$bad"
    done
    run -2 forerun compare "$sample" "$sample" --ignore colour
    run -1 forerun compare "$sample" absent.run
    has "$output" absent.run
}
