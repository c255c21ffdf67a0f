#!/usr/bin/env bats
# Energy from made-up sensors, and from a stand-in for Slurm's accounting.

load ../support/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir sys
    export FORERUN_SYSFS=$PWD/sys
}

needs_no_gpu() {
    if ldconfig -p | grep -q libnvidia-ml; then skip "this host has NVML"; fi
}

@test "a host's power gives joules, energy-delay and the share of waiting" {
    mkdir -p sys/class/hwmon/hwmon0
    echo power_meter >sys/class/hwmon/hwmon0/name
    echo 250000000 >sys/class/hwmon/hwmon0/power1_average
    record mpich 2 "$(build mpich scenes.c)" steady 500
    is '.energy.mean_watts | round' 250
    is '[.energy.joules / .runtime_s, .energy.energy_delay_js / .runtime_s / .runtime_s | round]' '[250,250]'
    is '.energy.by_host[0].watts | map(round) | unique' '[250]'
    timing is '.energy | [.waiting_joules > 0, ([.regions[].joules] | add) / .joules > 0.95]' '[true,true]'
    has "$(forerun report job.run)" "a mean of 250 W"
    has "$(forerun report job.run --energy)" "node by hwmon"
    has "$(forerun top job.run --once)" "power 250 W"
    has "$(forerun doctor)" "node by hwmon"
}

@test "GPUs are read through NVML, by their counter or else their power" {
    gcc -shared -fPIC "$ROOT/tests/programs/nvml_mock.c" -o libnvidia-ml.so.1
    LD_LIBRARY_PATH=$PWD forerun record -o job.run -- sleep 1
    is '.energy | [.mean_watts > 225, .mean_watts < 275, .by_host[0].gpu_joules == .joules]' '[true,true,true]'
}

@test "other graphics do not displace NVML, and a partial total says what it covers" {
    gcc -shared -fPIC "$ROOT/tests/programs/nvml_mock.c" -o libnvidia-ml.so.1
    mkdir -p sys/class/hwmon/hwmon0
    echo i915 >sys/class/hwmon/hwmon0/name
    echo 5000000 >sys/class/hwmon/hwmon0/power1_average
    LD_LIBRARY_PATH=$PWD forerun record -o job.run -- sleep 1
    is '.energy | [.mean_watts > 225, .covers, .by_host[0].sensors]' '[true,"GPUs only","GPUs by NVML"]'
    has "$(forerun report job.run)" "J (GPUs only), a mean of"
    has "$(forerun top job.run --once)" "W (GPUs only)"
}

@test "without sensors, energy is not measured, and one line says why" {
    needs_no_gpu
    forerun record -o job.run -- sleep 0.3
    is .energy null
    has "$(forerun report job.run --energy)" "Energy: not measured: the host has no sensor"
    has "$(forerun top job.run --once)" "power not measured"
}

@test "Slurm's total stands in for sensors, and a sacct that hangs holds nobody" {
    needs_no_gpu
    mkdir bin
    printf '#!/bin/sh\nprintf "7|900|1\\n7.0|100|1\\n7.1|640|9999999999\\n"\n' >bin/sacct
    chmod +x bin/sacct
    PATH=$PWD/bin:$PATH SLURM_JOB_ID=7 forerun record -o job.run -- sleep 0.1
    is '.energy | [.joules, .batch_joules, .waiting_joules]' '[640,640,null]'
    has "$(forerun report job.run)" "Slurm counts 640 J"
    printf '#!/bin/sh\nexec sleep 1000\n' >bin/sacct
    PATH=$PWD/bin:$PATH SLURM_JOB_ID=8 forerun record -o other.run -- sleep 0.1
    is .energy null other.run
}
