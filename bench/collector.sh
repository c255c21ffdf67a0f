# shellcheck shell=bash
# One collector's CPU time for 128 ranks at 10,000 calls a second each.
compile steady
seconds=20
record mpiexec.openmpi -n 128 --bind-to none --mca mpi_yield_when_idle 1 ./steady $seconds 10000 >/dev/null
forerun report job.run --json >report.json
show "calls a second, for each of 128 ranks" "%.0f" "$(jq '[.by_rank[].calls] | add' report.json) / 128 / $seconds"
show "  cores that the collector uses" "%.2f" "$(jq '.by_host[0].collector_cpu_s' report.json) / $seconds" "<= 0.5"
show "  events lost" "%d" "$(jq .lost_events report.json)" "== 0"
