# shellcheck shell=bash
# What the benchmarks share. Each is a function in a file of its own name, run in an empty directory.

# compile NAME: bench/NAME.c becomes ./NAME.
compile() {
    mpicc.openmpi -O2 -g "$BENCH/$1.c" -o "$1"
}

# record COMMAND...: into job.run, quietly.
record() {
    forerun record --force -o job.run -- "$@" 2>/dev/null
}

# field KEY: the number after that word on standard input.
field() {
    awk -v key="$1" '$1 == key { print $2 }'
}

# least FILE, and the mean of the fastest quarter: noise only ever adds time.
least() {
    sort -g "$1" | sed -n 1p
}

best_quarter() {
    sort -g "$1" | awk '{ x[NR] = $1 } END { n = int((NR + 3) / 4); for (i = 1; i <= n; i++) s += x[i]; print s / n }'
}

# show NAME FORMAT EXPRESSION [TARGET]: prints an awk expression, and whether `x TARGET` holds.
show() {
    awk -v name="$1" -v target="${4:-}" "BEGIN { x = $3; ok = ${4:+x }${4:-1}
        printf \"%-58s %14s  %s\\n\", name, sprintf(\"$2\", x), target ? (ok ? \"meets \" : \"MISSES \") target : \"\" }"
}

run_bytes() {
    cat job.run/* | wc -c
}

# compare_promise FAULT POINTS: from FAULT.before, .after and .promises, which has the recorded
# seconds, the saving, its kind and, if it has a range, the two ends on each line.
compare_promise() {
    local seconds saving kind low high promised real
    read -r seconds saving kind low high < <(least "$1.promises")
    promised="100 * $saving / $seconds" real="100 * (1 - $(least "$1.after") / $(least "$1.before"))"
    show "$1: promised, as \`$kind\`" "%.1f%%" "$promised"
    if [ "$high" ]; then
        show "  at least" "%.1f%%" "100 * $low / $seconds"
        show "  at most" "%.1f%%" "100 * $high / $seconds"
    fi
    show "  really saved" "%.1f%%" "$real"
    show "  difference" "%.1f points" "sqrt(($promised - $real) ^ 2)" "<= $2"
}

# water_box NANOMETRES STEPS: writes md.tpr for GROMACS.
water_box() {
    export GMX_MAXBACKUP=-1
    printf '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n[ system ]\nwater\n[ molecules ]\n' >topol.top
    printf 'integrator = md\nnsteps = %s\ndt = 0.002\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n' "$2" >md.mdp
    gmx solvate -cs spc216.gro -box "$1" -o water.gro -p topol.top &>/dev/null
    gmx grompp -f md.mdp -c water.gro -p topol.top -o md.tpr -maxwarn 2 &>/dev/null
}

# flow_case FOLDER STEPS METHOD: OpenFOAM's flow over a step, split between two ranks. The method
# `simple` splits it evenly, and `manual` gives rank 1 nine tenths of the cells.
flow_case() (
    export WM_PROJECT_DIR=/usr/share/openfoam
    cp -r /usr/share/doc/openfoam-examples/examples/incompressible/simpleFoam/pitzDaily "$1"
    cd "$1" || exit
    gunzip -rq .
    sed -i "/^functions/,\$d; s/^\(endTime\|writeInterval\) .*/\1 $2;/" system/controlDict
    cat >system/decomposeParDict <<END
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2;
method $3;
simpleCoeffs { n (2 1 1); delta 0.001; }
manualCoeffs { dataFile "owners"; }
END
    {
        echo 'FoamFile { version 2.0; format ascii; class labelList; object owners; } ('
        seq 12225 | awk '{ print ($1 > 1200) }'
        echo ')'
    } >constant/owners
    blockMesh
    decomposePar
)
