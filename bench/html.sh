# shellcheck shell=bash
# The HTML report of a simulated job with 4,096 ranks, and of a real one with many calls on 2 ranks.
"${FORERUN_BUILD:-$BENCH/../build}/tests/generate-run" wide.run 4096 200
compile traffic
record mpiexec.openmpi -n 2 ./traffic 300000
mv job.run long.run
for shape in wide long; do
    TIMEFORMAT=%R
    for _ in 1 2 3; do
        { time forerun report $shape.run >/dev/null; } 2>>$shape.plain
        { time forerun report $shape.run --html $shape.html --force &>/dev/null; } 2>>$shape.with
    done
    node "$BENCH/html.js" $shape.html >$shape.figures
    size=$(forerun report $shape.run --json | jq -r '"\(.ranks) ranks, \(.events) events"')
    show "page of $size: MB" "%.2f" "$(wc -c <$shape.html) / 1e6" "<= 10"
    show "  report with --html, over the report alone" "%.2f" "$(least $shape.with) / $(least $shape.plain)"
    show "  seconds to open" "%.2f" "$(field open <$shape.figures) / 1000" "<= 2"
    show "  the same, over an empty page in that browser" "%.1f" "$(field open <$shape.figures) / $(field empty <$shape.figures)"
    show "  ms for a frame while zooming, median" "%.1f" "$(field median <$shape.figures)" "<= 34"
    show "  the same, 95th percentile" "%.1f" "$(field slow <$shape.figures)"
    show "  ms from selecting a range to its profile" "%.0f" "$(field range <$shape.figures)"
done
