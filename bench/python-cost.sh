# shellcheck shell=bash
# What recording adds to the wall-clock time of Python jobs, with its own start and end.

# python_cost NAME PAIR FORM
python_cost() {
    cp -r "$BENCH/compute-pairs/$2" "$2.$3"
    cd "$2.$3" || exit
    for _ in {1..12}; do
        command time -f %e -a -o plain ./job "$3" >/dev/null
        command time -f %e -a -o recorded forerun record --force -o job.run -- ./job "$3" &>/dev/null
    done
    show "$1, $(best_quarter plain) s: slower by" "%.1f%%" "100 * ($(best_quarter recorded) / $(best_quarter plain) - 1)" "<= 2"
    cd ..
}

python_cost "Python loops" python-loop-periodogram before
python_cost "Python loops on 2 ranks" python-loop-events before
python_cost NumPy healthy-numpy-mixture after
python_cost SciPy healthy-scipy-groundwater after
python_cost "threads that share the lock" python-lock-epidemic before
python_cost "little but imports" imports-decay-fit before
