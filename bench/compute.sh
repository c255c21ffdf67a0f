# shellcheck shell=bash
# Whether the real saving lies in the range that a finding about slow computing promises. The pairs are
# those of bench/held-out-pairs, on which nothing was tuned. SET=compute-pairs takes those that the
# margins were chosen on, and healthy jobs. PAIRS="NAME..." picks some; a name begins with its finding.
pairs=$BENCH/${SET:-held-out-pairs}

# judge_range NAME: adds a line to ../judged, with 1 for a hit and the width of the range.
judge_range() {
    local low high real others
    read -r low high others < <(forerun report job.run --json | jq -r --arg name "$1" '
        .job.runtime_s as $all | (.findings | map(select(.kind as $kind | $name | startswith($kind)))[0]) as $own
        | [100 * ($own.saving_low_s // 0) / $all, 100 * ($own.saving_high_s // 0) / $all,
           (.findings | map(select(. != $own) | .kind) | join(","))] | join(" ")')
    if [[ $1 == healthy* ]]; then
        printf '%-36s %s\n' "$1" "${others:-no finding}"
        return
    fi
    real=$(awk "BEGIN { print 100 * (1 - $(least after.times) / $(least before.times)) }")
    awk -v name="$1" -v others="$others" "BEGIN { hit = $real >= $low && $real <= $high
        printf \"%-36s promised %3.0f to %3.0f%%, saved %3.0f%%  %s  %s\\n\", name, $low, $high, $real,
            hit ? \"within\" : \"OUTSIDE\", others
        print hit, $high - $low >>\"../judged\" }"
}

for pair in ${PAIRS:-$(ls "$pairs")}; do
    cp -r "$pairs/$pair" .
    cd "$pair" || exit
    [ ! -e prepare ] || ./prepare
    for form in {1..3}:{before,after}; do
        [[ $pair == healthy* ]] || command time -f %e -a -o "${form#*:}.times" ./job "${form#*:}" >/dev/null
    done
    record ./job before >/dev/null
    judge_range "$pair"
    cd ..
done
show "real savings within their range" "%.0f%%" "$(awk '{ n += $1 } END { print 100 * n / NR }' judged)" ">= 90"
show "widest range" "%.0f points" "$(sort -gk2 judged | awk 'END { print $2 }')" "<= 40"
