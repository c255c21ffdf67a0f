# shellcheck shell=bash
# shellcheck disable=SC2016 # jq has variables too
# What every interpreter is tested for. Each function takes the interpreter.

SCENES=$ROOT/tests/programs/python/scenes.py

# line_of MARK [FILE]
line_of() {
    grep -nE "# $1( |$)" "${2:-$SCENES}" | cut -d: -f1
}

play() {
    forerun record --force -o job.run -- "$1" "${FILE:-$SCENES}" "${@:2}" >out
}

# took FUNCTION SECONDS: with all that it calls, within a fifth.
took() {
    timing is "[.regions[] | select(.name | endswith(\"$1\")) | .inclusive_s] | add / $2 | . > 0.8 and . < 1.2" true
}

has_functions_and_lines() {
    play "$1" shares
    is '[.complete, .lost_samples, .notes]' '[true,0,[]]'
    took __init__ 0.6
    took scenes.größe 0.3
    is '.lines[0] | [.function, .line]' "[\"scenes.spin\",$(line_of spin)]"
    is '.call_paths[0].callers | map(capture(":(?<n>[0-9]+)").n | tonumber) | [first, length, last]' \
        "[$(line_of init),3,$(line_of main)]"
    is '[.sites[] | select(.function == "scenes.shares" and (.call | startswith("open"))) | .line]' "[$(line_of open)]"
    timing is '.findings[0] | [.kind, .function]' '["python-loop","scenes.spin"]'
}

follows_threads_and_processes() {
    play "$1" threads
    took scenes.spin 1
    local has_lock
    has_lock=$("$1" -c 'import sys; print(str(getattr(sys, "_is_gil_enabled", lambda: True)()).lower())')
    timing is 'any(.findings[]; .kind == "python-lock" and .function == "scenes.spin")' "$has_lock"
    play "$1" processes
    took scenes.spin 0.6
}

survives_churn() {
    play "$1" signals
    play "$1" churn
    [ "$(cat out)" = "done" ]
    is '.call_paths | map(select(.function == "scenes.spin"))[0].callers[-1] | startswith("scenes.<module>")' true
    is '[.regions[].name | capture("^made(?<a>[0-9]+).f(?<b>[0-9]+)$")] | length > 3 and all(.a == .b)' true
}
