# shellcheck shell=bash
# The first finding's promise against what the cured job really saves, in points of the job's time.
# PAIRS="NAME..." picks some: folders of bench/pairs, or scenes of scenes.c with their ranks, such as
# wavefront-32. A folder has a script `job before|after`, its inputs, and may have a script `prepare`.

# promise SECONDS [SKIPPED_KIND]: a line for compare_promise, from job.run. SECONDS is a jq expression.
promise() {
    forerun report job.run --json | jq -r --arg skipped "${2:-}" "[
        ($1 // error(\"the report has no runtime\")),
        (.findings | map(select(.kind != \$skipped))[0] | .saving_s // 0, .kind // \"none\",
            (.saving_low_s, .saving_high_s | values))] | join(\" \")"
}

# judge NAME POINTS: a healthy job has no cure, and may be promised next to nothing.
judge() {
    local seconds saving kind
    if [[ $1 == *healthy* ]]; then
        read -r seconds saving kind _ < <(least "$1.promises")
        show "$1: promised, as \`$kind\`" "%.1f%%" "100 * $saving / $seconds" "<= 3"
    else
        compare_promise "$1" "$2"
    fi
}

# real_pair NAME: the whole is the time of the job script.
real_pair() {
    local folder=$BENCH/pairs/$1 form
    cp "$folder"/* .
    if [ -e prepare ] && ! "$folder/prepare" &>prepare.log; then
        cat prepare.log >&2
        return 1
    fi
    for _ in {1..5}; do
        for form in before after; do
            command time -f %e -a -o "$1.$form" ./job $form &>job.log || { cat job.log >&2 && return 1; }
        done
        record ./job before >/dev/null
        promise .job.runtime_s >>"$1.promises"
    done
    judge "$1" 10
}

# scene NAME-RANKS: the whole is the time that the program prints. Its ranks do share cores, which
# costs nothing while they sleep, so that finding is skipped.
scene() {
    local form seconds job=(mpirun.openmpi --oversubscribe --bind-to none --mca mpi_yield_when_idle 1
        -n "${1##*-}" ./scenes "${1%-*}")
    compile scenes
    for _ in {1..3}; do
        for form in before after; do
            "${job[@]}" $form | field seconds >>"$1.$form"
        done
        seconds=$(record "${job[@]}" before | field seconds)
        promise "$seconds" shared-core >>"$1.promises"
    done
    judge "$1" 3
}

scenes=({wavefront,slow-master,long-tasks-last,needless-barrier,idle-servers,moving-load,healthy}-{16,32})
for pair in ${PAIRS:-$(ls "$BENCH/pairs") ${scenes[*]}}; do
    mkdir "$pair"
    cd "$pair" || exit
    if [ -d "$BENCH/pairs/$pair" ]; then
        real_pair "$pair"
    else
        scene "$pair"
    fi
    cd ..
done
