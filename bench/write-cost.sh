# shellcheck shell=bash
# What a traced write to tmpfs adds, against EZTrace in the same run; and what a short process costs.
compile writes
target=$(mktemp -p /dev/shm)
launch=(mpiexec.openmpi -n 1 --bind-to none)
for _ in {1..7}; do
    record "${launch[@]}" ./writes "$target" | field added_ns >>ours
    "${launch[@]}" eztrace -t "openmpi posixio" ./writes "$target" 2>/dev/null | field added_ns >>peer
    rm -rf writes_trace
done
show "time added to a write" "%.0f ns" "$(least ours)"
show "  by EZTrace" "%.0f ns" "$(least peer)"
show "  ratio" "%.2f" "$(least ours) / $(least peer)" "<= 0.3"
show "bytes stored for a write" "%.1f" "$(run_bytes) / 502500"

echo line >input
# shellcheck disable=SC2016
script='begin=$EPOCHREALTIME; for i in {1..300}; do cat input; done >/dev/null; echo "$begin $EPOCHREALTIME"'
for _ in {1..5}; do
    bash -c "$script" | awk '{ print $2 - $1 }' >>plain
    record bash -c "$script" | awk '{ print $2 - $1 }' >>recorded
done
show "time added to a short process" "%.1f ms" "($(least recorded) - $(least plain)) / 0.3"
