#!/usr/bin/env bats
# No command costs the user a file.

load ../support/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$ROOT/tests/data/format-2.run" job.run
    cp "$ROOT/tests/data/machine-1.json" machine.json
    printf 'p,time\n2,100\n4,50\n8,25\n' >times.csv
}

# refuses STATUS WORD...: and changes no file.
refuses() {
    local before
    before=$(find . -type f -exec cksum {} + | sort)
    run "-$1" forerun "${@:2}"
    [ "$(find . -type f -exec cksum {} + | sort)" = "$before" ]
}

@test "no command replaces its input, under any of its names" {
    ln times.csv times.html
    refuses 2 fit times.csv --html times.html --force
    has "$output" "times.html is one of the inputs"
    refuses 2 machine machine.json --html ./machine.json --force
    refuses 2 predict job.run --machine machine.json --html machine.json --force
    forerun export job.run --format otf2 -o otf2
    refuses 2 export otf2/*.otf2 --format otf2 -o otf2 --force
    forerun export job.run --format otf2 -o otf2 --force
}

@test "--force replaces no file of another kind" {
    for file in times.csv job.run/job job.run/*.events; do
        refuses 1 report job.run --html "$file" --force
        has "$output" "is not a page"
        refuses 1 top job.run --once --prometheus "$file"
    done
    printf 'nx 128\nny 256\n' >input.dat
    refuses 1 export job.run --format folded -o input.dat --force
    refuses 1 probe -o times.csv --force
    forerun report job.run --html page
    forerun report job.run --html page --force
}

@test "a file that is replaced keeps its mode" {
    write_all() {
        forerun report job.run --html page.html --force
        forerun top job.run --once --prometheus job.prom
        forerun export job.run --format perfetto -o trace.json --force
        forerun export job.run --format otf2 -o otf2 --force
        forerun record -o new.run --force -- cat times.csv
    }
    write_all
    chmod -R go= page.html job.prom trace.json otf2 new.run
    write_all
    [ -z "$(find page.html job.prom trace.json new.run otf2 -maxdepth 0 -perm /077)" ]
    [ -z "$(find new.run -perm /077)" ]
}

@test "record --force leaves the user's files in a run" {
    forerun record -o new.run -- cat times.csv
    for name in mesh.part sim.events notes a.1.0.events; do echo mine >new.run/$name; done
    forerun record -o new.run --force -- cat machine.json
    [ "$(cat new.run/{mesh.part,sim.events,notes,a.1.0.events} | grep -c mine)" = 4 ]
    is '[.complete, .command]' '[true,"cat machine.json"]' new.run
}

@test "--force leaves a run that is being recorded" {
    forerun record -o live.run -- "$(guest signals)" tally >out 3>&- &
    eventually are_ready 1
    run -0 forerun record -o live.run --force -- cat times.csv
    has "$output" live-2.run
    run -1 forerun synth halo2d -o live.run --force
    touch stop
    wait $!
    is '[.complete, (.command | endswith("tally"))]' '[true,true]' live.run
}

@test "a sweep is not resumed with a rebuilt program" {
    cp /bin/cat solver
    sweep() { forerun sweep -o runs --repeat 1 --param n="$1" -- env 'N={n}' ./solver times.csv; }
    sweep 1
    touch solver
    sweep 1,2
    cp /bin/tac solver
    run -1 sweep 1,2,3
    has "$output" "solver"
    [ "$(echo runs/*.run | wc -w)" = 2 ]
}

@test "nor with a rebuilt library, a link that has moved, or another build first in PATH" {
    mkdir old new
    gcc -shared -fPIC -x c -o libsolver.so - <<<'int solve(void) { return 0; }'
    for build in old new; do
        gcc -x c -o $build/solver - -L. -lsolver -Wl,-rpath,"$PWD" <<<"int solve(void), $build; int main(void) { return solve(); }"
    done
    ln -s old/solver link
    sweep() { forerun sweep -o "$1.runs" --repeat 1 --param n="$2" -- env 'N={n}' "$3"; }
    sweep library 1 old/solver
    sweep link 1 ./link
    PATH=$PWD/old:$PATH sweep path 1 solver
    ln -sf new/solver link
    run -1 sweep link 1,2 ./link
    PATH=$PWD/new:$PATH run -1 sweep path 1,2 solver
    has "$output" "solver has changed"
    gcc -shared -fPIC -x c -o libsolver.so - <<<'int other; int solve(void) { return 0; }'
    run -1 sweep library 1,2 old/solver
    has "$output" "libsolver.so has changed"
}
