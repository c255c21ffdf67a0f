#!/usr/bin/env bats
# Past a stated limit, a command refuses with little memory and little work.

load ../support/common

@test "what is too large or too deep is refused under caps of memory and CPU time" {
    if ldd "$BUILD/bin/forerun" | grep -q libasan; then skip "AddressSanitizer needs a vast address space"; fi
    mkdir tau
    truncate -s 3G huge tau/profile.0.0.0
    head -c 100000 /dev/zero | tr '\0' '[' >deep.json
    echo 'SwitchName=a Nodes=n[0-99999999][0-99999]' >topology.conf
    printf 'submit,runtime,nodes\n0,1,1\n' >log.csv
    printf 'p,t\n1,1\n2,2\n4,3\n' >times.csv
    forerun synth alltoall --ranks 3000 --steps 1
    while IFS='|' read -r words text; do
        read -ra words <<<"$words"
        run prlimit --as=700000000 --cpu=10 forerun "${words[@]}"
        has "$output" "$text"
        ((status == 1 || status == 2))
    done <<EOF
machine huge|over 4.00 MB
machine deep.json|deep.json:1:
fit huge|over 256 MB
fit /dev/zero|over 256 MB
fit deep.json|nested over 2048 deep
fit times.csv --formula $(head -c 2000 /dev/zero | tr '\0' '(')|more than 1000 characters
report tau|profile.0.0.0:1:
queue huge --nodes 4|over 2.00 GB
queue log.csv --machine huge|over 64.0 MB
queue log.csv --machine topology.conf|over 2 million names
queue log.csv --nodes 4 --slowdown /dev/zero|over 64.0 MB
queue log.csv --nodes 4 --slowdown deep.json|deep.json:1:
predict alltoall.run --topology torus:9999x9999x9999|too large
predict alltoall.run --machine bgp|8,388,608 messages
predict alltoall.run --sweep seed=$(seq -s , 300)|200 values at most
synth halo3d --ranks 5000000|ranks at most
sweep -o runs --param a=$(seq -s , 400) --param b=$(seq -s , 400) -- true {a} {b}|over 100,000 points
EOF
}
