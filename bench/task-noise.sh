# shellcheck shell=bash
# What `predict --noise` says of task programs, against recordings under real interruptions.
noise=100Hz:2ms

# mean FILE: of the middle three of five.
mean() {
    sort -g "$1" | sed -n 2,4p | awk '{ s += $1 } END { print s / NR }'
}

# try NAME COMMAND...
try() {
    rm -f quiet noisy predicted
    for seed in {1..5}; do
        record "${@:2}" >/dev/null
        forerun predict job.run --noise $noise --seed "$seed" --json >answer.json
        jq .recorded_s answer.json >>quiet
        jq '.predicted_s / .baseline_s' answer.json >>predicted
        forerun record --force -o job.run --noise $noise -- "${@:2}" >/dev/null 2>&1
        forerun report job.run --json | jq .runtime_s >>noisy
    done
    show "$1: predicted slowdown" "%.2f" "$(mean predicted)"
    show "  real" "%.2f" "$(mean noisy) / $(mean quiet)"
}

solo=(--transport none --workers 2)
for model in bulk static; do
    try "stencil on 2 ranks, $model" mpiexec.openmpi -n 2 forerun-stencil --workers 1 --no-check --model $model
done
try "stencil on 2 workers, dynamic" forerun-stencil "${solo[@]}" --no-check
for model in bulk dynamic; do
    try "UTS on 2 workers, $model" forerun-uts "${solo[@]}" -t 0 -b 2000 -q 0.124875 -m 8 -r 42 -g 3 --model $model
done
try "Cholesky on 2 workers" forerun-cholesky "${solo[@]}"
