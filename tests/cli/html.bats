#!/usr/bin/env bats
# The files that --html writes. tests/web looks at them in a browser.

load ../support/common

RUN=$ROOT/tests/data/format-2.run

@test "a page replaces no file without --force, and leaves no other behind" {
    for command in "report $RUN" "compare $RUN $RUN"; do
        read -ra words <<<"$command"
        echo precious >page.html
        run -1 forerun "${words[@]}" --html page.html
        [ "$output" = "forerun: page.html exists; choose another name, or replace it with --force" ]
        [ "$(cat page.html)" = precious ]
        forerun "${words[@]}" --html page.html --force
        [ "$(head -1 page.html)" = "<!DOCTYPE html>" ]
        [ "$(ls -A)" = page.html ]
    done
}

@test "a place that cannot take a page is refused before the work" {
    mkdir folder
    mkfifo pipe
    ln -s nowhere link
    for place in folder pipe link missing/page.html missing/ ""; do
        run -1 forerun report no.run --html "$place" --force
        has "$output" "$place"
        has "$output" --html
    done
    [ -p pipe ]
    [ -L link ]
}

@test "a page that cannot be written whole leaves the old one" {
    echo old >page.html
    # shellcheck disable=SC2016
    run -1 bash -c 'trap "" XFSZ; ulimit -f 64; forerun report "$0" --html page.html --force' "$RUN"
    has "$output" "cannot write page.html: File too large"
    [ "$(cat page.html)" = old ]
    [ "$(ls -A)" = page.html ]
}

@test "--json stays JSON beside --html, and the file's mode follows the umask" {
    umask 027
    [ "$(forerun report "$RUN" --json --html page.html | jq .schema)" = 1 ]
    [ "$(stat -c %a page.html)" = 640 ]
}

@test "source lines come only from source files, and not with --no-source" {
    echo 'int main(void) { for (volatile int secret = 0; secret < 50000000; secret++) {} }' >spin.c
    gcc -g spin.c -o spin
    forerun record -o job.run -- ./spin
    forerun report job.run --html with.html
    grep -q 'int secret' with.html
    forerun report job.run --html without.html --no-source
    run -1 grep -q 'int secret' without.html
    mv spin.c keys
    ln -s keys spin.c
    forerun report job.run --html linked.html
    run -1 grep -q 'int secret' linked.html
}
