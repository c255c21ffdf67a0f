# shellcheck shell=bash
# What recording adds to an empty OpenMP region, against EZTrace in the same run.
gcc -O2 -g -fopenmp "$BENCH/regions.c" -o regions
for threads in 1 2; do
    export OMP_NUM_THREADS=$threads OMP_PROC_BIND=true
    for _ in {1..7}; do
        ./regions | field region_ns >>"plain.$threads"
        record ./regions | field region_ns >>"ours.$threads"
        eztrace -t openmp ./regions 2>/dev/null | field region_ns >>"peer.$threads"
        rm -rf regions_trace
    done
    ours="($(least "ours.$threads") - $(least "plain.$threads"))"
    peer="($(least "peer.$threads") - $(least "plain.$threads"))"
    show "time added to an empty region, team of $threads" "%.0f ns" "$ours" "<= 450 / 4"
    show "  by EZTrace" "%.0f ns" "$peer"
    show "  ratio" "%.2f" "$ours / $peer" "<= 0.25"
done
unset OMP_PROC_BIND
export OMP_NUM_THREADS=1
