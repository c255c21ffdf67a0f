#!/usr/bin/env bats
# Jobs across three hosts, started through each launcher's remote path.
# shellcheck disable=SC2086

load ../support/common
load ../support/hosts

setup_file() {
    needs_root
    make_hosts 3
    export OPENMPI="mpiexec.openmpi --mca plm_rsh_agent $RSH --mca pml ob1 --mca btl self,vader,tcp --mca osc pt2pt
        --mca btl_tcp_if_include eth0 --mca oob_tcp_if_include eth0 --mca mpi_yield_when_idle 1
        --mca rtc ^hwloc --bind-to none -x OMP_NUM_THREADS=1 --host node1:2,node2,node3 -n 4"
    OPENMPI=${OPENMPI//$'\n'/}
    export MPICH="mpiexec.mpich -launcher rsh -launcher-exec $RSH -iface eth0 -hosts node1,node2,node3 -n 3"
}

teardown_file() {
    remove_hosts
}

teardown() {
    rm -f "$BATS_FILE_TMPDIR"/hide.*
}

@test "every mode matches across hosts, and their clocks are brought together" {
    own=$(on node1 forerun record -o job.run -- $OPENMPI "$(build openmpi modes.c)")
    is '[.messages[]]' "$own"
    is '[.complete, [.by_host[].host], .clock_error_s > 0 and .clock_error_s < 0.02]' '[true,["node1","node2","node3"],true]'
}

@test "samples fall into their bursts though each host's clock is shifted" {
    on node1 forerun record -o job.run -- $MPICH "$(build mpich scenes.c)" uneven
    is '[.complete, .hosts]' '[true,3]'
    timing is '.regions[] | select(.name == "crunch") | .exclusive_s > 1' true
}

@test "inside the launcher, ranks on all hosts create one run" {
    on node1 $OPENMPI forerun record -o openmpi.run -- "$(build openmpi scenes.c)"
    messages_are 400 1600 openmpi.run
    on node1 $MPICH forerun record -o mpich.run -- "$(build mpich scenes.c)"
    messages_are 300 1200 mpich.run
    [ "$(echo ./*.run)" = "./mpich.run ./openmpi.run" ]
}

@test "LAMMPS has the same messages on three hosts as on one" {
    melt=(lmp -in /usr/share/lammps/examples/melt/in.melt -log none -screen none)
    record openmpi 4 --bind-to none --mca mpi_yield_when_idle 1 "${melt[@]}"
    read -r count bytes < <(forerun report job.run --json | jq -r '.messages | "\(.count) \(.bytes)"')
    on node1 forerun record -o hosts.run -- $OPENMPI "${melt[@]}"
    messages_are "$count" "$bytes" hosts.run
}

@test "a host that cannot see the run is named, and hangs nothing" {
    mkdir local
    echo "$PWD/local" >"$BATS_FILE_TMPDIR/hide.node3"
    run -0 on node1 forerun record -o local/job.run -- $OPENMPI "$(build openmpi scenes.c)"
    has "$output" "on node3: not recorded"
    is '[.complete, .missing_ranks, .missing_hosts]' '[false,[3],["node3"]]' local/job.run
    has "$(forerun report local/job.run)" "Nothing came from host node3"
}

@test "hosts keep the same windows within one budget" {
    on node1 forerun record --budget 400kB -o job.run -- $OPENMPI "$(build openmpi scenes.c)" ring 40000
    messages_are 160000 640000
    timing is '.traced_s < 0.7 * .runtime_s' true
    [ "$(cat job.run/* | wc -c)" -le 400000 ]
}

@test "the probe tells the link between hosts from that within one" {
    on node1 $OPENMPI forerun probe -o machine.json --time 200ms
    jq -e '[.hosts[].count] == [3] and (.links | keys) == ["between_hosts", "within_host"] and
        [.links.between_hosts.collectives[].ranks] == [2, 3] and
        .links.between_hosts.eager_limit > .links.within_host.eager_limit' machine.json
    forerun machine machine.json
}
