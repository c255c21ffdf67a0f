#!/usr/bin/env bats
# Faults that need root to set up: file systems, and other users.

load ../support/common
load ../support/hosts

setup_file() {
    needs_root
}

teardown() {
    umount -l "$BATS_TEST_TMPDIR/disk" 2>/dev/null || true
    rm -rf "${PUBLIC:-}"
}

# A copy of the build and a program that any user can run, in a directory that all can write to.
publish() {
    PUBLIC=$(mktemp -d)
    mkdir "$PUBLIC/lib"
    cp -r "$BUILD/bin" "$(build mpich scenes.c)" "$PUBLIC"
    cp -r "$BUILD/lib/forerun" "$PUBLIC/lib"
    chmod -R a+rwX "$PUBLIC"
    cd "$PUBLIC" || return
}

as_user() {
    HOME=$PUBLIC setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

@test "a full disk ends the run, and not the job" {
    mkdir disk
    mount -t tmpfs -o size=128k none disk
    run -0 forerun record -o disk/job.run -- mpiexec.mpich -n 1 "$(build mpich scenes.c)" ring 2000000
    has "$output" "could not write all of disk/job.run: No space left on device"
    is '[.complete, .messages.count > 0]' '[false,true]' disk/job.run
}

@test "on a very slow disk the job ends, and every call is stored or counted as lost" {
    mkdir real disk
    bindfs --write-rate=200k real disk 3>&- || skip "bindfs or FUSE is not available"
    forerun record -o disk/job.run -- mpiexec.mpich -n 1 "$(build mpich scenes.c)" ring 1500000
    is '.lost_events + .by_rank[0].calls | . >= 1500004 and . <= 1500005' true real/job.run
    is '.complete == (.lost_events == 0)' true real/job.run
}

@test "two users record at once, each to a collector of their own" {
    publish
    # The same key, as if one of them tried to join the other.
    for user in 64001 64002; do
        PMI_JOBID=same as_user $user bin/forerun record -o $user.run -- ./scenes steady 500 3>&- &
        started+=($!)
    done
    wait "${started[@]}"
    for user in 64001 64002; do
        messages_are 5000 20000 $user.run
        [ "$(stat -c %u $user.run/*.events)" = $user ]
    done
}

@test "a collector hangs up on another user" {
    publish
    bin/forerun record -o job.run -- ./scenes steady 1500 >out 3>&- &
    eventually are_ready 1
    name=$(printf forerun-0-%x-0 "0x$(basename job.run/*.events | cut -d. -f2)")
    gcc -D_GNU_SOURCE "$ROOT/tests/programs/knock.c" -o knock
    as_user 64001 ./knock "$name"
    run -1 ./knock "$name"
    wait $!
    messages_are 15000 60000
}

@test "without locked memory, ranks that get no perf buffer still have function names" {
    publish
    ranks=$(($(cat /proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) / 68 + 2))
    ((ranks <= 40)) || skip "this host allows too many perf buffers to use them up"
    as_user 64001 prlimit --memlock=0 bin/forerun record -o job.run -- \
        sh -c "for i in \$(seq $ranks); do ./scenes uneven & done; wait"
    timers=0
    for step in $(seq "$ranks"); do
        forerun report job.run --step "$step" --json >report.json
        timing jq -e '.regions[] | select(.name == "crunch") | .exclusive_s > 0.1' report.json
        if grep -q "CPU-time timers" report.json; then timers=$((timers + 1)); fi
    done
    ((timers > 0))
}

@test "each file has its mount and type, and a full disk shows as its error" {
    truncate -s 8M image
    mkfs.ext4 -q image
    mkdir behind 'a loop' fuse small
    export PROGRAM
    PROGRAM=$(build none files.c)
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount bash -c 'mount -o loop image "a loop" && bindfs behind fuse && mount -t tmpfs -o size=4k none small || exit 77
        forerun record -o job.run -- bash -c "for folder in a\ loop fuse small; do (cd \"\$folder\" && \"\$PROGRAM\" odd-paths); done" | cat
        umount fuse' || skip "loop devices or FUSE are not available"
    is '[.filesystems[] | select(.opens > 1 and .mount != "/") | [(.mount | sub(".*/"; "")), .filesystem[:4], .bytes_written, .errors["No space left on device"]]] | sort' \
        '[["a loop","ext4",15,null],["fuse","fuse",15,null],["small","tmpf",1,1]]'
}

@test "a job is recorded inside a container, and with a container for each rank" {
    ring=("$(build openmpi scenes.c)" ring 100)
    unshare --mount --pid --net --uts --ipc --fork --mount-proc \
        sh -c 'ip link set lo up && exec "$@"' - forerun record -o whole.run -- mpiexec.openmpi -n 2 "${ring[@]}"
    mpiexec.openmpi -n 2 --mca btl self,tcp unshare --mount --pid --fork --mount-proc \
        forerun record -o each.run -- "${ring[@]}"
    for run in whole.run each.run; do
        is '[.complete, .ranks, .messages.count > 0, .messages.unmatched]' '[true,2,true,0]' $run
    done
    # The collector lies in the container of rank 0, which ends first.
    # shellcheck disable=SC2016
    mpiexec.mpich -n 2 sh -c 'until [ $PMI_RANK = 0 ] || [ -e begun ]; do sleep 0.1; done; exec "$@"' - \
        unshare --pid --fork --mount-proc forerun record -o late.run -- \
        sh -c 'touch begun $PMI_RANK; until [ -e 1 ]; do sleep 0.1; done; sleep 0.$((2 * PMI_RANK))'
    is .complete true late.run
}
