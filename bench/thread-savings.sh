# shellcheck shell=bash
# Each finding about threads against what the cured program really saves, on both runtimes.
export OMP_NUM_THREADS=2 OMP_PROC_BIND=true
for compiler in gcc clang; do
    "$compiler" -O2 -g -fopenmp "$BENCH/../tests/programs/openmp.c" -o openmp
    for fault in imbalance serial lock small-regions small-tasks; do
        name=$fault-$compiler
        for _ in {1..5}; do
            ./openmp "$fault" | field seconds >>"$name.before"
            ./openmp "$fault" cured | field seconds >>"$name.after"
            seconds=$(record ./openmp "$fault" | field seconds)
            echo "$seconds $(forerun report job.run --json | jq -r '.findings[0] | "\(.saving_s // 0) \(.kind)"')" >>"$name.promises"
        done
        compare_promise "$name" 5
    done
done
unset OMP_PROC_BIND
export OMP_NUM_THREADS=1
