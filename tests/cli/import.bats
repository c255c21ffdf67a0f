#!/usr/bin/env bats
# OTF2 archives and TAU profiles, whose answers are known on paper.

load ../support/common

# write SCENE [RANKS STEPS]: into job.run, where `is` looks.
write() {
    rm -rf job.run
    "$(build none archives.c -Wl,--no-as-needed -lopen-trace-format2)" "$1" job.run "${@:2}"
}

MS='map_values(if type == "number" then . * 1000 | round else . end)'

# region_is NAME EXPECTED: its visits, and its own, inclusive and critical milliseconds.
region_is() {
    is ".regions[] | select(.name == \"$1\") | [.visits] + ([.exclusive_s, .inclusive_s, .critical_s] | $MS)" "$2"
}

@test "waits, regions and metrics come out right through mappings, offsets and sparse ids" {
    for scene in late offsets; do
        write $scene
        messages_are 10 1000
        is "[.runtime_s, .waits.late_sender_s, .waits.barrier_s, .critical_path_s] | $MS" '[350,200,50,350]'
        is '[.message_matrix[] | [.from, .to]]' '[[0,1]]'
        region_is solve '[20,400,400,300]'
        region_is main '[2,50,700,50]'
        is '.call_paths[0] | [.function, .callers]' '["solve",["main (model.c:10)"]]'
        is '[.metrics[] | [.name, .total]]' '[["cycles",1800000]]'
        is '[.notes, .recording_cost, .files, .findings[0].kind, .findings[0].function]' '[[],null,null,"imbalance","solve"]'
    done
}

@test "clocks that the archive leaves apart are brought together" {
    write skewed
    is "[.runtime_s, .waits.late_sender_s, .waits.barrier_s] | $MS" '[350,200,50]'
    has "$(forerun report job.run)" "aligned anew"
}

@test "an archive can be named by its anchor, predicted, compared and looked at in a window" {
    write late
    forerun predict job.run/traces.otf2 --speedup solve=2 --json | jq -e '.predicted_s * 1000 | round == 200'
    forerun report job.run --window 35ms:105ms --json | jq -e '.messages.count == 2 and (.waits.late_sender_s * 1000 | round) == 40'
    mv job.run 'old [1].run'
    write offsets
    has "$(forerun compare 'old [1].run' job.run)" "B takes as long as A"
    run -1 forerun report job.run --step 2
    has "$output" "leave out --step"
}

@test "what is unsound is counted, and the rest analysed" {
    write flawed
    for flaw in "repeated definitions (1)" "undefined regions (1)" "regions never left (1)" \
        "exits without an entry (1)" "unknown peer (1)" "never complete (1)" "undefined handles (1)" \
        "locations without events (1)" "wrong event counts (1)"; do
        has "$(forerun report job.run)" "$flaw"
    done
    region_is solve '[1,10,10,10]'
    is '[.files[] | [.path, .writes, .bytes_written, .failed]]' '[["/data/out",1,64,1],["(unknown file)",1,40,0]]'
}

@test "the messages of a rank's threads are matched in the order of their times" {
    write threads
    is "[.waits.late_sender_s, .waits.threads_s] | $MS" '[30,20]'
    is '[.wait_causes[] | select(.kind == "late sender").count] | add' 2
    is '[.by_rank[].threads]' '[2,1]'
}

@test "threads that wait in EZTrace's OpenMP traces do no work" {
    for scene in eztrace eztrace-ompt; do
        write $scene
        is "[.runtime_s, .waits.threads_s] | $MS" '[70,50]'
        region_is solve '[6,90,90,70]'
        is "[.regions[] | select(.name == \"Working\").exclusive_s] | $MS | add // 0" 0
    done
}

@test "a kernel is on the critical path, through a wait for it and a non-blocking collective" {
    write device
    is "[.waits.devices_s, .waits.all_to_all_s, .devices.kernel_s] | $MS" '[38,40,37]'
    region_is stir '[1,37,37,37]'
    region_is solve '[1,2,2,2]'
}

@test "a thousand ranks need few descriptors" {
    write ring 1024 10
    ulimit -n 32
    messages_are 10240 81920
}

@test "a file that is cut short, missing or foreign is named, and nothing of it is made up" {
    write ring 2 20000
    mv job.run whole
    for file in traces/1000003.evt traces/1000003.def traces.def traces.otf2; do
        for harm in "truncate -s -3" "truncate -s 30" "cp $ROOT/README.md" rm; do
            rm -rf job.run
            cp -r whole job.run
            $harm job.run/$file
            run forerun report job.run/traces.otf2
            ((status <= 1))
            [ "$harm$file" = "truncate -s -3traces.otf2" ] || has "$output" job.run/$file
            ((status)) || [ $file = traces.otf2 ] || is '[.complete, .messages.count <= 40000, .runtime_s < 0.25]' '[false,true,true]'
        done
    done
    cp -r whole/. job.run
    truncate -s 700000 job.run/traces/0.evt
    is '.messages.count | . > 25000 and . < 40000' true
}

@test "no damage to an archive crashes the report" {
    # A subshell would draw from another seed.
    RANDOM=${FORERUN_SEED:-1}
    # The OTF2 library asks for as much memory as a damaged size says, and takes no for an answer.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:allocator_may_return_null=1
    for scene in late flawed threads device; do
        write $scene
        mv job.run $scene
        mapfile -t files < <(cd $scene && find . -type f | sort)
        for _ in {1..25}; do
            rm -rf job.run
            cp -r $scene job.run
            file=job.run/${files[RANDOM % ${#files[@]}]}
            printf -v byte '\\x%02x' $((RANDOM % 256))
            offset=$((RANDOM % $(stat -c %s "$file")))
            printf %b "$byte" | dd of="$file" bs=1 seek=$offset conv=notrunc status=none
            run forerun report job.run --all
            ((status <= 1))
            [[ $output != *Sanitizer:* && $output != *"runtime error"* ]]
        done
    done
}

# profile FILE SOLVE_US
profile() {
    cat >"$1" <<END
6 templated_functions_MULTI_TIME
# Name Calls Subrs Excl Incl ProfileCalls # <metadata><attribute><name>Command Line</name><value>./heat &lt;in</value></attribute></metadata>
"main() C [{heat.c} {70,1}-{90,1}]" 1 15 1000 $((1000 + 40000)) 0 GROUP="TAU_DEFAULT"
"void solve(int) C [{heat.c} {40,1}-{60,1}]" 10 0 $2 $2 0 GROUP="TAU_USER"
"main() C [{heat.c} {70,1}-{90,1}]  => void solve(int) C [{heat.c} {40,1}-{60,1}]" 10 0 $2 $2 0 GROUP="TAU_CALLPATH"
"MPI_Barrier()  " 5 0 $((40000 - $2)) $((40000 - $2)) 0 GROUP="MPI"
"main() C [{heat.c} {70,1}-{90,1}]  => MPI_Barrier()  " 5 0 $((40000 - $2)) $((40000 - $2)) 0 GROUP="TAU_CALLPATH|MPI"
"[SAMPLE] pow [{libm.so} {0}]" 9 0 9E3 9E3 0 GROUP="TAU_SAMPLE"
0 aggregates
END
}

@test "TAU's profiles count each function once, and claim nothing that needs events" {
    mkdir job.run
    profile job.run/profile.0.0.0 39000
    profile job.run/profile.1.0.0 19000
    cp job.run/profile.1.0.0 job.run/profile.1.0.0.bak
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' job.run/profile.1.0.0
    region_is "void solve(int)" '[20,58,58,null]'
    region_is main '[2,2,82,null]'
    region_is MPI_Barrier '[10,22,22,null]'
    is '[.command, .ranks, .runtime_s, .efficiency.load_balance, .call_paths[0].callers]' '["./heat <in",2,0.041,0.75,["main (heat.c:70)"]]'
    is '[.waits, .messages, .critical_path_s, .efficiency.transfer, .time.waiting_s, .findings]' '[null,null,null,null,null,[]]'
    is .ranks 2 job.run/profile.0.0.0
    mkdir -p several
    cp -r job.run several/MULTI__TIME
    cp -r job.run several/MULTI__PAPI_FP_OPS
    profile several/MULTI__TIME/profile.1.0.0 9000
    has "$(forerun compare job.run several)" "void solve(int)"
    run -1 forerun predict job.run --speedup main=2
    has "$output" "is a profile"
}

@test "OpenMP's barriers, locks and idle workers in TAU's profiles are no computing" {
    mkdir job.run
    for waiting in 'for (barrier enter/exit) [OpenMP location: file:sum.c <10, 20>]' 'critical enter/exit [OpenMP]' \
        'OpenMP_Sync_Region_Barrier_Implicit main [{sum.c} {20, 0}]' 'OpenMP_Mutex_Waiting_Lock ADDR <4011f0>' \
        OpenMP_Thread_Type_ompt_thread_worker '.TAU application'; do
        for thread in 0 1; do
            cat >job.run/profile.0.0.$thread <<END
2 templated_functions_MULTI_TIME
# Name Calls Subrs Excl Incl ProfileCalls
"for (loop body) [OpenMP location: file:sum.c <10, 20>]" 1 0 $((10000 - 8000 * thread)) 0 0 GROUP="OpenMP"
"$waiting" 1 0 $((8000 * thread)) 0 0 GROUP="OpenMP"
END
        done
        is '.efficiency.hybrid.parallel * 100 | round' 60
    done
}

@test "a profile that is cut short, or of another metric, is refused with its line" {
    mkdir job.run
    profile whole 1000
    head -c 420 whole >job.run/profile.0.0.0
    run -1 forerun report job.run
    has "$output" "job.run/profile.0.0.0:5: expected"
    sed 's/MULTI_TIME/MULTI_PAPI_L1_DCM/' whole >job.run/profile.0.0.0
    run -1 forerun report job.run
    has "$output" "TAU_METRICS=TIME"
}

@test "an exported run reads back with its helpers, counts of calls, waits and device work" {
    figures='[.ranks, .messages, (.file_totals | .writes, .bytes_written, .bytes_read | . // 0), .tasks,
        (.waits.threads_s * 100 | round), (.devices.work // [] | map([.name, .count, .bytes, .call]) | sort)]'
    for name in format-2 format-2-threads format-2-devices; do
        forerun export "$ROOT/tests/data/$name.run" --format otf2 -o $name
        is "$figures" "$(forerun report "$ROOT/tests/data/$name.run" --json | jq -c "$figures")" $name
    done
    forerun record -o job.run -- "$(build none streams.cpp)"
    forerun export job.run --format otf2 -o streams
    is "$figures" "$(forerun report job.run --json | jq -c "$figures")" streams
}

@test "a cyclic trace is not replayed, and a skewed one is" {
    write cyclic
    run -1 forerun predict job.run --latency 1us
    has "$output" "the trace is cyclic: on ranks 0-1"
    write skewed
    forerun predict job.run --latency 1us
}
