#!/usr/bin/env bats
# Under proctrack/cgroup, Slurm signals only the process that it has started.

load ../support/common
load ../support/hosts
load ../support/slurm

setup_file() {
    start_slurm cgroup
}

@test "scancel -s reaches each rank once, with record inside srun or around it" {
    for line in "srun forerun record" "forerun record -- srun"; do
        id=$(submit -n 2 <<<"$line '$(guest signals)' tally")
        eventually are_ready 2
        slurm scancel -s USR1 "$id"
        slurm scancel -s TERM "$id"
        tallies_are "signal 10: 1 signal 10: 1 signal 15: 1 signal 15: 1"
    done
}

@test "--signal warns each rank of the time limit once, and B: the script's own program" {
    program=$(guest signals)
    id=$(submit -n 2 --time 10 --signal USR1@300 <<<"srun forerun record '$program' tally")
    eventually are_ready 2
    slurm scontrol update JobId="$id" TimeLimit=2
    eventually grep -q ^woken out
    tallies_are "signal 10: 1 signal 10: 1"
    id=$(submit --time 10 --signal B:USR2@300 <<<"exec forerun record '$program' tally")
    eventually are_ready 1
    slurm scontrol update JobId="$id" TimeLimit=2
    eventually grep -q ^woken out
    tallies_are "signal 12: 1"
}
