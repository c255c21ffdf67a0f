# shellcheck shell=bash
# The replay's speed, and with shared links its speed and its answer against SimGrid's.

# seconds COMMAND...: its output goes to the file `out`.
seconds() {
    local begin=$EPOCHREALTIME
    "$@" >out 2>&1
    awk "BEGIN { print $EPOCHREALTIME - $begin }"
}

# An operation is a send, a receive or a burst, as LogGOPSim counts them.
# Twenty more values of a sweep are twenty more replays, each with its split and critical path.
forerun synth halo3d --ranks 1024 --steps 100 -o long.run 2>/dev/null
predict=(forerun predict long.run --machine bgp --topology none)
for _ in {1..3}; do
    seconds "${predict[@]}" >>whole
    seconds "${predict[@]}" --sweep seed=0 >>short
    seconds "${predict[@]}" --sweep "seed=$(seq -s , 0 20)" >>long
done
show "without contention: M operations a second" "%.1f" "20 * 1024 * 100 * 13 / ($(least long) - $(least short)) / 1e6" ">= 5"
show "  the whole command, with reading and the baseline" "%.1f" "1024 * 100 * 13 / $(least whole) / 1e6"

# SimGrid's torus numbers its nodes as ours does. Its plain model has no correction factors, and at
# this size both wait for the receiver.
steps=20 bytes=100000
forerun synth halo3d --grid 8x8x16 --steps $steps --bytes $bytes --work 1ms -o halo.run 2>/dev/null
mkdir traces
awk -v steps=$steps -v bytes=$bytes 'BEGIN {
    split("8 8 16", size); split("1 8 64", stride)
    for (r = 0; r < 1024; r++) {
        file = "traces/" r; print file >"traces.txt"; print r, "init" >file
        for (s = 0; s < steps; s++) {
            print r, "compute 1e6" >file
            for (send = 0; send < 2; send++) for (d = 1; d <= 3; d++) for (way = 0; way < 2; way++) {
                at = int(r / stride[d]) % size[d]
                other = (at + (way == send ? 1 : size[d] - 1)) % size[d]
                print r, send ? "isend" : "irecv", r + (other - at) * stride[d], 2 * d + way, bytes, 6 >file
            }
            print r, "waitall" >file
        }
        print r, "finalize" >file; close(file); print "n" r >"hosts"
    }
}'
# On the second shape the ranks lie badly, so that their messages share links. It has odd sizes
# and the links have no latency, since SimGrid splits no ties and weighs flows by their latency.
for shape in 8,8,16 11,11,9; do
    cat >platform.xml <<EOF
<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><cluster id="c" topology="TORUS" topo_parameters="$shape" prefix="n" suffix=""
 radical="0-$((${shape//,/*} - 1))" speed="1Gf" bw="425MBps" lat="0us" sharing_policy="SPLITDUPLEX"/></platform>
EOF
    echo '{"version": 1, "links": {"between_hosts": {"latency": "0us", "bandwidth": "425MB/s"}}}' >torus.json
    peer=$(seconds smpirun -np 1024 -platform platform.xml -hostfile hosts -replay traces.txt \
        --cfg=network/model:CM02 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:0)
    answer=$(sed -n 's/.*Simulation time \([0-9.]*\).*/\1/p' out)
    rm -f ours
    for _ in {1..5}; do
        seconds forerun predict halo.run --machine torus.json --topology "torus:${shape//,/x}" --json >>ours
    done
    show "1,024-rank halo on torus:${shape//,/x}: times as fast as SimGrid" "%.0f" "$peer / $(least ours)" ">= 10"
    show "  difference of the answers" "%.2f%%" "100 * sqrt(($(jq .predicted_s out) / $answer - 1) ^ 2)" "<= 10"
done
