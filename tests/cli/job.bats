#!/usr/bin/env bats
# The report on a whole job: its steps, its losses, and the faults in how it was launched.
# shellcheck disable=SC2016 # other shells expand these

load ../support/common

adds_up() {
    is '(.job.useful_s + ([.losses[].lost_s] | add) - .job.runtime_s) | fabs < 1e-6' true
}

# lost KIND: a jq expression for that loss, as a share of the job.
lost() {
    echo "(([.losses[] | select(.kind == \"$1\").lost_s] | add // 0) / .job.runtime_s)"
}

@test "a script is covered from start to end, and its serial step and its pause are priced" {
    cp "$(build none waste.c -DPLAIN)" post
    forerun record -o job.run -- sh -c 'mpiexec.mpich -n 2 "$0" even 400; sleep 0.5; ./post even 1500; echo done >log' \
        "$(build mpich waste.c)"
    adds_up
    is '[.job.cores, (.job.steps[] | [.step, (.program | split("/")[-1]), .ranks])]' '[2,[1,"waste",2],[3,"sleep",1],[4,"post",1]]'
    is '[.job.runtime_s > 2.4, .steps, .step, .job.steps[2].begin_s > 0.9]' '[true,1,1,true]'
    timing is '[.findings[:2][] | [.kind, .step, (.saving_s * 4 | round)]]' '[["serial-step",4,3],["sleep",3,2]]'
    has "$(forerun report job.run)" "post runs on 1 of the job's 2 cores"
    [ "$(forerun report job.run --step 4 --json | jq -c '[.job.cores, [.job.steps[].step], .job.runtime_s < 2.3]')" = '[1,[4],true]' ]
    [ "$(forerun report job.run --step 2 --json | jq '.time.sleeping_s > 2.3')" = true ]
    forerun report job.run --html page.html
}

@test "a driver that waits for its children is not counted, but its own work is" {
    cat >driver.py <<'END'
import subprocess, sys, time
subprocess.run(["mpiexec.mpich", "-n", "2", sys.argv[1], "even", "800"], check=True)
while time.process_time() < 0.8:
    pass
END
    forerun record -o job.run -- /usr/bin/python3 driver.py "$(build mpich waste.c)"
    adds_up
    is '.job.cores' 2
    timing is "[(.findings[] | select(.kind == \"serial-step\").function[:6]), $(lost sleep) < 0.03]" '["python",true]'
}

@test "a monitor in the background is no pause" {
    forerun record -o job.run -- sh -c 'sleep 30 & mpiexec.mpich -n 2 "$0" even 500; kill $!' "$(build mpich waste.c)"
    is "[(.findings | any(.kind == \"sleep\")), $(lost sleep) < 0.03]" '[false,true]'
}

@test "a fault that recurs in more steps than are analysed is one finding, priced for all" {
    forerun record -o job.run -- bash -c 'for _ in {1..20}; do mpiexec.mpich -n 2 "$0" uneven 100; done' "$(build mpich waste.c)"
    adds_up
    timing is '[.findings[] | select(.kind == "imbalance") | [(.saving_s / 0.7 - 1 | fabs < 0.3), (.advice | contains("for 20 steps"))]]' '[[true,true]]'
}

@test "cores that the batch system gave and nobody used are a range" {
    SLURM_JOB_ID=7 SLURM_JOB_CPUS_PER_NODE='3(x2),2' record mpich 2 "$(build mpich waste.c)" even 500
    adds_up
    cores=$(forerun report job.run --json | jq '.locality.by_host[0] | 8 * .cores / .cpus')
    is '[.job.cores, (.findings[0] | .kind, .saving_low_s < .saving_s, .saving_s < .saving_high_s, .remedies[0].changes)]' \
        "[$cores,\"idle-cores\",true,true,\"job-script\"]"
    has "$(forerun report job.run)" "#SBATCH --nodes=1 --ntasks=2 "
}

@test "the launcher of another MPI makes copies, each way round" {
    for pair in openmpi:mpich mpich:openmpi; do
        record "${pair%:*}" 2 "$(build "${pair#*:}" waste.c)" even 900
        adds_up
        is "[.findings[0].kind, (.findings[0].advice | contains(\"another MPI\")), $(lost copies) > 0.1]" '["copies",true,true]'
    done
}

@test "a program without MPI makes copies, unless each has its own arguments" {
    program=$(build none waste.c -DPLAIN)
    for mpi in $MPIS; do
        record "$mpi" 2 "$program" even 600
        is '.findings[0] | [.kind, (.advice | contains("does not use MPI"))]' '["copies",true]'
    done
    record mpich 2 sh -c 'exec "$0" even "$PMI_RANK" 600' "$program"
    is '.findings | any(.kind == "copies")' false
}

@test "work before MPI_Init and after MPI_Finalize is found" {
    for scene in before:Init after:Finalize; do
        record mpich 2 "$(build mpich waste.c)" "${scene%:*}" 800
        timing is ".findings[0] | [.kind, .function, (.saving_s * 5 | round), (.advice | contains(\"${scene/:/ MPI_}\"))]" '["serial","crunch",2,true]'
    done
}

@test "too many threads are named with their runtime and variable, and no other variable is stored" {
    cpus=$(getconf _NPROCESSORS_ONLN)
    OMP_NUM_THREADS=$((4 * cpus)) OMP_WAIT_POLICY=passive PRIVATE_MATTER=hush \
        forerun record -o job.run -- "$(build none waste.c -DPLAIN -fopenmp)" brief 5000
    is '.findings[0] | [.kind, .evidence.runtime, .evidence.variable]' '["shared-core","OpenMP","OMP_NUM_THREADS"]'
    has "$(forerun report job.run)" "OMP_NUM_THREADS is $((4 * cpus)). Start no more than there are CPUs: export OMP_NUM_THREADS=$cpus."
    run ! grep -r hush job.run
}

@test "strangers on the host are a finding beside the imbalance, and no transfer" {
    program=$(build openmpi waste.c)
    hogs=()
    for _ in $(seq "$(getconf _NPROCESSORS_ONLN)"); do
        timeout 60 sh -c 'while :; do :; done' 3>&- &
        hogs+=($!)
    done
    record openmpi 2 "$program" uneven 1200
    kill "${hogs[@]}"
    adds_up
    timing is "[([.findings[].kind] | sort), $(lost transfer) < 0.03, .time.transfer_s < 0.1 * .runtime_s]" '[["busy-host","imbalance"],true,true]'
    # Alone, rank 0 would compute for 1.2 s and rank 1 for 0.36 s, so the mean saves 35%.
    timing is '(.findings[] | select(.kind == "imbalance").saving_s) / .runtime_s - 0.33 | fabs < 0.07' true
    timing [ "$(forerun predict job.run --dedicated-cores --json | jq '.split.compute_s - 0.78 | fabs < 0.1')" = true ]
}

@test "text output has its formatting, its count and one pattern, and a site's own advice" {
    forerun record -o job.run -- "$(build none waste.c -DPLAIN)" dump 600
    is '.findings[0] | [.kind, .evidence.count, (.path | endswith("/field_*.txt")), .evidence.formatting_share > 0.5]' '["output",20,true,true]'
    printf 'program,kind,changes,text\nwaste,output,job-script,Pass --every 10.\n' >site.csv
    FORERUN_ADVICE=site.csv is '.findings[0].remedies[0]' '{"changes":"job-script","text":"Pass --every 10."}'
    [ "$(FORERUN_ADVICE=site.csv forerun report job.run --json | jq '.findings[0].saving_s')" = "$(forerun report job.run --json | jq '.findings[0].saving_s')" ]
    echo nonsense >site.csv
    FORERUN_ADVICE=site.csv run -1 forerun report job.run
    has "$output" site.csv
}

@test "printing through a launcher is one finding, and no busy host" {
    for mpi in openmpi mpich; do
        rm -rf job.run
        record "$mpi" 2 "$(build "$mpi" waste.c)" chatty 200 >log
        [ "$(grep -c '^[0-9.]*e-0.$' log)" = 400000 ]
        is '.findings[] | select(.kind == "printing") | [.ranks, .evidence.bytes]' '[[0],5200000]'
        timing is '[.findings[0].kind, any(.findings[]; .kind == "busy-host" or .kind == "serial")]' '["printing",false]'
    done
}

@test "a thinned run keeps its printing, and has no imbalance for it" {
    sed 's/0 10/0 3/g; s/^thermo.*/thermo_style multi\nthermo 1/; s/^run.*/run 20000/' /usr/share/lammps/examples/melt/in.melt >in.melt
    forerun record --budget 200kB -o job.run -- mpirun.openmpi -n 2 lmp -in in.melt -log none >log
    timing is '.findings[0] | [.kind, .extrapolated]' '["printing",true]'
}

@test "a program that waits for a slow reader prints, but a filter's data is not printing" {
    forerun record -o job.run -- "$(build none waste.c -DPLAIN)" chatty 200 | { sleep 2; cat >log; }
    is '.findings[0] | [.kind, .saving_s > 1]' '["printing",true]'
    forerun record -o filter.run -- head -c 5000000 /dev/zero | { sleep 1; cat >log; }
    [ "$(forerun report filter.run --json | jq 'any(.findings[]; .kind == "printing")')" = false ]
}

@test "a watchdog that is killed has slept, and hides nothing" {
    forerun record -o job.run -- sh -c 'sleep 60 & mpiexec.mpich -n 2 "$0" uneven 1000; kill $!' "$(build mpich waste.c)"
    is '.job.steps[] | select(.program | endswith("/sleep")) | .busy_cores < 0.05' true
    timing is '.findings[0] | [.kind, (.saving_s * 3 | round)]' '["imbalance",1]'
}

@test "the head of a pool is no team, and its workers' threads are counted together" {
    cat >pool.py <<'END'
import multiprocessing, os, numpy
def solve(_):
    a = numpy.random.rand(200, 200)
    for _ in range(10):
        numpy.linalg.solve(a, a)
with multiprocessing.Pool(os.cpu_count()) as pool:
    pool.map(solve, range(100 * os.cpu_count()), 1)
END
    OPENBLAS_NUM_THREADS=1 forerun record -o job.run -- /usr/bin/python3 pool.py
    timing is '[.findings[].kind | select(. == "imbalance" or . == "shared-core")]' '[]'
    OPENBLAS_NUM_THREADS=2 forerun record --force -o job.run -- /usr/bin/python3 pool.py
    timing is '.findings[0].evidence | [.runtime, .variable]' '["OpenBLAS","OPENBLAS_NUM_THREADS"]'
}

@test "a driver that polls, and many short launches, are findings" {
    program=$(build mpich waste.c)
    forerun record -o job.run -- /usr/bin/python3 -c 'import subprocess, sys, time
child = subprocess.Popen(["mpiexec.mpich", "-n", "2", sys.argv[1], "even", "400"])
while child.poll() is None: time.sleep(2.5)' "$program"
    timing is '.findings[0] | [.kind, (.saving_s | round)]' '["sleep",2]'
    forerun record --force -o job.run -- bash -c 'for _ in {1..8}; do mpiexec.openmpi -n 2 "$0" even 20; done' "$(build openmpi waste.c)"
    timing is '[.findings[] | [.kind, .evidence.count]]' '[["short-steps",8]]'
}

@test "two launches that bind to the same core are told so" {
    forerun record -o job.run -- sh -c 'mpiexec.openmpi -n 1 "$0" even 600 & mpiexec.openmpi -n 1 "$0" even 601; wait' "$(build openmpi waste.c)"
    timing is '.findings[0] | [.kind, (.advice | contains("another program of this job"))]' '["shared-core",true]'
}

@test "a dump that is piped into gzip is output" {
    sed 's/^#dump.*atom 50 dump.melt/dump id all atom 2 dump.gz/' /usr/share/lammps/examples/melt/in.melt >in.melt
    grep -q dump.gz in.melt
    record openmpi 2 lmp -in in.melt -screen none
    timing is '.findings[0] | [.kind, (.path | endswith("/dump.gz")), (.evidence.count - 126 | fabs < 10)]' '["output",true,true]'
}

@test "Fortran's formatting is seen in the short bursts between its writes" {
    cat >table.f90 <<'END'
real(8) :: a(50000), t0, t1, writing = 0
a = 1
do step = 1, 30
  do k = 1, 60; do i = 2, size(a); a(i) = (a(i - 1) + a(i)) / 2 + 1d-3; end do; end do
  call cpu_time(t0)
  do i = 1, size(a); write(10, '(I8,F12.5)') i, a(i); end do
  call cpu_time(t1)
  writing = writing + t1 - t0
end do
print '(F6.3)', writing
end
END
    gfortran -O1 -g -w table.f90 -o table
    writing=$(forerun record -o job.run -- ./table)
    timing is ".findings[0] | [.kind, (.evidence.time_s / $writing - 1 | fabs < 0.2)]" '["output",true]'
}
