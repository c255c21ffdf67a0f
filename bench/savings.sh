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
    compare_promise $fault 5
done
