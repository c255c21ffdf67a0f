# shellcheck shell=bash
# What a traced call adds, against EZTrace in the same run; its bytes; and the rank's memory.
compile calls
launch=(mpiexec.openmpi -n 1 --bind-to none)
for _ in {1..11}; do
    "${launch[@]}" ./calls >>plain.out
    record "${launch[@]}" ./calls >>ours.out
    "${launch[@]}" eztrace -t openmpi ./calls >>peer.out 2>/dev/null
    rm -rf calls_trace
done
for who in plain ours peer; do
    field seconds <$who.out >$who
done
ours="($(least ours) - $(least plain))" peer="($(least peer) - $(least plain))"
show "time added to a call" "%.0f ns" "$ours / 3e-3"
show "  by EZTrace" "%.0f ns" "$peer / 3e-3"
show "  ratio" "%.2f" "$ours / $peer" "<= 0.25"
show "bytes stored for a call" "%.1f" "$(run_bytes) / 3e6" "<= 8"
show "memory added to a rank" "%.1f MB" \
    "($(field peak_kib <ours.out | sort -n | tail -1) - $(field peak_kib <plain.out | least -)) * 1024 / 1e6" "<= 16"
