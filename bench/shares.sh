# shellcheck shell=bash
# Each function's share of the computing against perf's for the same job, and for Python against the
# program's own timer.

# largest_difference: from lines of a source (1 or 2), an amount and a function.
largest_difference() {
    awk '{ all[$1] += $2; sum[$1, $3] += $2; names[$3] }
        END { for (name in names) { d = sum[1, name] / all[1] - sum[2, name] / all[2]; most = d * d > most ? d * d : most }
              print 100 * sqrt(most) }'
}

# against_perf NAME MODULE COMMAND...: of the functions of that program or library.
against_perf() {
    perf record -q -e cpu-clock -F 4000 -o perf.data -- "${@:3}" &>/dev/null
    record "${@:3}" >/dev/null
    show "$1: largest difference from perf" "%.1f points" "$({
        perf report -i perf.data --stdio -q -t ';' --fields sample,dso,symbol 2>/dev/null |
            awk -F' *; *' -v module="$2" 'index($2, module) && $3 !~ /0x0|@plt/ { sub(/^\[.\] /, "", $3); sub(/[<(.].*/, "", $3); print 1, $1, $3 }'
        forerun report job.run --json | jq -r --arg in "$2" '.lines[]
            | select((.module // "" | contains($in)) and (.function | test("\\+0x|stub") | not))
            | "2 \(.time_s) \(.function | sub("[<(.].*"; ""))"'
    } | largest_difference)" "<= 2"
}

sed 's/^run.*/run 3000/' /usr/share/lammps/examples/melt/in.melt >in.melt
against_perf LAMMPS liblammps lmp -in in.melt -log none
g++ -O0 "$BENCH/speedups/kernels.cpp" -o kernels
# shellcheck disable=SC2016 # for the inner shell
against_perf "C++ without optimisation" kernels sh -c 'for _ in $(seq 30); do ./kernels sorting; done'

OPENBLAS_NUM_THREADS=1 record /usr/bin/python3 "$BENCH/python_phases.py" 5000 >timed
show "Python: largest difference from its timer" "%.1f points" "$({
    awk '/^phase/ { print 1, $2, $1 }' timed
    forerun report job.run --json | jq -r '.regions[] | select(.name | test("^python_phases.phase_\\w+$"))
        | "2 \(.inclusive_s) \(.name | sub(".*\\."; ""))"'
} | largest_difference)" "<= 2"
