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
water_box 2.5 800
"${shm[@]}" forerun probe -o shm.json 2>/dev/null
"${tcp[@]}" forerun probe -o tcp.json 2>/dev/null
for program in ring lammps gromacs; do
    for _ in {1..5}; do
        $program "${shm[@]}" >>$program.here
        $program "${tcp[@]}" >>$program.there
        keep $program "$($program record "${shm[@]}")"
    done
    judge $program 15 --recorded-on shm.json --machine tcp.json
    judge $program 15 --machine tcp.json | sed -n '$s/error \{36\}/error with the recorded machine estimated/p'
done

cp ring.recorded noise.recorded && cp -r ring.run noise.run
for seed in {1..5}; do
    ring record "${shm[@]}" >>noise.here
    ring forerun record --force -o job.run --noise 200Hz:1ms --seed "$seed" -- "${shm[@]}" 2>/dev/null >>noise.there
done
judge noise 10 --noise 200Hz:1ms

if ((EUID)); then
    echo "the file systems need root, and are skipped"
    return
fi
compile file_faults
fast=$(mktemp -d -p /dev/shm)
mkdir behind fuse && bindfs behind fuse
"${shm[@]}" forerun probe -o files.json --dir "$fast" --dir fuse 2>/dev/null
for fault in reopen small-io metadata; do
    for _ in {1..3}; do
        "${shm[@]}" ./file_faults $fault "$fast" | field seconds >>$fault.here
        "${shm[@]}" ./file_faults $fault fuse | field seconds >>$fault.there
        keep $fault "$(record "${shm[@]}" ./file_faults $fault "$fast" | field seconds)"
    done
    judge $fault 25 --recorded-on files.json --move "$fast=fuse"
done
umount fuse
rm -r "$fast"
