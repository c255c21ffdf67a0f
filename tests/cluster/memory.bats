#!/usr/bin/env bats
# A job in a cgroup of its own, with a limit on its memory.

load ../support/common

teardown() {
    [ -z "${GROUP:-}" ] || eventually rmdir "$GROUP"
}

# limit BYTES: makes $GROUP, below the cgroup that the test runs in.
limit() {
    local folder file=memory.limit_in_bytes
    folder=/sys/fs/cgroup/memory$(awk -F: '$2 == "memory" { print $3 }' /proc/self/cgroup)
    [ -d "$folder" ] || folder=/sys/fs/cgroup$(awk -F: '$2 == "" { print $3 }' /proc/self/cgroup) file=memory.max
    mkdir "$folder/forerun-test.$$" 2>/dev/null || skip "this user cannot make a cgroup"
    GROUP=$folder/forerun-test.$$
    [ -e "$GROUP/$file" ] || skip "a new cgroup has no controller for memory"
    [ "$(wc -l </proc/swaps)" -le 1 ] || skip "the job would swap"
    echo "$1" >"$GROUP/$file"
}

@test "a process that the kernel kills at its cgroup's limit is said to have run out of memory" {
    limit $((340 << 20))
    gcc -O2 "$ROOT/tests/programs/slow.c" -o slow -lm
    run -137 forerun record -o job.run -- sh -c "echo \$\$ >$GROUP/cgroup.procs; exec ./slow leak"
    is '.memory | [.limit_bytes, .limit_is_cgroup]' "[$((340 << 20)),true]"
    has "$(forerun report job.run)" "The kernel killed it for lack of memory"
    timing is '.memory.limit_reached_in_s < 1.5' true
}
