# shellcheck shell=bash
# What recording adds to Python: to its computing, by the program's own clock, and to the wall-clock
# time of short jobs, which includes starting and ending the recording.

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# slower NAME: from NAME.plain and NAME.recorded.
slower() {
    show "$1, $(best_quarter "$1.plain") s: slower by" "%.1f%%" \
        "100 * ($(best_quarter "$1.recorded") / $(best_quarter "$1.plain") - 1)" "<= 2"
}

# whole_job NAME COMMAND...
whole_job() {
    for _ in {1..12}; do
        command time -f %e -a -o "$1.plain" "${@:2}" >/dev/null
        command time -f %e -a -o "$1.recorded" forerun record --force -o job.run -- "${@:2}" &>/dev/null
    done
    slower "$1"
}

for _ in {1..20}; do
    /usr/bin/python3 "$BENCH/python_phases.py" 400 | field all >>computing.plain
    record /usr/bin/python3 "$BENCH/python_phases.py" 400 | field all >>computing.recorded
done
slower computing
whole_job "a job" /usr/bin/python3 "$BENCH/python_phases.py" 2500
whole_job "only imports" /usr/bin/python3 -c 'import pandas, scipy.stats'
