# shellcheck shell=bash
# Predicted slowdowns against real reruns: TCP for shared memory, injected noise, and FUSE for tmpfs.
# A shared machine's speed drifts, so each of five rounds probes anew, and the medians count.
shm=(mpiexec.openmpi -n 2) tcp=(mpiexec.openmpi -n 2 --mca btl "self,tcp")

# predicted NAME SECONDS [OPTION]...: notes the slowdown of job.run, whose own clock gave those seconds.
predicted() {
    forerun predict job.run "${@:3}" --json | jq "1 + (.predicted_s - .baseline_s) / $2" >>"$1.predicted"
}

# real NAME BEFORE AFTER
real() {
    awk "BEGIN { print $3 / $2 }" >>"$1.real"
}

median() {
    sort -g "$1" | sed -n 3p
}

# judge NAME PERCENT [NAME OF THE REAL SLOWDOWNS]
judge() {
    local ours theirs
    ours=$(median "$1.predicted") theirs=$(median "${3:-$1}.real")
    show "$1: predicted $(printf %.2f "$ours"), really $(printf %.2f "$theirs"); error" "%.1f%%" \
        "100 * sqrt(($ours / $theirs - 1) ^ 2)" "<= $2"
}

probe() {
    "${@:2}" --force -o "$1.json" --time 5s 2>/dev/null
}

ring() { "$@" ./ring | field seconds; }
lammps() { "$@" lmp -in melt.in -log none | awk '/^Loop time/ { print $4 }'; }
gromacs() { "$@" gmx_mpi mdrun -s md.tpr -ntomp 1 -noconfout -dlb no -notunepme &>/dev/null && awk '$1 == "Time:" { print $3 }' md.log; }

compile ring
sed 's/0 10 0 10 0 10/0 5 0 5 0 5/; s/^run.*/run 3000/' /usr/share/lammps/examples/melt/in.melt >melt.in
water_box 2.5 500
for seed in {1..5}; do
    probe shm "${shm[@]}" forerun probe
    probe tcp "${tcp[@]}" forerun probe
    for program in lammps gromacs ring; do
        real $program "$($program "${shm[@]}")" "$($program "${tcp[@]}")"
        seconds=$($program record "${shm[@]}")
        predicted $program "$seconds" --recorded-on shm.json --machine tcp.json
        predicted $program-estimated "$seconds" --machine tcp.json
    done
    predicted noise "$seconds" --noise 200Hz:1ms --seed "$seed"
    real noise "$seconds" "$(ring forerun record --force -o job.run --noise 200Hz:1ms --seed "$seed" -- "${shm[@]}" 2>/dev/null)"
done
for program in lammps gromacs ring; do
    judge $program 15
    judge $program-estimated 15 $program
done
judge noise 10

if ((EUID)); then
    echo "the file systems need root, and are skipped"
    return
fi
compile file_faults
fast=$(mktemp -d -p /dev/shm)
mkdir behind fuse && bindfs behind fuse
for _ in {1..5}; do
    probe files "${shm[@]}" forerun probe --dir "$fast" --dir fuse
    for fault in reopen small-io; do
        real $fault "$("${shm[@]}" ./file_faults $fault "$fast" | field seconds)" "$("${shm[@]}" ./file_faults $fault fuse | field seconds)"
        predicted $fault "$(record "${shm[@]}" ./file_faults $fault "$fast" | field seconds)" --recorded-on files.json --move "$fast=fuse"
    done
done
umount fuse
rm -r "$fast"
judge reopen 25
judge small-io 25
