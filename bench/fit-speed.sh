# shellcheck shell=bash
# The time for a formula in one parameter and in two, from five values of each with five repetitions.
for dimensions in 1 2; do
    awk -v second=$((dimensions == 2 ? 5 : 1)) 'BEGIN { srand(1); print (second > 1 ? "region,p,n,time" : "region,p,time")
        for (r = 0; r < 200; r++) for (p = 4; p <= 64; p *= 2) for (n = 1; n <= second; n++) for (i = 0; i < 5; i++)
            printf "r%d,%d,%s%g\n", r, p, (second > 1 ? n "," : ""), (1 + p ^ (r % 7 / 2 - 1) * n) * (0.9 + 0.2 * rand()) }' >times.csv
    for _ in {1..5}; do
        /usr/bin/time -a -o "seconds.$dimensions" -f %e forerun fit times.csv >/dev/null
    done
done
show "time for a formula in one parameter" "%.1f ms" "$(least seconds.1) * 1000 / 200" "<= 2.5"
show "  in two" "%.1f ms" "$(least seconds.2) * 1000 / 200"
