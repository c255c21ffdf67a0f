# shellcheck shell=bash
# The tables of docs/predicting.md. They are simulations, and so the same on any machine.

# predicted RUN [OPTION]...
predicted() {
    forerun predict "$1" --machine bgp "${@:2}" --json | jq .predicted_s
}

# row PATTERN BYTES_IN_ALL EXPONENT WORK RANKS...: a message has the bytes over ranks^EXPONENT.
row() {
    local ranks cells=
    for ranks in "${@:5}"; do
        forerun synth "$1" --ranks "$ranks" --steps 2 --work "$4" --force -o job.run \
            --bytes "$(awk "BEGIN { print int($2 / $ranks ^ $3) }")" 2>/dev/null
        cells+=$(awk "BEGIN { printf \" %.1f%% |\", 100 * ($(predicted job.run --topology mesh) / $(predicted job.run --topology torus) - 1) }")
    done
    echo "| \`$1\` |$cells"
}

echo "mesh over torus, on 512 to 8,192 nodes"
row halo3d 65536 0 10ms 512 1024 2048 4096 8192
row halo2d 65536 0 10ms 512 1024 2048 4096 8192
row wavefront 65536 0 1ms 512 1024 2048 4096 8192
row allreduce 8 0 1ms 512 1024 2048 4096 8192
row pencil-fft 2097152 0.5 10ms 512 1024 2048 4096 8192
row alltoall 33554432 1 0s 512 1024

echo "slowdown by noise, on 8 to 32,768 ranks"
for pattern in allreduce halo3d; do
    for noise in 1kHz:25us 10Hz:2.5ms; do
        cells=
        for ranks in 8 64 512 4096 32768; do
            forerun synth $pattern --ranks $ranks --steps $((ranks > 512 ? 30 : 1000)) --force -o job.run 2>/dev/null
            cells+=$(awk "BEGIN { printf \" %.2f |\", $(predicted job.run --topology none --noise $noise) / $(predicted job.run --topology none) }")
        done
        echo "| \`$pattern\` | \`$noise\` |$cells"
    done
done
