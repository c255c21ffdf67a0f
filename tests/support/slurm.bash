# shellcheck shell=bash
# A real slurmctld and slurmd, on the loopback of a test host.

slurm() {
    ip netns exec "$NET-node1" "$@"
}

node_is_idle() {
    [ "$(slurm sinfo -h -o %T)" = idle ]
}

# start_slurm TRACKING: linuxproc or cgroup.
start_slurm() {
    needs_root
    command -v slurmctld slurmd sbatch >/dev/null || skip "Slurm is not installed"
    make_hosts 1
    local home=$BATS_FILE_TMPDIR
    export SLURM_CONF=$home/slurm.conf TRACKING=$1
    mkdir -p "$home/state" "$home/spool" "$home/cgroup/freezer"
    # This plugin touches nothing unless cgroups are asked for, and needs no systemd.
    printf '%s\n' CgroupPlugin=cgroup/v1 "CgroupMountpoint=$home/cgroup" >"$home/cgroup.conf"
    local mount_freezer="mount -t cgroup -o freezer none $home/cgroup/freezer"
    [ "$1" = cgroup ] || mount_freezer=true
    slurm sh -c "$mount_freezer" || skip "this kernel or container has no cgroup freezer"
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/$1
TaskPlugin=task/none
MpiDefault=pmix
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=3
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
    slurm slurmctld -D >"$home/slurmctld.log" 2>&1 3>&- &
    slurm sh -c "$mount_freezer && exec slurmd -D" >"$home/slurmd.log" 2>&1 3>&- &
    eventually node_is_idle
    export OMPI_MCA_mpi_yield_when_idle=1
}

teardown_file() {
    remove_hosts
    # slurmd leaves an empty group.
    local freezer=$BATS_FILE_TMPDIR/cgroup/freezer
    [ "${TRACKING:-}" != cgroup ] ||
        unshare -m sh -c "mount -t cgroup -o freezer none $freezer && rmdir $freezer/slurm_$(hostname -s)" 2>/dev/null || true
}

# submit OPTION... <SCRIPT: prints the job's id.
submit() {
    (echo '#!/bin/sh' && cat) | slurm sbatch --parsable -o out "$@"
}

queue_is_empty() {
    [ -z "$(slurm squeue -h)" ]
}

# tallies_are TEXT: stops the scene `tally`, once a second signal has had time to come.
tallies_are() {
    sleep 2
    touch stop
    eventually queue_is_empty
    [ "$(grep ^signal out | sort | xargs)" = "$1" ] || { cat out && false; }
    rm stop out
}
