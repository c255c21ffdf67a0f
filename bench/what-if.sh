# shellcheck shell=bash
# Predicted slowdowns against real reruns: TCP for shared memory, FUSE for tmpfs, and injected noise.
shm=(mpiexec.openmpi -n 2) tcp=(mpiexec.openmpi -n 2 --mca btl "self,tcp")

# judge NAME PERCENT [OPTION]...: from NAME.here and NAME.there, and the quietest recording NAME.run,
# whose own time is in NAME.recorded.
judge() {
    local predicted real
    predicted="1 + $(forerun predict "$1.run" "${@:3}" --json | jq '.predicted_s - .baseline_s') / $(least "$1.recorded")"
    real="$(best_quarter "$1.there") / $(best_quarter "$1.here")"
    show "$1: predicted slowdown" "%.2f" "$predicted"
    show "  real slowdown" "%.2f" "$real"
    show "  error" "%.1f%%" "100 * sqrt((($predicted) / ($real) - 1) ^ 2)" "<= $2"
}

# keep NAME SECONDS: job.run, if it is the fastest so far.
keep() {
    echo "$2" >>"$1.recorded"
    [ "$(least "$1.recorded")" != "$2" ] || { rm -rf "$1.run" && mv job.run "$1.run"; }
}

ring() { "$@" ./ring | field seconds; }
lammps() { "$@" lmp -in melt.in -log none | awk '/^Loop time/ { print $4 }'; }
gromacs() { "$@" gmx_mpi mdrun -s md.tpr -ntomp 1 -noconfout -dlb no -notunepme &>/dev/null && awk '$1 == "Time:" { print $3 }' md.log; }

compile ring
sed 's/0 10 0 10 0 10/0 5 0 5 0 5/; s/^run.*/run 3000/' /usr/share/lammps/examples/melt/in.melt >melt.in
water_box 2 1500
"${shm[@]}" forerun probe -o shm.json 2>/dev/null
"${tcp[@]}" forerun probe -o tcp.json 2>/dev/null
for program in ring lammps gromacs; do
    for _ in {1..5}; do
        $program "${shm[@]}" >>$program.here
        $program "${tcp[@]}" >>$program.there
        keep $program "$($program record "${shm[@]}")"
    done
    judge $program 15 --recorded-on shm.json --machine tcp.json
    judge $program 15 --machine tcp.json | sed -n '$s/error/error with the recorded machine estimated/p' | sed 's/ \{36\}//'
done
