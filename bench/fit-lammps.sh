# shellcheck shell=bash
# A sweep of LAMMPS over five box sizes, against real runs of a box four times the largest.
# shellcheck disable=SC2016 # ${x} is a variable of LAMMPS
sed -e 's/^region.*/region box block 0 ${x} 0 10 0 10/' -e 's/^run.*/run 100/' \
    /usr/share/lammps/examples/melt/in.melt >in.melt
job=(mpiexec.openmpi -n 2 lmp -in in.melt -var x '{x}' -log none -screen none)
forerun sweep -o small --param x=10,20,30,40,50 --repeat 3 -- "${job[@]}" &>/dev/null
forerun sweep -o large --param x=200 --repeat 3 -- "${job[@]}" &>/dev/null
read -r value low high < <(forerun fit small --at x=200 --json |
    jq -r '.models[0].predictions[0] | "\(.value) \(.low) \(.high)"')
real=$(for run in large/*.run; do forerun report "$run" --json; done | jq -s 'map(.runtime_s) | add / length')
show "LAMMPS in a box four times the largest: predicted" "%.2f s" "$value"
show "  the interval's low end" "%.2f s" "$low" "<= $real"
show "  its high end" "%.2f s" "$high" ">= $real"
show "  the mean of three real runs" "%.2f s" "$real"
