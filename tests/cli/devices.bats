#!/usr/bin/env bats
# OpenCL on PoCL, and CUDA on a stand-in for CUPTI.

load ../support/common

# record_opencl SCENE: it prints the same with and without the recorder.
record_opencl() {
    local program plain
    export POCL_CACHE_DIR=$BATS_FILE_TMPDIR/pocl
    program=$(build none opencl.c -Wl,--no-as-needed -lOpenCL)
    plain=$("$program" "$1")
    forerun record -o job.run -- "$program" "$1" >out
    [ "$(head -1 out)" = "$plain" ]
}

# setting NAME: of the build.
setting() {
    sed -n "s/^$1:[A-Z]*=//p" "$BUILD/CMakeCache.txt"
}

# record_cuda [SCENE]
record_cuda() {
    [ -e "$BUILD/lib/forerun/libforerun-cuda.so" ] || skip "the CUDA toolkit was not found"
    gcc -O1 -g -shared -fPIC -isystem "$(setting cuda_INCLUDE_DIR)" -isystem "$(setting cupti_INCLUDE_DIR)" \
        "$ROOT/tests/programs/cupti_mock.c" -o libcupti-mock.so -ldl
    gcc -O1 -g "$ROOT/tests/programs/cuda.c" "$PWD/libcupti-mock.so" -o cuda -lpthread
    forerun record -o job.run -- ./cuda "$@" >out 2>&1
    grep -qx "done" out
}

# visits_are KIND EXPECTED: the regions of that kind, by name.
visits_are() {
    is "[.regions[] | select(.kind == \"$1\" and .name != \"(device idle)\") | \"\(.name) \(.visits)\"]
        | sort | join(\", \")" "\"$2\""
}

DEVICE_FINDINGS='[.findings[] | select(.kind == "device-idle" or .kind == "copy-overlap")]'

@test "each kind of OpenCL command is counted, and a refused one is a call alone" {
    record_opencl commands
    is .complete true
    visits_are device "copy on device 2, copy to device 2, copy to host 2, fill 1, map 1, stir 7, unmap 1"
    is '[.regions[] | select(.kind == "device-call") | {(.name): .visits}] | add
        | [.clEnqueueNDRangeKernel, .clEnqueueReadBuffer, .clEnqueueMapBuffer, .clBuildProgram]' '[7,3,2,1]'
}

@test "the host waits for a chain of kernels across queues, behind a user event" {
    record_opencl chain
    visits_are device "copy to device 1, copy to host 1, stir 20"
    timing is '[.wait_causes[] | select(.call == "clWaitForEvents") | [.kind, .count]]' '[["device",1]]'
    timing is '.regions[] | select(.name == "stir") | .critical_s > 0.5 * .inclusive_s' true
}

@test "thousands of commands may be queued at once" {
    record_opencl backlog
    is .complete true
    visits_are device "copy to device 1, copy to host 1, stir 5000"
}

@test "a device that idles while the host works is found" {
    record_opencl idle
    timing is "$DEVICE_FINDINGS | [.[0].kind, .[0].function]" '["device-idle","prepare"]'
    timing is "${DEVICE_FINDINGS}[0].saving_s / .runtime_s | . > 0.05 and . < 0.6" true
    timing has "$(forerun report job.run)" "waits for it in clFinish in"
}

@test "copies that could overlap are found, at the call that asked for them" {
    record_opencl copies
    line=$(grep -n 'clEnqueueWriteBuffer(copies' "$ROOT/tests/programs/opencl.c" | cut -d: -f1)
    timing is "$DEVICE_FINDINGS | map([.kind, .line])" "[[\"copy-overlap\",$line]]"
    timing is "${DEVICE_FINDINGS}[0].saving_s <= (.regions[] | select(.name == \"copy to device\").inclusive_s) * 1.01" true
    has "$(forerun report job.run)" "Copies of 1.01 GB"
}

@test "a host that works during its kernels has neither fault" {
    record_opencl idle-mended
    is "$DEVICE_FINDINGS" '[]'
}

@test "the descriptions of OpenCL and OMPT agree with their headers" {
    clang -I "$ROOT/src" "$ROOT/tests/programs/runtime_abi.c" -o abi
    ./abi
}

@test "CUDA's work is counted once, in order, and linked to the program's calls" {
    record_cuda
    is .complete true
    is '[.regions[] | select(.name | test("stir")) | [.visits, (.inclusive_s * 1000 | round)]]' '[[12,120]]'
    is '[.regions[] | select(.kind == "device" and (.name | test("stir|idle") | not)) | "\(.name) \(.visits)"] | sort' \
        '["copy between devices 3","copy to device 3","copy to host 1","fill 3"]'
    visits_are device-call "cudaDeviceSynchronize 1, cudaFree 1, cudaLaunchKernel 12, cudaMemcpy 1, cudaMemcpyAsync 3, cudaMemcpyPeerAsync 3, cudaMemsetAsync 3"
    timing is '[.wait_causes[] | select(.kind == "device" and (.call | startswith("cuda"))) | [.call, .function]] | sort' \
        '[["cudaDeviceSynchronize","step"],["cudaFree","step"],["cudaMemcpy","step"]]'
    timing is '.regions[] | select(.name | test("stir")) | .critical_s > 0.06' true
}

@test "records that CUPTI drops make the run incomplete" {
    record_cuda dropping
    is .complete false
    has "$(forerun report job.run)" "17 events lost"
}

@test "if another tool has CUPTI, one line says so and the program runs on" {
    record_cuda taken
    has "$(cat out)" "CUDA is not recorded: taken"
    is '[.regions[] | select(.kind | startswith("device"))]' '[]'
}

@test "a program that profiles itself gets CUPTI, before CUDA has started or after" {
    for moment in early late; do
        rm -rf job.run
        record_cuda "profiled-$moment"
        has "$(cat out)" "subscribed: 0"
        is .complete false
        has "$(forerun report job.run --json)" "the program profiles itself"
    done
    is '.regions[] | select(.name | test("stir")) | .visits' 8
}
