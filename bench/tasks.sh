# shellcheck shell=bash
# The task runtime against its peers, and the programs against their targets.
median() {
    sort -g "$1" | awk '{ x[NR] = $1 } END { print (x[int((NR + 1) / 2)] + x[int(NR / 2) + 1]) / 2 }'
}

bench-tasks --json >metg.json
for peer in libgomp libomp starpu; do
    show "shortest task at 50% efficiency, $peer" "%.2f us" "$(jq ".metg_us.$peer" metg.json)"
done
show "  forerun" "%.2f us" "$(jq .metg_us.forerun metg.json)"
show "  ratio to the best" "%.2f" "$(jq '.metg_us | .forerun / (del(.forerun) | [.[]] | min)' metg.json)" "<= 1 / 3"
show "an empty dependent task, 1 worker" "%.0f ns" "$(jq .task_on_one_worker_ns.forerun metg.json)" "<= 300"
show "  2 workers" "%.0f ns" "$(jq .task_ns.forerun metg.json)" "<= 300"

tree=(-t 0 -b 2000 -q 0.124875 -m 8 -r 42 --json)
for _ in {1..7}; do
    forerun-uts "${tree[@]}" --transport none --workers 1 | jq .seconds >>one
    forerun-uts "${tree[@]}" --transport none --workers 2 | jq .seconds >>workers
    mpiexec.openmpi -n 2 forerun-uts "${tree[@]}" --workers 1 | jq .seconds >>ranks
    forerun-cholesky --transport none --workers 2 --json | jq .seconds >>ours
    # Debian's CHOLMOD asks OpenMP for four threads whatever OMP_NUM_THREADS says; only a limit holds.
    for blas in 1 2; do
        for limit in 1 2; do
            OPENBLAS_NUM_THREADS=$blas OMP_THREAD_LIMIT=$limit "$(dirname "$(command -v bench-tasks)")/../lib/bench/bench-cholmod" 40 |
                jq .seconds >>"cholmod.$blas.$limit"
        done
    done
done
for setting in cholmod.*; do median "$setting"; done >best
show "UTS T3, speed-up on 2 workers" "%.2f" "$(median one) / $(median workers)" ">= 1.7"
show "  on 2 ranks" "%.2f" "$(median one) / $(median ranks)" ">= 1.7"
show "Cholesky of the 40^3 Laplacian, 2 workers" "%.3f s" "$(median ours)"
show "  CHOLMOD at its best setting" "%.3f s" "$(least best)"
show "  ratio" "%.2f" "$(median ours) / $(least best)" "< 1"
