#!/usr/bin/env bats
# Jobs under a real slurmctld and slurmd, on the loopback of a test host.
# shellcheck disable=SC2016

load ../support/common
load ../support/hosts

slurm() {
    ip netns exec "$NET-node1" "$@"
}

node_is_idle() {
    [ "$(slurm sinfo -h -o %T)" = idle ]
}

setup_file() {
    needs_root
    command -v slurmctld slurmd sbatch >/dev/null || skip "Slurm is not installed"
    make_hosts 1
    local home=$BATS_FILE_TMPDIR
    export SLURM_CONF=$home/slurm.conf
    mkdir "$home/state" "$home/spool"
    # This plugin touches nothing unless cgroups are asked for, and needs no systemd.
    echo CgroupPlugin=cgroup/v1 >"$home/cgroup.conf"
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
ProctrackType=proctrack/linuxproc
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
    slurm slurmd -D >"$home/slurmd.log" 2>&1 3>&- &
    eventually node_is_idle
    export OMPI_MCA_mpi_yield_when_idle=1
}

teardown_file() {
    remove_hosts
}

# submit OPTION... <SCRIPT: prints the job's id.
submit() {
    (echo '#!/bin/sh' && cat) | slurm sbatch --parsable -o out "$@"
}

queue_is_empty() {
    [ -z "$(slurm squeue -h)" ]
}

@test "srun before record and after it give LAMMPS's usual messages" {
    melt=(lmp -in /usr/share/lammps/examples/melt/in.melt -log none -screen none)
    record openmpi 2 "${melt[@]}"
    read -r count bytes < <(forerun report job.run --json | jq -r '.messages | "\(.count) \(.bytes)"')
    slurm srun -n 2 forerun record -o inside.run -- "${melt[@]}"
    messages_are "$count" "$bytes" inside.run
    slurm forerun record -o outside.run -- srun -n 2 "${melt[@]}"
    messages_are "$count" "$bytes" outside.run
}

@test "the steps of a script get a run each, with the job's id, memory and node-hours" {
    id=$(submit -n 4 <<END
srun forerun record -- $(build openmpi scenes.c) ring 10
srun -n 2 forerun record -- $(build openmpi scenes.c) uneven
END
    )
    eventually queue_is_empty
    messages_are 40 160 "scenes.$id.run"
    is '[.job_id, .ranks, .by_rank[0].peak_bytes > 1e6, .by_rank[0].cpus != null]' "[\"$id\",2,true,true]" "scenes.$id-2.run"
    is '.findings[0] | (.saving_node_hours * 3600 / .saving_s * 1000 | round)' 1000 "scenes.$id-2.run"
    has "$(forerun report "scenes.$id-2.run")" "job $id on $(hostname)"
}

@test "the tasks of a job array get a run each" {
    submit -n 2 --array 1-3 <<<"forerun record -o 'task.%j' -- srun $(build openmpi scenes.c) ring \$SLURM_ARRAY_TASK_ID"
    eventually queue_is_empty
    [ "$(for run in task.*; do forerun report "$run" --json | jq .messages.count; done | sort | xargs)" = "2 4 6" ]
}

@test "after scancel the run names the deadlock, and no collector is left" {
    id=$(submit -n 2 <<<"srun forerun record -o job.run -- $(build openmpi scenes.c) hang")
    eventually is .deadlock '[0,1]'
    slurm scancel "$id"
    eventually queue_is_empty
    is '[.complete, .messages.count, .deadlock]' '[false,200,[0,1]]'
    eventually collectors_are_gone
}

@test "a job that is killed at its time limit keeps its run, within its budget" {
    id=$(submit -n 2 --time 10 <<<"forerun record --budget 300kB -o job.run -- srun $(build openmpi scenes.c) steady 1000000")
    eventually is '.messages.count > 5e4' true
    # A limit is a whole minute or more, but an end may be any second.
    slurm scontrol update JobId="$id" EndTime=now+2
    eventually queue_is_empty
    has "$(cat out)" "DUE TO TIME LIMIT"
    is '[.complete, .messages.count > 5e4, .traced_s < .runtime_s, .blocked[].rank]' '[false,true,true,0,1]'
    [ "$(cat job.run/* | wc -c)" -le 300000 ]
}
