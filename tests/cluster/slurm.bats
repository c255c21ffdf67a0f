#!/usr/bin/env bats
# Jobs under Slurm.
# shellcheck disable=SC2016

load ../support/common
load ../support/hosts
load ../support/slurm

setup_file() {
    start_slurm linuxproc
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

@test "a signal that Slurm sends to every process of a step comes once" {
    id=$(submit -n 2 <<<"srun forerun record -o job.run -- '$(guest signals)' tally")
    eventually are_ready 2
    slurm scancel -s USR1 "$id"
    tallies_are "signal 10: 1 signal 10: 1"
}

@test "--export=NONE is named as the cause of a gap" {
    script="forerun record --force -o job.run -- sh -c 'cat /etc/passwd; srun \$0 /bin/cat /etc/passwd'"
    slurm sh -c "$script --export=NONE"
    lacks "because of --export=NONE"
    SLURM_EXPORT_ENV=NONE slurm sh -c "$script -n1"
    lacks "SLURM_EXPORT_ENV"
    SLURM_EXPORT_ENV=NONE slurm sh -c "$script --export=ALL"
    is '[.complete, .ranks]' '[true,2]'
}

@test "srun --bcast may copy forerun" {
    slurm srun -n 2 --bcast="$PWD/copy" forerun record -o job.run -- "$(build openmpi scenes.c)"
    messages_are 200 800
}
