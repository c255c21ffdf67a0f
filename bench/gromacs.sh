# shellcheck shell=bash
# GROMACS's own wall time on a box of water with two threads, with and without recording.
water_box 4 300
export OMP_NUM_THREADS=2
mdrun=(mpiexec.openmpi -n 1 --bind-to none gmx_mpi mdrun -s md.tpr -ntomp 2 -pin on -noconfout)
for _ in {1..16}; do
    "${mdrun[@]}" &>/dev/null
    awk '$1 == "Time:" { print $3 }' md.log >>plain
    record "${mdrun[@]}" >/dev/null
    awk '$1 == "Time:" { print $3 }' md.log >>ours
done
show "GROMACS with two threads, recorded over plain" "%.3f" "$(best_quarter ours) / $(best_quarter plain)" "<= 1.03"
export OMP_NUM_THREADS=1
