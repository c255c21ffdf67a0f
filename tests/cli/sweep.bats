#!/usr/bin/env bats
# `sweep`, on real programs, and its runs as the input of `fit`.
# shellcheck disable=SC2016

load ../support/common

# states ARGUMENT...: the first letter of each run's state.
states() {
    forerun sweep --json "$@" | jq -j '.runs[].state[:1]'
}

@test "the grid is run once for each repetition, and a second sweep only adds to it" {
    note=(-- sh -c 'echo "$1 $2" >>calls; echo printed' sh '{a}' 'x{b}')
    run -0 forerun sweep -o runs --param a=1,2 --param b=5 --repeat 2 "${note[@]}"
    has "$output" "4/4 a=2 b=5, repetition 2:"
    has "$output" "Next: forerun fit runs"
    [ "$(tr '\n' , <calls)" = "1 x5,2 x5,1 x5,2 x5," ]
    grep -q printed runs/a=2,b=5,1.log
    is '.parameters' '{"a":"2","b":"5"}' runs/a=2,b=5,1.run
    [ "$(states -o runs/ --param b=5 --param a=1,2,3 --repeat 2 --dry-run "${note[@]}")" = kkpkkp ]
    [ "$(states -o runs/ --param b=5 --param a=1,2,3 --repeat 2 "${note[@]}")" = kkrkkr ]
    [ "$(wc -l <calls)" = 6 ]
    run -1 forerun sweep -o runs --param a=1 --param b=5 -- echo '{a}' '{b}'
    has "$output" "runs has runs of another command"
}

@test "values reach the program as they are" {
    values=('$(touch x); *' '../a b' '{v}' 'c,d' '%j' "$(printf 'z%.0s' {1..300})" $'\e[1m')
    list=$(IFS=, && echo "${values[*]//,/\\,}")
    run -0 forerun sweep -o '50%j/deep' --param "v=$list" -- \
        sh -c 'v=0; printf "%s\n" "$1" >>seen; test ${v} = 0' sh '{v}'
    [[ $output != *$'\e'* ]]
    [ "$(cat seen)" = "$(printf '%s\n' "${values[@]}")" ]
    [ "$(find '50%j/deep' -maxdepth 1 -name '*.run' | wc -l)" = 7 ]
    [ ! -e x ]
}

@test "a parameter of words gets a fit of its own" {
    run -0 forerun sweep -o runs --param mode=a,b --param n=1,2 -- env 'M={mode}' 'N={n}' sleep 0
    has "$output" "Next: forerun fit runs/mode=a,n=*,*.run"
    run -1 forerun fit runs
    has "$output" "a formula needs numbers"
}

@test "a point that fails stops no other, and is tried again" {
    job=(-o runs --param 'n=1,2,3' -- sh -c 'sleep 0
        test $1 != 2 -o -e mended || { echo too big; exit 7; }' sh '{n}')
    run -1 forerun sweep "${job[@]}"
    has "$output" "n=2: failed with status 7; see runs/n=2,1.log too big"
    has "$output" "2 of 3 runs recorded; 1 failed"
    [ -d runs/n=2,1.failed ]
    touch mended
    [ "$(states "${job[@]}")" = krk ]
    [ ! -e runs/n=2,1.failed ]
}

@test "an interrupted run is redone, even if its program exits with 0" {
    job=(-o runs --param 'n=1,2,3' -- sh -c 'trap "exit 0" TERM; sleep 0
        while [ $1 = 2 -a ! -e go ]; do touch waiting; sleep 0.05; done' sh '{n}')
    for signal in TERM KILL; do
        forerun sweep "${job[@]}" >out 3>&- &
        sweep=$!
        eventually test -e waiting
        run -1 forerun sweep "${job[@]}"
        has "$output" "another sweep is recording"
        kill "-$signal" "$sweep"
        wait "$sweep" || status=$?
        [ "$status" = $((128 + $(kill -l "$signal"))) ]
        [ "$signal" = KILL ] || has "$(cat out)" "give the same command again to resume"
        eventually flock -n runs/sweep true
        rm waiting
    done
    touch go
    [ "$(states "${job[@]}")" = krr ]
}

@test "a sweep over ranks gives fit one parameter, and the messages of each run" {
    run -0 timeout 100 forerun sweep -o runs --param p=2,3,4 -- \
        mpiexec.mpich -n '{p}' "$(build mpich scenes.c)" ring 10
    forerun fit runs --at p=4 --json >fit.json
    [ "$(jq -c '[.models[].predictions[].at | keys] | unique' fit.json)" = '[["p"]]' ]
    is '.messages.count' \
        "$(jq '.models[] | select(.metric == "messages").predictions[0].value | round' fit.json)" \
        runs/p=4,1.run
    mkdir archives
    for p in 2 3 4; do
        forerun export "runs/p=$p,1.run" --format otf2 -o "archives/$p"
    done
    messages='.models[] | select(.metric == "messages").formula'
    [ "$(forerun fit archives --json | jq "$messages")" = "$(jq "$messages" fit.json)" ]
}

@test "mistakes are refused before anything runs" {
    for mistake in 'n' 'n=' 'n=1,,2' 'n=1,1' '1n=1' 'm=1'; do
        run -2 forerun sweep -o runs --param "$mistake" -- echo '{n}'
    done
    run -2 forerun sweep --param n=1 -- echo '{n}'
    run -2 forerun sweep -o runs --param n=1,2 --repeat 60000 -- echo '{n}'
    run -1 forerun sweep -o runs --param n=1 -- ./absent '{n}'
    run -0 --separate-stderr forerun sweep -o runs --param 'n=1,a b' --dry-run -- echo '{n}'
    [ "$output" = $'echo 1\necho \'a b\'' ]
    [ ! -e runs ]
    mkdir mine
    touch mine/notes
    run -1 forerun sweep -o mine --param n=1 -- echo '{n}'
    has "$output" "mine is not empty"
}
