#!/usr/bin/env bats
# forerun-stencil, forerun-cholesky, forerun-uts and the study.

load ../support/common

# solo NAME WORD...: the program in one process, as JSON.
solo() {
    "forerun-$1" --transport none --workers 3 --json "${@:2}"
}

# on RANKS NAME WORD...: MPI keeps what it allocates, so leaks are looked for in `solo`.
on() {
    ASAN_OPTIONS=detect_leaks=0 mpiexec.openmpi --bind-to none -n "$1" "forerun-$2" --workers 1 --json "${@:3}"
}

holds() {
    jq -e "$1" <<<"$output"
}

# The eigenvalues of the Laplacian of a cube are known.
laplacian_log_determinant() {
    awk -v n="$1" 'BEGIN { for (i = 1; i <= n; i++) e[i] = 2 - 2 * cos(i * atan2(0, -1) / (n + 1))
        for (i in e) for (j in e) for (k in e) sum += log(e[i] + e[j] + e[k]); printf "%.12f", sum }'
}

@test "the stencil equals its serial run, whatever the model, blocks, teams and ranks" {
    run -0 solo stencil --size 1 --steps 1
    holds '.tasks == 1'
    run -0 solo stencil --size 13 --steps 5 --grain 13
    [[ $output =~ \"checksum\":\ [0-9.]{16} ]]
    same="(.checksum / $(jq .checksum <<<"$output") - 1 | fabs) < 1e-13 and .equals_serial_run"
    for model in bulk static dynamic; do
        run -0 solo stencil --size 13 --steps 5 --grain 3 --team 2 --model $model --noise 1kHz:20us
        holds "$same and .tasks == 625 and (([.time[]] | add) - .worker_s | fabs) < 1e-6"
        run -0 on 3 stencil --size 13 --steps 5 --grain 3 --model $model
        holds "$same and .tasks == 625"
    done
}

@test "the stencil runs on a device that holds a part of the grid" {
    export ASAN_OPTIONS=detect_leaks=0
    run -0 solo stencil --size 24 --steps 3 --grain 8 --device opencl --placement device --device-memory 50kB
    holds '.equals_serial_run and .device_tasks == 81 and .evictions > 0'
    run -0 forerun-stencil --transport none --size 8 --steps 1 --device opencl --placement device --device-memory 1kB
    [[ $output =~ device\ tasks\ +0 ]]
}

@test "Cholesky finds the determinant of a Laplacian under each model and ordering" {
    right="(.log_determinant / $(laplacian_log_determinant 12) - 1 | fabs) < 1e-12 and .residual < 1e-14"
    while read -r model ordering; do
        run -0 solo cholesky --laplacian 12 --model "$model" --ordering "$ordering" --grain 1e4 --team-above 1e5
        holds "$right"
        run -0 on 3 cholesky --laplacian 12 --model "$model" --ordering "$ordering" --grain 1e4 </dev/null
        holds "$right"
    done <<<$'bulk amd\nstatic natural\ndynamic metis'
}

@test "Cholesky solves random matrices, sparse and dense, also in several parts" {
    for seed in 1 2 3 4 5 6; do
        awk -v seed=$((seed + ${FORERUN_SEED:-0})) -v n=$((seed * 70)) -v fill="0.$((seed % 3 ? 0 : 5))0$seed" 'BEGIN {
            srand(seed)
            for (i = 1; i <= n; i++) for (j = 1; j < i; j++) if (rand() < fill) {
                v = rand() - 0.5; line[++count] = i " " j " " v; d[i] += v * v + 0.5; d[j] += v * v + 0.5 }
            print "%%MatrixMarket matrix coordinate real symmetric"; print n, n, count + n
            for (k = 1; k <= count; k++) print line[k]
            for (i = 1; i <= n; i++) print i, i, d[i] + 1 }' >m.mtx
        run -0 solo cholesky m.mtx --ordering natural --grain 1e18 --team 1
        plain=$(jq .log_determinant <<<"$output")
        run -0 solo cholesky m.mtx --grain 1 --team-above 1e4
        holds "(.log_determinant / $plain - 1 | fabs) < 1e-12 and .residual < 1e-14"
    done
}

@test "Cholesky takes a supernode with more children than a task has accesses" {
    awk -v n=3000 'BEGIN { print "%%MatrixMarket matrix coordinate real symmetric"; print n, n, 2 * n - 1
        for (i = 1; i < n; i++) { print i, i, 1; print n, i, 1 }; print n, n, n + 1 }' >arrow.mtx
    run -0 on 2 cholesky arrow.mtx --grain 1 --ordering natural
    holds '((.log_determinant | exp) - 2 | fabs) < 1e-9 and .tasks > 100'
}

@test "a problem that cannot fit is refused before it is built" {
    run -1 solo cholesky --laplacian 400
    has "$output" "lower --laplacian"
    run -1 solo stencil --size 200 --grain 1
    has "$output" "needs 66.6 GB on a rank, in 8,000,000 blocks"
}

@test "a matrix reads alike however it was saved" {
    while read -r text; do
        printf '%b' "${text//@/%%MatrixMarket matrix}" >m.mtx
        run -0 solo cholesky m.mtx
        holds '(.log_determinant | exp) - 9 | fabs < 1e-12'
    done <<'END'
@ coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 2.5\n
\xef\xbb\xbf@ COORDINATE Real Symmetric\r\n% note\r\n\r\n2\t2\t3\r\n1\t1\t4\r\n\r\n1\t2\t1\r\n2\t2\t0.25D1
My matrix\n@ coordinate real general\n2,2,4\n1,1,4\n2,1,1\n1,2,1\n2,2,2.5\n,,\n
@ coordinate real symmetric\n2;2;4\n1;1;4\n2;1;1\n1;2;1\n2;2;2,5\n
@ coordinate real symmetric\n2, 2, 4\n1, 1, 3\n1, 1, 1\n2, 1, 1\n2, 2, 2.5\n
@ array real symmetric\n2 2\n4\n1\n2.5\n
@ array real general\n2 2\n4\n1\n1\n2,5\n
END
}

@test "a bad matrix is refused with its place, on all ranks" {
    while IFS='|' read -r text fault; do
        printf '%b' "${text//@/%%MatrixMarket matrix coordinate}" >m.mtx
        run -1 solo cholesky m.mtx
        has "$output" "$fault"
    done <<'END'
1 1 1\n1 1 1\n|m.mtx is no Matrix Market file
@ pattern symmetric\n1 1 1\n1 1\n|m.mtx:1: this is a pattern
@ complex symmetric\n|m.mtx:1: the values must be real
@ real general\n2 3 4\n|m.mtx:2: the matrix is not square
@ real general\n9 9 99999999999\n|m.mtx:2: no file of at most 256 MB
@ real general\n2000000000 2000000000 1\n1 1 1\n|fewer entries than rows
@ real general\n2 2 2\n1 1 1\n|m.mtx ends after 1 of 2 entries
@ real general\n1 1 1\n1 1 1\n1 1 1\n|m.mtx:4: there are more entries
@ real general\n1 1 1\n0 1 1\n|m.mtx:3: this entry lies outside
@ real general\n1 1 1\n1 1 nan\n|m.mtx:3: expected a row, a column and a finite value
@ real general\n2 2 3\n1 1 4\n2 1 1\n2 2 4\n|entry 2 1 is 1, and entry 1 2 is 0
@ real symmetric\n3 3 4\n1 1 1\n2 1 2\n2 2 1\n3 3 1\n|m.mtx: the matrix is not positive definite
END
    run -1 --separate-stderr on 3 cholesky m.mtx --grain 1
    # shellcheck disable=SC2154 # bats sets it
    [ "$(grep -c 'not positive definite' <<<"$stderr")" = 1 ]
    [ -z "$output" ]
}

@test "the tree search counts each kind of tree alike under each model" {
    run -0 solo uts -t 3 -b 3 -d 7
    holds '[.nodes, .depth, .leaves] == [3280, 7, 2187]'
    run -0 on 2 uts -t 0 -b 2000 -q 0.124875 -m 8 -r 42
    holds '[.nodes, .depth, .leaves] == [4112897, 1572, 3599034]'
    for tree in "-t 0 -b 0" "-t 0 -b 300 -q 0.24 -r 3" "-a 1 -d 9 -r 5" "-a 2 -d 6 -r 502" "-t 2 -d 9 -b 6 -r 1"; do
        read -ra words <<<"$tree"
        counts=$(solo uts "${words[@]}" --workers 1 --grain 1e9 | jq -c '[.nodes, .depth, .leaves]')
        for model in bulk static dynamic; do
            run -0 solo uts "${words[@]}" --model $model --grain 7
            holds "[.nodes, .depth, .leaves] == $counts"
        done
    done
    for model in bulk static; do
        run -0 on 3 uts "${words[@]}" --model $model --grain 7
        holds "[.nodes, .depth, .leaves] == $counts"
    done
}

@test "a wrong option is a usage error" {
    for words in "uts -t 4" "uts -q" "uts extra" "stencil --size 1.5" "stencil --model quick" "cholesky --what" \
        "cholesky --ordering best" "cholesky m.mtx --laplacian 3" "stencil --placement device" \
        "uts --gran 2" "uts --gran=2" "stencil --no-ch"; do
        read -ra list <<<"$words"
        run -2 "forerun-${list[0]}" --transport none "${list[@]:1}"
    done
    run -0 forerun-uts --help
    has "$output" "--noise RATE:TIME"
    run -2 forerun study --grains heat=1
    run -2 forerun study --durations 5
}

@test "the programs have manual pages, and options and their values complete" {
    for program in stencil cholesky uts; do
        run --separate-stderr -0 man --warnings -l "$BUILD/man1/forerun-$program.1"
        [[ $output =~ --noise\ RATE:TIME[[:space:]]+Interrupt ]]
        [ -z "$stderr" ]
    done
    # shellcheck source=/dev/null
    source "$ROOT/packaging/forerun.bash"
    while IFS='|' read -r line expected; do
        read -ra COMP_WORDS <<<"$line"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _forerun "${COMP_WORDS[0]}"
        [ "${COMPREPLY[*]}" = "$expected" ]
    done <<END
forerun pr|predict probe
forerun help q|queue
forerun record --o|--output
forerun synth w|wavefront
forerun queue --policy f|fcfs
forerun-uts --sh|--shape --shift
forerun-uts --policy f|fifo
END
}

@test "the study runs each model, grain, noise and team" {
    small=(--programs "stencil,uts" --arguments "stencil=--size 8 --steps 2" --arguments "uts=-d 4" --workers 2
        --grains "stencil=4,8" --grains uts=8 --rates "100Hz,1kHz" --durations 1ms)
    run -0 forerun study "${small[@]}" --repeat 2 --models bulk,dynamic --json
    holds '(.noise | length) == 12 and [.teams[] | [.tasks, .team]] == [[16, 1], [16, 2], [2, 1], [2, 2]]'
    holds '.noise | all((.runs_s | length) == 2 and .time_s.low == (.runs_s | min))'
    holds '.noise[1].slowdown.median - .noise[1].time_s.median / .noise[0].time_s.median | fabs < 1e-6'
    run -0 forerun study "${small[@]}" --repeat 1 --models static
    has "$output" "1.00 ms at 100 Hz 1.11"
    run -1 forerun study "${small[@]}" --policy none
    has "$output" "try it by hand"
    run -1 forerun study "${small[@]}" --grains cholesky=5
    has "$output" "names cholesky; add it to --programs"
    run -1 forerun study "${small[@]}" --arguments "uts=-d 4 --model=bulk"
    has "$output" "give --models or --grains"
    run -1 forerun study "${small[@]}" --durations 20ms
    has "$output" "lower --rates or --durations"
}

@test "the study warms each program up, and takes its settings in a new order each time" {
    # Stands in for the programs: a run that follows another program's takes longer.
    cat >launch <<'EOF'
seconds=1
[ "$(tail -1 log | cut -d' ' -f1)" = "$1" ] || seconds=2
echo "$@" | sed 's/ --seed.*//' >>log
echo "{\"seconds\": $seconds, \"tasks\": 1, \"ranks\": 1, \"workers\": 1}"
EOF
    touch log
    run -0 forerun study --launcher "sh launch" --programs stencil,uts --repeat 2 --json
    holds '[.noise[], .teams[] | .runs_s] | unique == [[1, 1]]'
    each=$((($(wc -l <log) - 1) / 2))
    tail -n +2 log | head -n "$each" >first
    tail -n "$each" log >second
    run ! cmp -s first second
    [ "$(sort -u first)" = "$(sort -u second)" ]
}
