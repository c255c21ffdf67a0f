# shellcheck shell=bash
# Ten minutes of steady recording, far past the budget: memory after one minute and at the end.
compile steady
forerun record --budget 5MB -o job.run -- mpiexec.openmpi -n 2 ./steady 600 100000 >pids 2>/dev/null &
resident() {
    awk '$1 == "VmRSS:" { print $2 * 1024 / 1e6 }' "/proc/$1/status"
}
sleep 60
rank=$(field pid <pids) collector=$(pgrep -f "forerun-collector $PWD/")
early=("$(resident "$rank")" "$(resident "$collector")")
sleep 530
show "growth of a rank from minute 1 to 10" "%.1f MB" "$(resident "$rank") - ${early[0]}" "< 1"
show "growth of the collector, from ${early[1]%.*} MB" "%.1f MB" "$(resident "$collector") - ${early[1]}" "< 1"
wait $!
show "the run, with a budget of 5 MB" "%.1f MB" "$(run_bytes) / 1e6" "<= 5"
show "  calls counted, of 120,000,000 and a few" "%d" "$(forerun report job.run --json | jq '[.by_rank[].calls] | add')"
