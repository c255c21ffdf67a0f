#!/usr/bin/env bats
# Long jobs: the budget, and windows.

load ../support/common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    forerun record --budget 200kB -o thin.run -- mpiexec.openmpi -n 2 "$(build openmpi scenes.c)" marathon 60000
    export THIN=$PWD/thin.run
}

@test "within a small budget the profile and the messages stay exact" {
    [ "$(cat "$THIN"/* | wc -c)" -le 200000 ]
    messages_are 120000 480000 "$THIN"
    is '[.regions[] | select(.name == "MPI_Barrier" or .name == "step") | .visits]' '[120000,120000]' "$THIN"
    is '([.regions[] | select(.kind != "region") | .exclusive_s] | add) / .runtime_s * 10 | round' 20 "$THIN"
    # The head must leave room for windows.
    [ "$(cat "$THIN"/*.events | wc -c)" -le 50000 ]
    ls "$THIN"/*.slice*
    is '.traced_s < 0.5 * .runtime_s' true "$THIN"
}

@test "findings from windows are marked" {
    is '[.findings[] | select(.extrapolated | not)]' '[]' "$THIN"
    has "$(forerun report "$THIN")" "the trace has windows that cover"
}

@test "a missing part of a thinned run is noticed" {
    for part in "$THIN"/*.{slice,tail,totals}*; do
        rm -rf job.run
        cp -r "$THIN" job.run
        rm "job.run/${part##*/}"
        is .complete false
    done
}

@test "a run that has parts but fits its budget is whole, and --window looks at a stretch" {
    forerun record --budget 3MB -o job.run -- mpiexec.openmpi -n 2 "$(build openmpi scenes.c)" marathon 20000
    ls job.run/*.part
    messages_are 40000 160000
    is '[.traced_s == .runtime_s, any(.findings[]; .extrapolated)]' '[true,false]'
    middle=$(forerun report job.run --json | jq '.runtime_s / 2')
    for window in ":${middle}s" "$middle:"; do
        forerun report job.run --window "$window" --json
    done >halves
    [ "$(jq -sc '[(map(.messages.count) | add | . >= 40000 and . <= 40002), map(.complete, .messages.unmatched)]' halves)" = '[true,[true,0,true,0]]' ]
    run -1 forerun report job.run --window 1h:2h
    has "$output" "nothing in the window"
    run -2 forerun report job.run --window 5s:1s
    run -125 forerun record --budget 1kB -- true
}
