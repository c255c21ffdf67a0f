# shellcheck shell=bash
# LAMMPS's own loop time with and without recording, in alternation.
melt=(mpiexec.openmpi -n 2 lmp -in /usr/share/lammps/examples/melt/in.melt -log none)
for _ in {1..80}; do
    "${melt[@]}" | awk '/^Loop time/ { print $4 }' >>plain
    record "${melt[@]}" | awk '/^Loop time/ { print $4 }' >>ours
done
show "LAMMPS melt, recorded over plain" "%.3f" "$(best_quarter ours) / $(best_quarter plain)" "<= 1.03"
show "  bytes stored for an event" "%.1f" "$(run_bytes) / $(forerun report job.run --json | jq .events)" "<= 8"
