# shellcheck shell=bash
# By which factor each remedy for slow computing speeds up the programs in bench/speedups. The ranges
# of src/explain/findings/code come from these, and bench/compute.sh tests them on other programs.

# fastest COMMAND...: seconds.
fastest() {
    local begin
    for _ in 1 2 3; do
        begin=$EPOCHREALTIME
        "$@"
        awk "BEGIN { print $EPOCHREALTIME - $begin }"
    done | least -
}

# summarise NAME: from lines of a program and its factor.
summarise() {
    sort -gk2 | awk -v name="$1" '{ all = all sprintf(" %s %.1f", $1, $2); x[NR] = $2 }
        END { printf "%-28s %5.1f to %5.1f, median %5.1f:%s\n", name, x[1], x[NR], x[int((NR + 1) / 2)], all }'
}

# builds COMPILER SOURCE SLOW FAST [PATTERN]: the factor for each kernel.
builds() {
    # shellcheck disable=SC2086
    "$1" $3 "$BENCH/speedups/$2" -o slow -lm && "$1" $4 "$BENCH/speedups/$2" -o fast -lm
    for kernel in $(./fast | grep -E "${5:-.}"); do
        awk "BEGIN { print \"$kernel\", $(fastest ./slow "$kernel") / $(fastest ./fast "$kernel") }"
    done
}

# algebra PATTERN SLOW_VARIABLE FAST_VARIABLE
algebra() {
    OMP_NUM_THREADS=1 env "$2" /usr/bin/python3 "$BENCH/speedups/kernels.py" algebra >slow.txt
    OMP_NUM_THREADS=1 env "$3" /usr/bin/python3 "$BENCH/speedups/kernels.py" algebra >fast.txt
    paste slow.txt fast.txt |
        awk -v pattern="$1" '$1 ~ pattern { print $1, $2 / $4 }'
}

{ builds gcc kernels.c -O0 -O2 && builds gfortran kernels.f90 -O0 -O2; } | summarise "-O2, C and Fortran"
builds g++ kernels.cpp -O0 -O2 | summarise "-O2, C++"
builds gfortran kernels.f90 "-O2 -fcheck=bounds" -O2 | summarise "no checks of bounds"
for sanitizer in address undefined thread; do
    { builds gcc kernels.c "-O2 -fsanitize=$sanitizer" -O2 'triad|dot|ratio|gather|forces|align|histogram' &&
        builds gfortran kernels.f90 "-O2 -fsanitize=$sanitizer" -O2; } | summarise "no sanitizer: $sanitizer"
done
builds g++ kernels.cpp "-O2 -D_GLIBCXX_DEBUG" -O2 | summarise "no _GLIBCXX_DEBUG"
scalar="-O2 -fno-tree-vectorize" vector="-O3 -march=native -ffast-math"
{ builds gcc kernels.c "$scalar" "$vector" 'triad|smooth|poly|dot|ratio|multiply' &&
    builds gfortran kernels.f90 "$scalar" "$vector" laplace; } | summarise "vectors of doubles"
builds gcc kernels.c "$scalar" "$vector" single | summarise "vectors of floats"
reference=LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/blas:/usr/lib/x86_64-linux-gnu/lapack
algebra '^[^v]' $reference LD_LIBRARY_PATH= | summarise "OpenBLAS, matrices"
algebra '^v' $reference LD_LIBRARY_PATH= | summarise "OpenBLAS, vectors"
algebra '^[^v]' OPENBLAS_CORETYPE={Prescott,SkylakeX} | summarise "a newer kernel of OpenBLAS"
/usr/bin/python3 "$BENCH/speedups/kernels.py" loops | awk '{ print $1, $2 / $3 }' | summarise NumPy
