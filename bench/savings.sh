# shellcheck shell=bash
# The top finding's promise against what the cured program really saves, in points of the loop's time.
compile faults
for fault in imbalance moving serial serialised late-receiver small-messages shared-core; do
    healthy=(mpiexec.openmpi -n 2) faulty=(mpiexec.openmpi -n 2)
    if [ $fault = shared-core ]; then
        faulty=(taskset -c 0 mpiexec.openmpi -n 2 --bind-to none --mca mpi_yield_when_idle 1)
    fi
    for _ in {1..7}; do
        "${faulty[@]}" ./faults $fault | field seconds >>$fault.before
        "${healthy[@]}" ./faults $fault cured | field seconds >>$fault.after
        seconds=$(record "${faulty[@]}" ./faults $fault | field seconds)
        echo "$seconds $(forerun report job.run --json | jq -r '.findings[0] | "\(.saving_s // 0) \(.kind)"')" >>$fault.promises
    done
    read -r seconds saving kind < <(least $fault.promises)
    promised="100 * $saving / $seconds" real="100 * (1 - $(least $fault.after) / $(least $fault.before))"
    show "$fault: promised, as \`$kind\`" "%.1f%%" "$promised"
    show "  really saved" "%.1f%%" "$real"
    show "  difference" "%.1f points" "sqrt(($promised - $real) ^ 2)" "<= 5"
done
