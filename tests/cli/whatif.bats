#!/usr/bin/env bats
# `probe`, `machine`, `synth`, `record --noise`, and `predict` for other machines.
# shellcheck disable=SC2016

load ../support/common

SAMPLE=$ROOT/tests/data/machine-1.json
# Open MPI does not free all that it allocates.
LEAKY=ASAN_OPTIONS=detect_leaks=0

# holds FILTER WORD...: for the JSON that `forerun WORD...` prints.
holds() {
    forerun "${@:2}" --json >answer.json
    jq -e "$1" answer.json >/dev/null && return
    echo "$1 does not hold for $(cat answer.json)"
    return 1
}

@test "each MPI is probed, and a run is predicted from its file" {
    mkdir disk
    for mpi in $MPIS; do
        env "$LEAKY" "mpiexec.$mpi" -n 2 forerun probe -o "$mpi.json" --time 300ms --dir disk
        [ -z "$(ls -A disk)" ]
        holds '.links[0] | .name == "within_host" and .latency_s > 0 and .bytes_per_s > 0 and .eager_bytes > 100' \
            machine "$mpi.json"
        holds '(.kernels | length) == 5 and (.file_systems[0] | .ranks == 2 and (.operations | length) == 9)' \
            machine "$mpi.json"
        jq -e '.links.within_host.collectives[0] | .ranks == 2 and (.us | length) == 10' "$mpi.json"
    done
    record openmpi 2 "$BUILD/lib/forerun/heat" >/dev/null
    holds '.predicted_s == .recorded_s' predict job.run --recorded-on openmpi.json --machine openmpi.json
    holds '.predicted_s > .baseline_s and .split.transfer_s > .baseline.split.transfer_s' \
        predict job.run --recorded-on openmpi.json --latency +1ms
    holds '.predicted_s >= .baseline_s' predict job.run --recorded-on openmpi.json --noise probed
    holds '.topology == "torus:2" and (.assumptions | any(test("estimated from the run")))' \
        predict job.run --topology torus:2
}

@test "the probe finds the eager limit that Open MPI is given" {
    env "$LEAKY" mpiexec.openmpi -n 2 --mca btl self,tcp --mca btl_tcp_eager_limit 20000 forerun probe --time 100ms
    holds '.links[0].eager_bytes | . > 19900 and . <= 20000' machine machine.json
}

@test "the probe refuses at once what it cannot do, and keeps what is there" {
    echo mine >machine.json
    run -1 forerun probe
    has "$output" "--force"
    run ! mpiexec.mpich -n 2 forerun probe -o new.json --dir nowhere
    has "$output" "cannot probe nowhere on rank 0: No such file or directory"
    run -1 forerun probe -o new.json --mpi-library libm.so.6
    has "$output" "neither Open MPI nor of the MPICH family"
    [ "$(ls)" = machine.json ]
    [ "$(cat machine.json)" = mine ]
}

@test "a probe that is ended removes its files" {
    mkdir disk
    forerun probe --time 4s --dir disk 2>log &
    eventually grep -q 'measuring files' log
    eventually compgen -G 'disk/*'
    kill $!
    wait $! || true
    [ -z "$(ls -A disk)" ]
}

@test "the first format of machine files opens, also as an editor saves it" {
    forerun machine "$SAMPLE" --size 128^3 --ranks 8 --json >expected.json
    diff <(jq -S 'del(.notes, .kernel_checks)' expected.json) <(jq -S . "$ROOT/tests/data/machine-1-shown.json")
    iconv -f UTF-8 -t UTF-16 "$SAMPLE" >wide.json
    run -1 forerun machine wide.json
    has "$output" --encoding
    forerun machine wide.json --encoding UTF-16
    (printf '\xef\xbb\xbf# my machine\r\n' && sed 's/$/\r/; s/"links"/"Links"/' "$SAMPLE") >saved.json
    forerun machine saved.json --size 128^3 --ranks 8 --json | diff - expected.json
    run -0 forerun machine "$SAMPLE" --link between-sites --latency 1ms
    has "$output" "between_sites with a latency of 1.00 ms"
    sed 's/"version": 1/"version": 2/' "$SAMPLE" >newer.json
    run -1 forerun machine newer.json
    has "$output" "newer.json: version: 2 is newer"
}

@test "every pattern is a whole run, also after a trip through OTF2" {
    for pattern in halo2d halo3d alltoall allreduce pencil-fft wavefront; do
        forerun synth $pattern --ranks 12 --steps 2
        is '[.complete, .messages.unmatched]' '[true,0]' $pattern.run
        forerun export $pattern.run --format otf2 -o $pattern
        native=$(forerun predict $pattern.run --machine bgp --topology mesh:2x2x3 --json | jq .predicted_s)
        holds ".predicted_s / $native | . > 0.999 and . < 1.001" predict $pattern/*.otf2 --machine bgp --topology mesh:2x2x3
    done
    forerun synth allreduce --ranks 2 --steps 1 --work 1s -o one.run
    holds '.split | .compute_s == 1 and .startup_s == 0' predict one.run
    run -1 forerun synth halo2d
    has "$output" "add --force"
}

@test "a faster function is so with its part of its callees, and without a namesake" {
    for flag in -g -g0; do
        forerun record --force -o job.run -- "$(build none callees.c "$flag")"
        is '[.regions[].name | select(startswith("solve"))] | index("solve_") != null' true
        timing holds '.speedups[0].affected_s / .baseline_s | . > 0.15 and . < 0.5' predict job.run --speedup solve=2
        timing holds '.speedups[0].affected_s / .baseline_s > 0.9' predict job.run --speedup main=2
    done
}

@test "a sweep gives a table and the latency that is tolerated" {
    forerun synth allreduce --ranks 16 --work 1ms
    run -0 forerun predict allreduce.run --sweep latency=25us,250us
    has "$output" "25us 11.0 ms +10%"
    has "$output" "250us 20.0 ms 2 times"
    has "$output" "1% 2.50 us 5% 12.5 us 10% 25.0 us"
    holds '[.sweep.points[].topology] == ["torus:4x4", null]' predict allreduce.run --sweep topology=torus:4x4,none
    holds '[.sweep.points[].value][:3] == ["+0us", "+1us", "+2us"]' predict allreduce.run --sweep latency=0us..+8us
    holds '[.sweep.points[].predicted_s] == [0.005, 0.0025]' predict allreduce.run --sweep speedup=work=2,4
    holds '.sweep.points[4] | .value == "work=4" and .predicted_s == 0.0025' \
        predict allreduce.run --sweep speedup=work=1..16
}

@test "a prediction tells of a busy probe, and of options that do less than they seem to" {
    forerun synth halo3d --ranks 8
    forerun synth allreduce --ranks 1
    jq '.noise = "30Hz:10ms"' "$SAMPLE" >busy.json
    echo '{"version": 1}' >bare.json
    jq '.ranks_per_node = 8' "$SAMPLE" >wide.json
    while IFS='|' read -r words text; do
        read -ra words <<<"$words"
        run -0 forerun "${words[@]}"
        has "$output" "$text"
    done <<EOF
machine busy.json|busy.json lost 30% of its time to other work
predict halo3d.run --machine busy.json|busy.json lost 30% of its time
predict halo3d.run --recorded-on busy.json|busy.json lost 30% of its time
predict halo3d.run --machine bgp --ranks-per-node 8|fewer cores than ranks
predict halo3d.run --machine bgp --topology sites:2x4|No link between sites is known
predict halo3d.run --dedicated-cores|CPU time was not measured
predict halo3d.run --mapping random|all nodes are equally near
predict halo3d.run --machine busy.json|noise of busy.json is left out
predict halo3d.run --machine bare.json|has no link within or between hosts
predict halo3d.run --machine wide.json|stays on one host
predict halo3d.run --seed 1|The seed has no effect
predict allreduce.run --latency 1ms|no messages or collectives
EOF
    holds '.assumptions | length == 2' predict halo3d.run --machine bgp --ranks-per-node 4 --mapping random --seed 1
}

@test "options stand for a link that a machine file lacks" {
    echo '{"version": 1, "kernels": {"stencil": {"us": "n"}}}' >bare.json
    run -0 forerun machine bare.json
    has "$output" "has no links, so messages take no time"
    holds '.notes[0] | test("has no links")' machine bare.json
    run -1 forerun machine bare.json --link between_hosts --latency 1ms
    holds '.kernels[0].communication_s | . > 0.001 and . < 0.00101' \
        machine bare.json --link between_hosts --latency 1ms --bandwidth 1GB/s --size 1000 --ranks 2
}

@test "wrong wishes get clear errors" {
    forerun synth halo3d
    while IFS='|' read -r code words text; do
        read -ra words <<<"$words"
        run "-$code" forerun "${words[@]}"
        has "$output" "$text"
    done <<EOF
1|predict halo3d.run --topology torus:2x2x2|torus:2x2x2 has 8 nodes
2|predict halo3d.run --topology donut|--topology
2|predict halo3d.run --latency 5|with its unit
2|predict halo3d.run --bandwidth 5ms|such as 10GB/s
2|predict halo3d.run --noise 1kHz:1ms|--noise
2|predict halo3d.run --sweep colour=red|the name of an option
2|predict halo3d.run --sweep latency=1us,fast|not \`fast\`
1|predict halo3d.run --mapping zyx|needs a torus or a mesh
1|predict halo3d.run --noise probed|needs a machine file with noise
1|predict halo3d.run --machine nowhere.json|nowhere.json is no machine file
1|predict halo3d.run --move /a=/b|needs a machine file that describes /b
1|predict halo3d.run --move /a=/b --recorded-on $SAMPLE|/b is on no file system
1|predict halo3d.run --move /a=/scratch --recorded-on $SAMPLE|used no file under /a
2|synth halo4d|no pattern
2|synth halo2d --grid 4x4 --ranks 8|has 16 ranks
2|synth halo3d --ranks 1000000 --steps 1000000|fewer --steps
125|record --noise 200 -- true|--noise
EOF
}

@test "injected noise reaches every thread, and cuts no sleep short" {
    forerun record -o job.run --noise 100Hz:3ms -- "$(build none sleeper.c)" >out
    jq -e '.cut == 0 and (.lost | min > 0.12)' out
    is '.notes | any(test("Noise was injected: interruptions of 3.00 ms at 100 Hz"))' true
    for mpi in $MPIS; do
        forerun record --force -o job.run --noise 100Hz:3ms -- "mpiexec.$mpi" -n 1 "$(build none sleeper.c)" >out
        jq -e '.cut == 0 and (.lost | min > 0.12)' out
    done
}
