#!/usr/bin/env bats
# Watching a job while it runs.

load ../support/common

# shows FILTER EXPECTED
shows() {
    local seen
    seen=$(forerun top job.run --json | jq -c "$1")
    [ "$seen" = "$2" ] && return
    echo "$1 is $seen, not $2"
    return 1
}

@test "a running job is followed to its end, and the watcher never writes to it" {
    record mpich 2 "$(build mpich scenes.c)" steady 3000 >out 3>&- &
    recording=$!
    timing eventually shows '[.running, .ranks, .messages_per_second > 100, .stuck]' '[true,2,true,[]]'
    shows '.shares | add * 100 | round' 100
    ASAN_OPTIONS=detect_leaks=0 run -0 strace -f -o trace -e trace=%file,%network forerun top job.run --prometheus job.prom
    wait $recording
    has "$output" "2 ranks on 1 host running for"
    has "$output" "ended after"
    run -1 grep -E 'connect|job\.run.*O_(WRONLY|RDWR)' trace
    grep -qx 'forerun_running{run="job.run"} 0' job.prom
    [ "$(echo job.prom*)" = job.prom ]
    is .complete true
}

@test "ranks that are stuck are named with their call and whom they wait for" {
    record mpich 2 "$(build mpich scenes.c)" hang >out 3>&- &
    eventually are_ready 2
    timing eventually shows '[.stuck | sort_by(.rank)[] | [.call, .function, .waits_for]]' \
        '[["MPI_Wait","hang",[1]],["MPI_Barrier","hang",[0]]]'
    timing shows '.shares.waiting > 0.5' true
    text=$(forerun top job.run --once --prometheus job.prom)
    kill -KILL "$(pid_of 0)" "$(pid_of 1)" || true
    wait $! || true
    has "$text" "MPI_Barrier in hang (scenes.c:"
    grep -qx 'forerun_stuck_threads{run="job.run"} 2' job.prom
}

@test "a job past its budget is still shown as it is now" {
    forerun record -o job.run --budget 1MB -- mpiexec.mpich -n 2 "$(build mpich scenes.c)" marathon 60000 >out 3>&- &
    eventually compgen -G 'job.run/*tail*'
    timing eventually shows '[.elapsed_seconds > 4, .messages_per_second > 1000, .slowest[0].rank, .shares.other < 0.1]' '[true,true,1,true]'
    wait $!
}

@test "a terminal is redrawn in place, and fits its rows" {
    record mpich 2 "$(build mpich scenes.c)" steady 4000 >out 3>&- &
    recording=$!
    terminal=(tmux -S "$PWD/tmux")
    eventually test -e job.run/job
    "${terminal[@]}" new-session -d -x 90 -y 16 "forerun top job.run; sleep 60" 3>&-
    has_ended() { "${terminal[@]}" capture-pane -p | grep -q 'ended after'; }
    wait $recording
    eventually has_ended
    screen=$("${terminal[@]}" capture-pane -p -S -100)
    "${terminal[@]}" kill-server
    [ "$(grep -c 'slowest rank' <<<"$screen")" = 1 ]
    has "$(head -1 <<<"$screen")" "2 ranks on 1 host"
}

@test "every line for Prometheus is well formed, whatever the run's name" {
    name=$'a "b\\\n.run'
    cp -r "$ROOT/tests/data/format-2.run" "$name"
    forerun top "$name" --once --prometheus job.prom
    run -1 grep -vE '^# (HELP|TYPE) forerun_[a-z_]+ .+$|^forerun_[a-z_]+\{([a-z_]+="([^"\\]|\\["\\])*",?)+\} [-+.0-9e]+$' job.prom
    grep -q '^forerun_time_ratio' job.prom
}

@test "a missing run, or a file that cannot be written, is an error that names it" {
    run -1 forerun top nowhere.run --once
    has "$output" nowhere.run
    run -1 forerun top "$ROOT/tests/data/heat.run" --prometheus no/such/file
    has "$output" "cannot write no/such/file"
}
