#!/usr/bin/env bats
# Runs in other tools' formats, read back by otf2-print, jq and Python.
# shellcheck disable=SC2016,SC2154

load ../support/common

DATA=$ROOT/tests/data

# to_otf2 WHOLE [RUN [OPTION]...]: exports to `out`, and lists that in `listing` if it is sound.
to_otf2() {
    forerun export "${2:-job.run}" --format otf2 -o out --force "${@:3}"
    otf2-print -Werror out/traces.otf2 >listing 2>warnings
    otf2-print -Werror -G out/traces.otf2 >definitions 2>>warnings
    run ! grep . warnings
    run ! grep INVALID definitions
    awk -v whole="$1" -f "$ROOT/tests/support/otf2-rules.awk" listing
}

# count_is EXPECTED PATTERN
count_is() {
    local seen
    seen=$(grep -cE "^$2" listing || true)
    [ "$seen" = "$1" ] && return
    echo "$2: $seen, not $1"
    return 1
}

# gives EXPECTED COMMAND...
gives() {
    local seen
    seen=$("${@:2}")
    [ "$seen" = "$1" ] && return
    echo "$seen, not $1"
    return 1
}

# rows FILTER: a jq filter over the rows of out.csv, as Python reads them.
rows() {
    python3 -c 'import csv, json
rows = list(csv.DictReader(open("out.csv", newline="", encoding="utf-8"), strict=True))
assert all(None not in row and None not in row.values() for row in rows)
print(json.dumps(rows))' | jq -c "$1"
}

events() {
    jq -c ".traceEvents | $1" out.json
}

# Sends that have exactly one receive, no earlier than they are; and all other flows.
FLOWS='map(select(.cat == "message")) | group_by(.id) | map(sort_by(.ph) |
    map(.ph) == ["f", "s"] and .[0].ts >= .[1].ts) | [map(select(.)), map(select(not)) | length]'

@test "every mode of communication is exported as the program counts it" {
    for mpi in $MPIS; do
        read -r count bytes < <(record "$mpi" 4 "$(build "$mpi" modes.c)" | jq -r '"\(.[0]) \(.[1])"')
        to_otf2 1
        count_is "$count" 'MPI_I?SEND '
        count_is 4 'MPI_COLLECTIVE_END.*EXSCAN'
        count_is 12 'RMA_(PUT|GET|ATOMIC) '
        grep -q '^MPI_REQUEST_CANCELLED' listing
        grep -q '^NON_BLOCKING_COLLECTIVE_COMPLETE' listing
        grep -q '^REGION.*"MPI_Bcast".*Role: COLL_ONE2ALL, Paradigm: "MPI"' definitions
        # The definitions give each location's number of events.
        gives "$(grep -cE '^[A-Z_]+ +[0-9]' listing)" \
            awk '$1 == "LOCATION" { sub(/.*Events: /, ""); n += $0 } END { print n }' definitions

        forerun export job.run -o out.json --force
        gives "[$count,0]" events "$FLOWS"
        forerun export job.run -o out.csv --force
        gives "[$count,$bytes]" rows 'map(select(.kind == "send").bytes | tonumber) | [length, add]'
        gives "$count" rows 'map(select(.kind == "receive")) | length'

        # Whoever reads the archive finds the collectives as large as they were.
        sizes='map(select(.kind == "collective" and (.name | test("^MPI_I?(all|bcast|reduce|gather|scatter|(ex)?scan)"; "i")))) |
            group_by(.name) | map([.[0].name, (map(.bytes | tonumber? // 0) | max)])'
        recorded=$(rows "$sizes")
        has "$recorded" '["MPI_Scan",4],["MPI_Scatterv",4]'
        forerun export out -o out.csv --force
        rows "$sizes" | jq -e --argjson recorded "$recorded" '($recorded | map(select(.[0] | test("^MPI_I") | not))) - . == []'
    done
}

@test "regions, call sites and samples are where the program had them" {
    record openmpi 2 "$(build openmpi scenes.c)" regions
    to_otf2 1
    count_is 10 'ENTER.*"step"'
    grep -A1 -m1 '^ENTER.*MPI_Barrier' listing | grep 'scenes.c:[0-9]*".*"caller".*"regions"'
    grep -q '^CALLING_CONTEXT_SAMPLE.*crunch' listing
    grep -q '^METRIC.*"CPU use"' listing
    forerun export job.run -o out.csv
    gives '[["1","regions"]]' rows 'map(select(.name == "MPI_Barrier") | [.depth, .caller]) | unique'
    forerun export job.run -o out.folded
    grep -E '^main;regions;MPI_Barrier [0-9]+$' out.folded
    # The stacks add up to the profile.
    for name in crunch MPI_Barrier; do
        us=$(awk -v name=$name '$1 ~ "(^|;)" name "$" { n += $NF } END { print n }' out.folded)
        is ".regions[] | select(.name == \"$name\") | (.exclusive_s * 1e6 - $us | fabs) < 10" true
    done
}

@test "teams, tasks and locks of both OpenMP runtimes nest as Score-P's do" {
    for compiler in gcc clang; do
        $compiler -O2 -g -fopenmp "$ROOT/tests/programs/openmp.c" -o program
        for scene in constructs chain lock; do
            OMP_NUM_THREADS=2 forerun record --force -o job.run -- ./program $scene
            to_otf2 1
            grep -q '^THREAD_FORK  *0 .*Threads: 2' listing
            grep -q '^LOCATION .*"OMP thread 1"' definitions
            [ $scene = constructs ] || count_is 0 'THREAD_FORK.*Threads: 1$'
            tasks=$(forerun report job.run --json | jq '.tasks // 0')
            count_is "$tasks" THREAD_TASK_COMPLETE
        done
        grep -q '^THREAD_ACQUIRE_LOCK.*OpenMP' listing
    done
}

@test "POSIX threads are created, begin, end and are waited for under one number" {
    forerun record -o job.run -- "$(build none pthreads.c)" lock
    to_otf2 1
    numbers=$(awk '$1 == "THREAD_CREATE" { print $NF }' listing)
    [ -n "$numbers" ]
    for record in BEGIN END WAIT; do
        gives "$(sort <<<"$numbers")" sort <(awk -v record=THREAD_$record '$1 == record { print $NF }' listing)
    done
}

@test "a device's work is on a stream of its own, tied to the calls that submitted it" {
    POCL_CACHE_DIR=$BATS_FILE_TMPDIR/pocl forerun record -o job.run -- \
        "$(build none opencl.c -Wl,--no-as-needed -lOpenCL)" commands
    kernels=$(forerun report job.run --json | jq '.regions[] | select(.name == "stir").visits')
    to_otf2 1
    count_is "$kernels" 'ENTER.*"stir"'
    grep -q '^LOCATION .*ACCELERATOR_STREAM' definitions
    grep -q '^REGION.*"stir".*Paradigm: "OpenCL"' definitions
    forerun export job.run -o out.json
    gives '[["f","s"]]' events 'map(select(.cat == "submit")) | group_by(.id) | map(map(.ph) | sort) | unique'
}

@test "MPI-IO and a child's writes become I/O records" {
    for mpi in $MPIS; do
        record "$mpi" 2 "$(build "$mpi" mpi_io.c)"
        to_otf2 1
        grep -E '^IO_HANDLE.*/field".*"MPI-IO"' definitions
        count_is 2 'IO_OPERATION_BEGIN.*WRITE.*COLLECTIVE.*Request: 4000,'
        count_is 1 'IO_OPERATION_COMPLETE.*/note".*Result: 6,'
        forerun export job.run -o out.csv --force
        gives '[32000,16000]' rows '[("write", "read") as $what | map(select(.kind == "mpi-io-" + $what).bytes | tonumber) | add]'
    done
}

@test "names stay text in every format" {
    forerun record -o job.run -- "$(build none names.c)"
    to_otf2 1
    forerun export job.run -o out.csv
    expected='["~=1+1","~+cmd","~-2","~@SUM(A1)","~  =2","a;~=3","~＝4","\\x09=5","a,\"b\"\\","one\\x0d\\x0atwo","<script>\\x1b[2J\\xff","phase 12","grüß"]'
    gives "${expected//\~/\'}" rows 'map(select(.kind == "region").name)'
    gives '[]' rows 'map(.[] | select(test("(^|;) *[-=+@]")))'
    forerun export job.run -o out.json
    gives "${expected//\~/}" events 'map(select(.ph == "B").name)'
    # The functions of a trace are its regions.
    forerun export out -o out.folded
    run ! grep -vE '^[^;]+(;[^;]+)* [0-9]+$' out.folded
    grep -E '^a:=3 ' out.folded
    grep -E '^phase_12 ' out.folded
}

@test "a window, a pause and a thinned run keep only whole messages" {
    record mpich 2 "$(build mpich scenes.c)" pauses
    to_otf2 0
    grep -q '^MEASUREMENT_ON_OFF.*OFF' listing
    for run in "$DATA"/*.run; do
        to_otf2 0 "$run"
        forerun export "$run" -o out.json --force
        gives 0 events "$FLOWS | .[1]"
        forerun export "$run" -o out.folded --force
    done
    end=$(forerun report "$DATA/heat.run" --json | jq '.runtime_s * 1e6 | floor')
    to_otf2 0 "$DATA/heat.run" --window "$((end * 7 / 10))us:$((end * 8 / 10))us"
    gives 0 awk -v end="$end" '/^[A-Z_]+ +[0-9]/ { n += $3 < end * 699 || $3 > end * 801 } END { print n }' listing
    run -1 forerun export "$DATA/heat.run" --window 1h: -o late.csv
    has "$output" "nothing in the window"
    [ ! -e late.csv ]
}

@test "an archive of threads and tasks can be exported again, with samples or without" {
    gcc -O2 -g -fopenmp "$ROOT/tests/programs/openmp.c" -o program
    for scene in off:constructs auto:constructs auto:chain; do
        OMP_NUM_THREADS=2 forerun record --force -o job.run --sample "${scene%:*}" -- ./program "${scene#*:}"
        forerun export job.run --format otf2 -o first --force
        to_otf2 1 first
        count_is "$(otf2-print first/traces.otf2 | grep -c ^THREAD_TASK_CREATE)" THREAD_TASK_CREATE
        count_is "$(otf2-print first/traces.otf2 | grep -c '^ENTER.*[$]omp ')" 'ENTER.*[$]omp '
        # A fork that moved to the end of its call would come after a quick worker's beginning.
        for archive in first out; do
            otf2-print $archive/traces.otf2 |
                awk '$1 == "THREAD_FORK" && $2 == 0 && !seen++ { fork = $3 } $1 == "THREAD_JOIN" && $2 == 0 { join = $3 } END { print join - fork }'
        done >lengths
        [ "$(uniq lengths | wc -l)" = 1 ]
    done
    grep -q ^CALLING_CONTEXT_SAMPLE listing
}

@test "a call that never returned is marked" {
    record openmpi 2 "$(build openmpi scenes.c)" hang >started 3>&- &
    eventually is .deadlock '[0,1]'
    # shellcheck disable=SC2046
    kill -KILL $(awk '$1 == "ready" { print $3 }' started)
    wait $! || true
    eventually collectors_are_gone
    to_otf2 0
    count_is 2 ' +ADDITIONAL.*"unfinished"'
    forerun export job.run -o out.csv
    gives '["MPI_Wait","MPI_Barrier"]' rows 'map(select(.error == "unfinished").name)'
}

@test "only an earlier export is replaced, and only with --force" {
    job=$DATA/format-2.run
    for format in otf2 perfetto folded csv; do
        forerun export "$job" --format $format -o $format
        run -1 forerun export "$job" --format $format -o $format
        has "$output" "$format exists; add --force"
        forerun export "$job" --format $format -o $format --force
    done
    forerun export "$job" --format csv -o otf2/ --force
    forerun export "$job" --format otf2 -o otf2 --force
    mkdir mine empty
    echo keep | tee mine/traces.otf2 otf2/notes thesis.csv
    ln -s csv link
    for path in mine otf2 thesis.csv link .; do
        for format in otf2 csv; do
            run -1 forerun export "$job" --format $format -o $path --force
            has "$output" "is not an earlier export"
        done
    done
    gives keep sort -u mine/traces.otf2 otf2/notes thesis.csv
    forerun export "$job" --format otf2 -o empty
    gives "" find . -name '.forerun*'
    cmp csv <(forerun export "$job" --format CSV -o -)
}

@test "a failed write leaves the earlier export as it was, and no draft" {
    for format in otf2 perfetto csv; do
        forerun export "$DATA/format-2.run" --format $format -o $format
        cp -r $format before
        for blocks in 1 300; do
            run -1 bash -c "ulimit -f $blocks; forerun export $DATA/format-2-thinned.run --format $format -o $format --force"
            [ "$output" = "forerun: cannot write $format: File too large; make room, choose another -o, or export less with --window" ]
        done
        diff -r before $format
        rm -r before
    done
    # The OTF2 library gathers 4 MiB before it writes, and fails in another way then.
    record openmpi 1 "$(build openmpi scenes.c)" ring 200000
    run -1 bash -c "ulimit -f 5000; forerun export job.run --format otf2 -o large"
    has "$output" "cannot write large: File too large"
    gives "" find . -name '.forerun*'
    run -1 bash -c "forerun export $DATA/heat.run --format csv -o - >/dev/full"
    has "$output" "No space left on device"
    run -1 forerun export "$DATA/heat.run" -o absent/out.csv
    has "$output" "cannot write absent/out.csv: No such file"
    run -2 forerun export "$DATA/heat.run" -o out
    run -2 forerun export "$DATA/heat.run" --format xml -o out
    run -1 forerun export "$DATA/heat.run" --format otf2 -o -
}

@test "progress shows on a terminal alone" {
    run -0 --separate-stderr forerun export "$DATA/heat.run" -o out.csv
    [ -z "$stderr" ]
    script -qec "forerun export $DATA/heat.run -o out.json" screen </dev/null
    grep -E 'Reading: [0-9]+%' screen
}
