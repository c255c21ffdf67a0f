# shellcheck shell=bash
# What recording adds to an empty OpenMP region of two threads, against EZTrace in the same run. A
# team of one is not recorded, so it would measure nothing.
gcc -O2 -g -fopenmp "$BENCH/regions.c" -o regions
export OMP_NUM_THREADS=2 OMP_PROC_BIND=true
for _ in {1..7}; do
    ./regions | field region_ns >>plain
    record ./regions | field region_ns >>ours
    eztrace -t openmp ./regions 2>/dev/null | field region_ns >>peer
    rm -rf regions_trace
done
ours="($(least ours) - $(least plain))"
peer="($(least peer) - $(least plain))"
show "time added to an empty region of 2 threads" "%.0f ns" "$ours" "<= 450 / 4"
show "  by EZTrace" "%.0f ns" "$peer"
show "  ratio" "%.2f" "$ours / $peer" "<= 0.25"
unset OMP_PROC_BIND
export OMP_NUM_THREADS=1
