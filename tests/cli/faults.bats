#!/usr/bin/env bats
# A fault of ours never stops the job, and the report says what is missing.

load ../support/common

# start_steady STEPS: sets $recording, once both ranks run.
start_steady() {
    rm -rf out job.run
    forerun record -o job.run -- mpiexec.mpich -n 2 "$(build mpich scenes.c)" steady "$1" >out 2>err 3>&- &
    recording=$!
    eventually are_ready 2
}

@test "SIGKILL of a rank, the launcher or the collector loses at most a second" {
    RANDOM=${FORERUN_SEED:-1}
    for victim in rank launcher collector; do
        start_steady 2500
        began=$EPOCHREALTIME
        sleep "1.$((RANDOM % 900 + 100))"
        lived=$(jq -n "$EPOCHREALTIME - $began")
        rank=$((RANDOM % 2))
        case $victim in
        rank) kill -KILL "$(pid_of $rank)" ;;
        launcher) kill -KILL "$(pgrep -P $recording mpiexec)" ;;
        collector) kill -KILL "$(collectors)" ;;
        esac
        status=0
        wait $recording || status=$?
        eventually collectors_are_gone
        is "[.complete, .runtime_s > $lived - 1, .messages.count > 0, .messages.unmatched <= 20]" '[false,true,true,true]'
        if [ $victim = collector ]; then
            [ $status = 0 ]
            [ "$(grep -c '^done' out)" = 2 ]
            has "$(forerun report job.run)" "its collector was killed"
        fi
    done
}

# Sets $recording and $stuck. The job has made its calls, and ends when there is a file `end`.
flood_a_stuck_collector() {
    forerun record -o job.run -- "$(build mpich scenes.c)" flood 400000 >out 2>err 3>&- &
    recording=$!
    eventually are_ready 1
    stuck=$(collectors)
    kill -STOP "$stuck"
    touch go
    eventually grep -q '^done' out
}

lost_calls_are_counted() {
    # A few of the lost calls are to files.
    is '[.complete, .lost_events > 0, (.lost_events + .by_rank[0].calls - 400004 | . >= 0 and . < 50)]' '[false,true,true]'
    is '.regions | any(.name == "(not recorded)")' true
}

@test "a collector that is stuck for a while costs events, which are counted, and not the job" {
    flood_a_stuck_collector
    kill -CONT "$stuck"
    eventually is '.lost_events > 0' true
    touch end
    wait $recording
    has "$(cat err)" "some events were dropped"
    lost_calls_are_counted
}

@test "record does not wait for a collector that stays stuck, and that finishes the run later" {
    flood_a_stuck_collector
    touch end
    status=0
    wait $recording || status=$?
    kill -CONT "$stuck"
    [ $status = 0 ]
    has "$(cat err)" "the collector or its disk is stuck"
    eventually collectors_are_gone
    lost_calls_are_counted
    # Its MPI_Finalize is among the lost calls.
    is .blocked '[]'
}

@test "a rank that is killed while it drops events is not placed at its last recorded call" {
    flood_a_stuck_collector
    kill -KILL "$(pid_of 0)"
    wait $recording || true
    kill -CONT "$stuck"
    eventually collectors_are_gone
    has "$(forerun report job.run)" "Rank 0: in a part of the job that is not recorded."
    is '.blocked[0].function' '"(not recorded)"'
}

@test "a run that vanishes is said to be gone" {
    start_steady 1000
    rm -r job.run
    wait $recording
    [ "$(grep -c '^done' out)" = 2 ]
    has "$(cat err)" "cannot open the run job.run"
}

@test "a program that scribbles over its ring harms no other process's recording" {
    for seed in 1 2 3; do
        run record mpich 1 "$(build mpich scenes.c)" scribble $seed : -n 1 "$(build mpich scenes.c)" scribble 0
        [[ $output != *"collector was killed"* ]]
        is '.by_rank[1].calls' 1004
    done
}

@test "two jobs on one host stay apart, and leave nothing behind" {
    before=$(ls /dev/shm)
    program=$(build mpich scenes.c)
    for steps in 200 300; do
        mpiexec.mpich -n 2 forerun record -o job.run -- "$program" steady $steps 3>&- &
        started+=($!)
    done
    wait "${started[@]}"
    [ "$(for run in job.run job-2.run; do forerun report $run --json | jq .messages.count; done | sort | xargs)" = "4000 6000" ]
    eventually collectors_are_gone
    [ "$(ls /dev/shm)" = "$before" ]
}

@test "a script that forks much runs as it does without us" {
    forerun record -o job.run -- bash -c "for i in {1..300}; do (echo \$i | cat) & done | sort -n | md5sum
        $(build mpich scenes.c)" >out
    [ "$(cat out)" = "$(seq 300 | md5sum)" ]
    messages_are 100 400
}

@test "a run holds nothing from the environment or the launcher's options" {
    command -v zstd >/dev/null || skip "zstd is not installed"
    TOKEN=hunter2 record openmpi 2 -x KEY=hunter2 "$(build openmpi scenes.c)" ring 7
    for file in job.run/*; do
        LC_ALL=C grep -obUaP '\x28\xb5\x2f\xfd' <(cat "$file") | cut -d: -f1 | while read -r at; do
            tail -c +$((at + 1)) "$file" | zstd -dcq 2>/dev/null || true
        done
    done >plain
    grep -q MPI_Sendrecv plain
    run ! grep -q hunter2 plain
}
