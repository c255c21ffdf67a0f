# shellcheck shell=bash
# A whole report, with its findings priced.
compile traffic
for shape in "2 300000" "64 3000"; do
    read -r ranks steps <<<"$shape"
    record mpiexec.openmpi -n "$ranks" --bind-to none --mca mpi_yield_when_idle $((ranks > 2)) ./traffic "$steps"
    for _ in 1 2 3; do
        TIMEFORMAT=%R
        { time forerun report job.run --json >report.json; } 2>>"seconds.$ranks"
    done
    events=$(jq .events report.json)
    show "report on $ranks ranks, $events events: million a second" "%.1f" "$events / $(least "seconds.$ranks") / 1e6" ">= 2"
done
