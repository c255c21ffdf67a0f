# shellcheck shell=bash
# GROMACS's own wall time on a box of water with two threads, with and without recording.
printf '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n[ system ]\nwater\n[ molecules ]\n' >topol.top
printf 'integrator = md\nnsteps = 300\ndt = 0.002\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n' >md.mdp
export GMX_MAXBACKUP=-1 OMP_NUM_THREADS=2
gmx solvate -cs spc216.gro -box 4 -o water.gro -p topol.top &>/dev/null
gmx grompp -f md.mdp -c water.gro -p topol.top -o md.tpr -maxwarn 2 &>/dev/null
mdrun=(mpiexec.openmpi -n 1 --bind-to none gmx_mpi mdrun -s md.tpr -ntomp 2 -pin on -noconfout)
for _ in {1..16}; do
    "${mdrun[@]}" &>/dev/null
    awk '$1 == "Time:" { print $3 }' md.log >>plain
    record "${mdrun[@]}" >/dev/null
    awk '$1 == "Time:" { print $3 }' md.log >>ours
done
show "GROMACS with two threads, recorded over plain" "%.3f" "$(best_quarter ours) / $(best_quarter plain)" "<= 1.03"
export OMP_NUM_THREADS=1
