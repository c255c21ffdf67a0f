# shellcheck shell=bash
# EASY on Curie's log and on ten of it in a row, against the time that gzip and awk take to read it.
# FORERUN_CURIE is the absolute path of CEA-Curie-2011-2.1-cln.swf.gz, from the Parallel Workloads
# Archive. Without it, as many jobs are generated.
if [ -n "${FORERUN_CURIE:-}" ]; then
    gzip -dc "$FORERUN_CURIE" | grep -v '^;' >log.swf
else
    echo "FORERUN_CURIE is not set, so the jobs are generated"
    awk 'BEGIN { srand(1); for (i = 1; i <= 312826; i++) { now += int(-70 * log(1 - rand())); run = int(exp(11.3 * rand()))
        size = 2 ^ int(13 * rand()); print i, now, 0, run, size, -1, -1, size, run * (1 + int(9 * rand())), "-1 1 1 -1 -1 -1 -1 -1 -1" } }' >log.swf
fi
span=$(awk 'NR == 1 { first = $2 } END { print $2 - first + 1 }' log.swf)
for copies in 1 10; do
    for ((copy = 0; copy < copies; copy++)); do
        awk -v shift=$((copy * span)) '{ $2 = sprintf("%d", $2 + shift); print }' log.swf
    done | gzip -1 >"$copies.swf.gz"
done
for _ in {1..3}; do
    for copies in 1 10; do
        for nodes in 93312 30000; do
            /usr/bin/time -a -o "seconds.$copies.$nodes" -f '%e %M' forerun queue "$copies.swf.gz" --nodes "$nodes" >/dev/null
        done
    done
    /usr/bin/time -a -o peer -f %e sh -c "gzip -dc 1.swf.gz | awk '{ sum += \$4 } END { print sum }'" >/dev/null
done
read -r seconds kilobytes < <(least seconds.1.93312)
show "312,826 jobs under EASY, reading included" "%.2f s" "$seconds" "<= 2"
show "  over the time of gzip and awk to add up a column" "%.2f" "$seconds / $(least peer)"
show "  its memory" "%.0f MB" "$kilobytes / 1000"
show "ten times the jobs, over that" "%.1f" "$(least seconds.10.93312 | cut -d' ' -f1) / $seconds" "<= 12"
show "  the same on a third of the machine, with a growing queue" "%.1f" \
    "$(least seconds.10.30000 | cut -d' ' -f1) / $(least seconds.1.30000 | cut -d' ' -f1)" "<= 12"
