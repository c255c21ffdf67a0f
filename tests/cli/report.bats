#!/usr/bin/env bats
# `report`, `predict`, `doctor` and `demo`. The stored sample of each format must open for ever.
# shellcheck disable=SC2016

load ../support/common

SAMPLE=$ROOT/tests/data/heat.run

@test "each stored sample gives the figures that it always gave" {
    for sample in "$ROOT"/tests/data/*.run; do
        forerun report "$sample" --json >report.json
        run -0 jq -c --slurpfile old "${sample%.run}.json" \
            '. as $new | $old[0] | [paths(type != "object" and type != "array") as $path
             | select(getpath($path) != ($new | getpath($path))) | $path]' report.json
        [ "$output" = "[]" ]
    done
}

@test "every section prints, and reading writes nothing" {
    cp -r "$SAMPLE" job.run
    before=$(ls -lR --full-time job.run)
    run -0 forerun report job.run --all --top 3
    for heading in "parallel efficiency" Functions: "Source lines:" "Call sites:" Ranks Messages: Waiting: Files "Critical path:" Efficiencies; do
        has "$output" "$heading"
    done
    [ "$(ls -lR --full-time job.run)" = "$before" ]
}

@test "predict replays the recording, and prices a speed-up" {
    [ "$(forerun predict "$SAMPLE" --json | jq '.recorded_s == .baseline_s and .baseline_s == .predicted_s')" = true ]
    [ "$(forerun predict "$SAMPLE" --speedup spectrum=2 --json |
        jq '(.baseline_s - .predicted_s) / .speedups[0].affected_s * 10 | round')" = 5 ]
    run -1 forerun predict "$SAMPLE" --speedup spectr=2
    has "$output" "it has spectrum,"
    for bad in spectrum spectrum=0 spectrum=fast =2 spectrum=nan; do
        run -2 forerun predict "$SAMPLE" --speedup "$bad"
    done
}

@test "what is no run is refused by name" {
    mkdir empty
    touch file
    for path in empty file absent; do
        run -1 forerun report "$path"
        has "$output" "$path"
        has "$output" "name the directory that"
    done
}

@test "a truncated or corrupted run is read as far as it is sound, and marked" {
    cp -r "$SAMPLE" job.run
    file=$(echo job.run/*.events)
    truncate -s -1 "$file"
    is .complete false
    printf xxxx | dd of="$file" bs=1 seek=9000 conv=notrunc status=none
    has "$(forerun report job.run)" "$file is damaged at byte"
}

@test "usage errors exit with 2, and help with 0" {
    run -2 forerun
    run -2 forerun reprot
    run -2 forerun report
    run -2 forerun report "$SAMPLE" --profile colour
    run -2 forerun report "$SAMPLE" --top 0
    run -2 forerun report "$SAMPLE" --fast
    has "$output" "no option --fast"
    run -2 forerun report "$SAMPLE" --json=1
    has "$output" "--json takes no value"
    run -2 forerun report "$SAMPLE" --w
    has "$output" "has no option --w, but it has --waits and --window"
    for words in "--ranks 4" "--ranks=4" "--ranks"; do
        # shellcheck disable=SC2086
        run -2 forerun predict x.run $words
        has "$output" "has no option --ranks, but it has --ranks-per-node"
    done
    run -2 forerun report x.run --js
    has "$output" "has no option --js, but it has --json"
    run -2 forerun report x.run --top
    has "$output" "--top needs a value"
    run -2 forerun report "$SAMPLE" --no-source
    has "$output" "--no-source needs --html"
    for command in record report compare predict doctor demo; do
        run -0 forerun $command --help
        has "$output" "Usage: forerun $command"
    done
}

@test "a full standard output is an error" {
    run -1 sh -c "forerun report '$SAMPLE' >/dev/full"
}

@test "doctor finds that it can record here" {
    [ "$(forerun doctor --json | jq -c '[.schema, .can_record]')" = '[1,true]' ]
}

@test "the demo finds the example's two faults" {
    forerun demo --json >report.json
    jq -e .complete report.json
    timing jq -e '[.findings[] | [.kind, .function]] | contains([["serial", "spectrum"], ["imbalance", "burn"]])' report.json
}
