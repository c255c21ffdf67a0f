#!/usr/bin/env bats
# All of MPI, in every language, on both libraries.
# shellcheck disable=SC2016

load ../support/common

@test "every mode of communication is counted as the program counts it" {
    for mpi in $MPIS; do
        for ranks in 2 4; do
            own=$(record "$mpi" "$ranks" "$(build "$mpi" modes.c)")
            is '[.messages[]]' "$own"
            is '[.complete, .ranks, .one_sided[]]' "[true,$ranks,$((3 * ranks)),$((24 * ranks))]"
            is '.regions[] | select(.name == "MPI_Exscan") | .visits' "$ranks"
        done
    done
}

@test "the totals equal Open MPI's own counters for LAMMPS" {
    melt=(lmp -in /usr/share/lammps/examples/melt/in.melt -log none -screen none)
    [ -f "${melt[2]}" ] || skip "lammps-examples is not installed"
    mpiexec.openmpi -n 2 --mca pml ob1,monitoring --mca pml_monitoring_enable 2 \
        --mca pml_monitoring_enable_output 3 --mca pml_monitoring_filename own "${melt[@]}"
    record openmpi 2 "${melt[@]}"
    read -r count bytes < <(awk '$1 == "E" { n += $6; b += $4 } END { print n, b }' own.*.prof)
    messages_are "$count" "$bytes"
    is '[.regions[] | select(.kind == "sampled" and .name != "(preempted)")][0].name' '"LAMMPS_NS::PairLJCut::compute"'
}

@test "recording works inside the launcher, with one summary" {
    for mpi in $MPIS; do
        run -0 "mpiexec.$mpi" -n 4 forerun record -o "$mpi.run" -- "$(build "$mpi" scenes.c)" ring 20
        [ "$(grep -c 'next: forerun report' <<<"$output")" = 1 ]
        messages_are 80 320 "$mpi.run"
    done
}

@test "the three Fortran bindings are recorded once, at the program's own line" {
    line=$(grep -n 'call MPI_Send' "$ROOT/tests/programs/ring.F90" | cut -d: -f1)
    for mpi in $MPIS; do
        for binding in 1 2 3; do
            record "$mpi" 2 "$(build "$mpi" ring.F90 -DBINDING=$binding)"
            messages_are 20 240
            is '.sites[] | select(.call == "MPI_Send") | [.visits, .where]' "[20,\"rings::pass (ring.F90:$line)\"]"
            is '[.regions[] | select(.kind == "mpi") | .visits] | add' 70
        done
    done
}

@test "C++ names are demangled, and an exception through MPI stops nothing" {
    for mpi in $MPIS; do
        record "$mpi" 2 "$(build "$mpi" ring.cpp)"
        messages_are 20 240
        is '.sites[] | select(.call == "MPI_Sendrecv_replace") | .function' '"grid::Ring<int>::pass"'
        is '.regions[] | select(.name == "exchange") | .visits' 20
    done
}

@test "mpi4py, which loads MPI late, is recorded" {
    /usr/bin/python3 -c 'import mpi4py' || skip "python3-mpi4py is not installed"
    record openmpi 2 /usr/bin/python3 -m mpi4py.bench ringtest -l 100 -n 16
    messages_are 200 3200
}

@test "threads that call MPI at once are matched" {
    for mpi in $MPIS; do
        record "$mpi" 2 "$(build "$mpi" scenes.c)" threads
        messages_are 3000 12000
        is .locations 8
    done
}

@test "MPI_Pcontrol leaves a stretch out, and later messages still match" {
    for mpi in $MPIS; do
        record "$mpi" 2 "$(build "$mpi" scenes.c)" pauses
        messages_are 140 560
        is '[.by_rank[].unrecorded_s > 0.09]' '[true,false]'
    done
}

@test "a polling loop is one wait, whether it spins or sleeps" {
    for mpi in $MPIS; do
        for nap_us in 0 100; do
            record "$mpi" 2 "$(build "$mpi" scenes.c)" nap "$nap_us"
            messages_are 1 4
            timing is '.wait_causes[0] | [.kind, .call, .cause.function]' '["polling","MPI_Test","(sleep or I/O)"]'
            timing is '.by_rank[0].sleeping_s > 0.35 and .waits.late_sender_s == 0' true
        done
    done
}

@test "the description of each ABI agrees with its header" {
    [ "$(mpiexec.openmpi -n 1 "$(build openmpi abi.c)")" = "Open MPI" ]
    [ "$(mpiexec.mpich -n 1 "$(build mpich abi.c)")" = MPICH ]
}

@test "the table has every function of both headers, with its number of arguments" {
    for mpi in $MPIS; do
        table_has_functions_of "$mpi"
    done
}

@test "fine-grained work between polls is computing" {
    record mpich 1 "$(build mpich scenes.c)" probing
    timing is '.time.compute_s > 0.1' true
}
