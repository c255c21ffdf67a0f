#!/usr/bin/env bats
# The versions of CPython that scripts/install-pythons has put into build/pythons.

load ../support/common
load ../support/python

for_each_known() {
    for version in 3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t; do
        echo "Python $version"
        "$1" "$BUILD/pythons/$version/bin/python"
    done
}

@test "samples and calls have the functions and lines of every version" {
    for_each_known has_functions_and_lines
}

@test "threads and processes are followed in every version" {
    for_each_known follows_threads_and_processes
}

@test "no version is harmed while it makes and frees code" {
    for_each_known survives_churn
}

@test "an unknown version is named, and runs as it would" {
    play "$BUILD/pythons/3.8/bin/python" shares
    is '[.complete, (.notes | any(contains("python3.8 is a Python that Forerun cannot read")))]' '[true,true]'
    is 'any(.regions[]; .name == "_PyEval_EvalFrameDefault")' true
    [ "$(cat written)" = text ]
}
