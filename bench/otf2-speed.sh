# shellcheck shell=bash
# A whole report on an OTF2 archive, against the time that otf2-print takes to list it.
gcc -O2 "$BENCH/../tests/programs/archives.c" -o archives -lopen-trace-format2
for shape in "2 300000" "1000 600"; do
    ranks=${shape% *}
    ./archives ring "ring.$ranks" "$ranks" "${shape#* }"
    for _ in {1..3}; do
        /usr/bin/time -a -o "ours.$ranks" -f '%e %M' forerun report "ring.$ranks" >/dev/null
        /usr/bin/time -a -o "peer.$ranks" -f '%e %M' otf2-print "ring.$ranks/traces.otf2" >/dev/null 2>&1
    done
    read -r ours our_kb < <(least "ours.$ranks")
    read -r peer _ < <(least "peer.$ranks")
    show "report on 4.8 million records of $ranks ranks" "%.2f s" "$ours"
    show "  its memory" "%.0f MB" "$our_kb / 1000"
    show "  over otf2-print's time" "%.2f" "$ours / $peer" "<= 0.5"
done
