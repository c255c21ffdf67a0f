#!/usr/bin/env bats
# `forerun queue`, on logs whose schedules are known.

load ../support/common

# burst COUNT NODES: jobs of 100 s that all come at once.
burst() {
    for ((job = 1; job <= $1; job++)); do
        echo "$job 0 5 100 $2 -1 -1 $2 200 -1 1 $((job % 2)) -1 7 -1 -1 -1 -1"
    done
}

# gives FILTER EXPECTED ARGUMENT...
gives() {
    local seen
    seen=$(set -o pipefail && forerun queue "${@:3}" --json | jq -c "$1")
    [ "$seen" = "$2" ] || { echo "$1 is $seen, not $2" && return 1; }
}

@test "a machine with a topology compares its placements" {
    burst 40 1024 >burst.swf
    gives '[.scenarios[] | [.placement, .mean_response_s]]' \
        '[["strict",150],["relaxed",105],["wait-then-relax",150]]' burst.swf --machine intrepid
    gives '[.schema, .jobs, .dropped, .mean_wait_s, .mean_bounded_slowdown, .utilisation]' \
        '[1,40,0,50,1.5,0.5]' burst.swf --machine intrepid
    run -0 forerun queue burst.swf --machine intrepid
    has "$output" "Results come 30% sooner under relaxed placement than under strict"
    has "$output" "breaks even at a slowdown of 50%"
    has "$output" "strict 569 (25%) 0 (0%) 569 (25%)"
    has "$output" "That is an assumption"
    has "$output" "in the log, 40 jobs waited 5 s on average"
}

@test "options choose the scenarios, and the built-in machine is a file like any other" {
    burst 10 16384 >cores.swf
    forerun queue --print-machine >own.conf
    local machine=(cores.swf --machine own.conf --cores-per-node 4)
    gives '[.scenarios[].mean_response_s]' '[120,150]' "${machine[@]}" --placement relaxed,strict --slowdown 20%
    gives .mean_response_s 100 "${machine[@]}" --placement insensitive --insensitive 7
    gives .mean_response_s 105 "${machine[@]}" --placement wait-then-relax --relax-after 0
    gives '.scenarios | length' 4 "${machine[@]}" --insensitive 50%
    for policy in fcfs EASY conservative wfp; do
        gives .mean_wait_s 450 cores.swf --nodes 20000 --policy "$policy"
    done
}

@test "a topology's Include lines are followed, and errors name the file that has them" {
    burst 4 8 >log.swf
    mkdir -p etc/racks
    printf 'include racks/all.conf # leaves\nSwitchName=top Switches=s[0-1]\n' >etc/topology.conf
    printf 'SwitchName=s0 Nodes=n[1-4]\r\nInclude "last one"' >etc/racks/all.conf
    printf '\nSwitchName=s1 Nodes=n[5-8]' >"etc/racks/last one"
    gives '[.machine.nodes, .jobs]' '[8,4]' log.swf --machine etc/topology.conf
    echo 'SwitchName=s1 Nodes=n9' >>etc/topology.conf
    run -1 forerun queue log.swf --machine etc/topology.conf
    has "$output" "etc/topology.conf:3: etc/racks/last one:2 has a switch \`s1\` already"
    echo 'Include all.conf' >"etc/racks/last one"
    run -1 forerun queue log.swf --machine etc/topology.conf
    has "$output" "check that none includes itself"
    rm "etc/racks/last one"
    run -1 forerun queue log.swf --machine etc/topology.conf
    has "$output" "etc/racks/all.conf:2: Include names \`etc/racks/last one\`, which is no file"
}

@test "a log reads alike when gzipped, piped, or saved on Windows" {
    printf '%s\n' 'JobID|JobName|Submit|Start|Elapsed|NNodes|Timelimit' \
        '8|é|2025-03-01T10:00:10|2025-03-01T10:01:00|00:01:00|3|10:00' \
        '7|a|b|2025-03-01T10:00:00|2025-03-01T10:00:00|00:01:00|2|10:00' >plain.txt
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' plain.txt; } | gzip >windows.gz
    iconv -f UTF-8 -t UTF-16 plain.txt >wide.txt
    for log in plain.txt windows.gz; do
        gives '[.jobs, .mean_wait_s, .scenarios[0].applications[].name]' '[2,25,"é","a|b"]' "$log" --nodes 4
    done
    run -1 forerun queue wide.txt --nodes 4
    has "$output" "wide.txt:1: this is not text in UTF-8; name its encoding, as in --encoding"
    gives '.scenarios[0].applications[0].name' '"é"' wide.txt --nodes 4 --encoding UTF-16
    run -2 forerun queue wide.txt --nodes 4 --encoding klingon
    tail -n +2 plain.txt | gives .mean_wait_s 25 - --nodes 4 --columns "$(head -1 plain.txt | tr '|' ,)"
    head -c 60 windows.gz >short.gz
    run -1 forerun queue short.gz --nodes 4
    has "$output" "short.gz is cut short"
}

@test "dropped jobs are counted by reason, and unreadable lines are named" {
    { burst 3 4 && burst 1 9 && echo "5 0 soon"; } >jobs.swf
    run -0 --separate-stderr forerun queue jobs.swf --nodes 8
    has "$output" "Dropped 2 jobs: 1 unreadable, 1 larger than the machine."
    # shellcheck disable=SC2154 # bats sets it
    has "$stderr" "jobs.swf:5: dropped: it has 3 of 18 fields"
    gives '[.dropped_by_reason.too_large, .unreadable[].line]' '[1,5]' jobs.swf --nodes 8
    run -1 forerun queue jobs.swf --nodes 2
    has "$output" "--cores-per-node"
}

@test "limits that seem to be minutes get a note with the remedy" {
    printf 'id_job,time_submit,time_start,time_end,timelimit,nodes_alloc\n1,10,10,3610,120,2\n' >db.csv
    gives '.notes | any(test("request=HEADING:min"))' true db.csv --nodes 2
    gives '[.mean_response_s, .notes]' '[3600,[]]' db.csv --nodes 2 --columns request=timelimit:min
}

@test "predictions on a torus and on a mesh give the slowdown" {
    forerun synth alltoall --ranks 64 --steps 2 --bytes 4kB --work 1ms -o app.run
    for network in torus mesh; do
        forerun predict app.run --machine bgp --topology "$network:4x4x4" --json >"$network.json"
    done
    burst 40 1024 >burst.swf
    forerun queue burst.swf --machine intrepid --placement relaxed --slowdown torus.json --slowdown mesh.json --json >queue.json
    jq -es '(100 * .[1].predicted_s / .[0].predicted_s) as $run
        | $run > 101 and (.[2].mean_response_s - $run | fabs) < 0.001' torus.json mesh.json queue.json
    run -1 forerun queue burst.swf --machine intrepid --slowdown torus.json
    has "$output" "--topology mesh:4x4x4"
    printf 'application,slowdown\n7,10%%\nlmp,3%%\n' >table.csv
    gives .mean_response_s 110 burst.swf --machine intrepid --placement relaxed --slowdown table.csv
}

@test "what was assumed about the inputs is in the text, the JSON and the page" {
    printf 'submit;run;nodes;application\n0;1K;1024;app\n' >jobs.csv
    printf 'application;slowdown %%\napp;1,500\nlmp;2,500\n' >table.csv
    local words=(queue jobs.csv --machine intrepid --slowdown table.csv)
    for form in "$(forerun "${words[@]}" --html page.html 2>/dev/null)" "$(<page.html)" \
        "$(forerun "${words[@]}" --json | jq -r '.notes[]')"; do
        has "$form" "jobs.csv:2: \`1K\` is read as a multiple of 1,024"
        has "$form" "table.csv:2: \`1,500\` is read as having three decimals"
        has "$form" "table.csv:3: no job's application is \`lmp\`"
    done
}

@test "the schedule exports as CSV, names stay text, and nothing is overwritten" {
    printf 'SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[5-8]\nSwitchName=c Switches=a,b\n' >topology.conf
    printf 'id,user,submit,run,nodes\n1,=1+1,0,10,3\n2,"x,\ay",0,10,3\n3,</script>,1,10,2\n' >jobs.csv
    local words=(queue jobs.csv --machine topology.conf --placement 'strict,relaxed' --schedule out.csv --html out.html)
    run -0 forerun "${words[@]}"
    [[ $output != *$'\a'* ]]
    diff out.csv - <<'END'
placement,job,user,application,nodes,held_nodes,request_s,submit_s,start_s,end_s,wait_s,real_wait_s,relaxed,place
strict,1,'=1+1,,3,3,10,0,0,10,0,,no,a:3
strict,2,"x,\x07y",,3,3,10,0,0,10,0,,no,b:3
strict,3,</script>,,2,2,10,1,10,20,9,,no,a:2
relaxed,1,'=1+1,,3,3,10,0,0,10,0,,no,a:3
relaxed,2,"x,\x07y",,3,3,10,0,0,10,0,,no,b:3
relaxed,3,</script>,,2,2,10,1,1,11.500,0,,yes,"a:1 b:1"
END
    rm out.html
    run -1 forerun "${words[@]}"
    has "$output" --force
    forerun "${words[@]}" --force
}

@test "idle options are named, and not even --force replaces an input" {
    burst 2 512 >log.swf
    run -0 forerun queue log.swf --machine intrepid --placement strict --slowdown 9% --relax-after 2h
    has "$output" "--slowdown has no effect without a --placement that relaxes"
    has "$output" "--relax-after has no effect without --placement wait-then-relax"
    forerun queue log.swf --machine intrepid --slowdown 9% --relax-after 2h 2>errors >/dev/null
    [ ! -s errors ]
    run -2 forerun queue log.swf --nodes 512 --schedule ./log.swf --force
    has "$output" "./log.swf is one of the inputs"
    burst 2 512 | cmp - log.swf
}

@test "wrong options are usage errors that name the remedy" {
    burst 1 1 >jobs.swf
    run -2 forerun queue jobs.swf
    has "$output" "either --nodes N or --machine"
    for option in "--policy sjf" "--placement near" "--slowdown 0.05" "--slowdown 5000%" "--relax-after 30" \
        "--insensitive 200%" "--wfp-exponent 0" "--nodes 4"; do
        read -ra words <<<"$option"
        run -2 forerun queue jobs.swf --machine intrepid "${words[@]}"
        has "$output" "${words[0]}"
    done
    run -0 forerun queue jobs.swf --nodes 4 --slowdown 5%
    has "$output" "--slowdown has no effect without a topology"
}
