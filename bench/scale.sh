# shellcheck shell=bash
# A whole report on large runs: speed, memory and growth, on one process and on several.

# measure LABEL RUN: sets `speed`.
measure() {
    local seconds kib events
    (ulimit -n 1024 && /usr/bin/time -f "%e %M" -o cost forerun report "$2" --json >report.json)
    read -r seconds kib <cost
    events=$(jq .events report.json)
    speed="($events / $seconds / 1e6)"
    show "$1, $((events / 1000000)) M events: million a second" "%.1f" "$speed" ">= 2"
    show "  bytes an event" "%.1f" "$kib * 1024 / $events" "<= 32"
}

# synthetic PATTERN RANKS STEPS
synthetic() {
    forerun synth "$1" --ranks "$2" --steps "$3" --bytes 8KiB --work 1ms --force -o job.run 2>/dev/null
    measure "$1 on $2 ranks" job.run
}

synthetic halo3d 512 1400
small=$speed
synthetic halo3d 512 14000
show "  time for an event, over that at a tenth of the size" "%.2f" "$small / $speed" "<= 1.5"
synthetic halo3d 65536 110
synthetic wavefront 1024 2000
synthetic allreduce 512 10000
compile traffic
record mpiexec.openmpi -n 2 ./traffic 300000
measure "traffic.c on 2 ranks" job.run

synthetic halo3d 512 2000 >/dev/null
mpiexec.openmpi -n 3 /usr/bin/time -f "%e %M" -a -o ranks.cost \
    forerun report job.run --json --distributed | cmp - report.json
show "halo3d on 512 ranks, distributed over 3: seconds" "%.1f" "$(least ranks.cost | cut -d' ' -f1)"
show "  the largest rank's memory, over one process's" "%.2f" \
    "$(sort -gk2 ranks.cost | tail -1 | cut -d' ' -f2) / $(cut -d' ' -f2 cost)" "< 1"
