#!/usr/bin/env bats
# `forerun fit`, on tables whose formulas are known.

load ../support/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    awk 'BEGIN { print "region,p,n,time (s)"
        for (p = 2; p <= 64; p *= 2) for (n = 100; n <= 400; n += 100) {
            printf "solve,%d,%d,%.9g\nhalo,%d,%d,%.9g\nsetup,%d,%d,3\n", p, n, n * n / p / 100, p, n, 0.5 + p / 50, p, n
        } }' >times.csv
}

# gives FILTER EXPECTED ARGUMENT...
gives() {
    local seen
    seen=$(set -o pipefail && forerun fit --json "${@:3}" | jq -c "$1")
    [ "$seen" = "$2" ] && return
    echo "$1 is $seen, not $2"
    return 1
}

@test "regions are ranked by their cost at the target, and the one that takes over is flagged" {
    gives '[.models[] | [.region, .formula]]' '[["solve","0.01*n^2/p"],["setup","3"],["halo","0.5 + 0.02*p"]]' times.csv
    gives '[.models[] | [.region, (.predictions[0] | (.value * 10 | round), .grows_faster, .unclear)]]' \
        '[["halo",210,true,false],["setup",30,false,false],["solve",16,false,false]]' times.csv --at p=1024,n=400
    gives '.models[0].predictions | map(.at)' '[{"p":128,"n":50},{"p":8,"n":0.5}]' times.csv --at 'N=50, p=128' --at p=8,n=0.5
    { cat times.csv && sed -n 's/^solve/step (region)/p' times.csv; } >nested.csv
    gives '[.models[].predictions[0].share] | [(add * 100 | round), map(select(. == null))]' '[100,[null]]' nested.csv --at p=8,n=100
    run -0 forerun fit times.csv --at p=1024,n=400 --top 1
    has "$output" "21.0 s"
    has "$output" "halo grows faster than the rest"
    has "$output" "and 2 more"
    has "$output" "halo overtakes solve between p=256 and 320."
    gives '.findings | map(select(.kind != "ranks") | [.kind, .region])' '[["takes-over","halo"],["grows","halo"]]' times.csv --at p=1024,n=400
    gives '.findings | map(select(.kind == "takes-over"))' '[]' times.csv --at p=128,n=400
}

@test "the ranks to ask for are given for a whole job" {
    { echo ranks,seconds && for p in 4 8 16 32 64 128 256; do echo "$p,$(jq -n "1 + 1000 / $p + 0.1 * $p")"; done; } >job.csv
    gives '.models[0].scaling | [.kind, .fastest, .largest_efficient.value]' '["strong",99,59]' job.csv
    gives '.models[0].scaling.largest_efficient.value' 29 job.csv --efficiency 90%
    has "$(forerun fit job.csv)" "It is fastest at ranks=99, with 21"
}

@test "a given shape gets its coefficients, and one that cannot is refused with the reason" {
    gives '.models[0] | [.formula, (.coefficients.c.value * 1000 | round)]' '["0.01*n^2/p",2000]' times.csv --region 'sol*' --formula 'b*n^c/p'
    run -1 forerun fit times.csv --formula 'a + b*m'
    has "$output" "misspelt parameter"
    gives '.models[0].formula' '"0.01*N^2/P"' times.csv --region solve --formula 'b*N^2/P'
    gives '.models[0].formula' '"0.5 + 0.02*p"' times.csv --region halo --formula 'N + P*p'
    run -1 forerun fit times.csv --formula 'a + b*N/p'
    has "$output" "\`N\` of --formula is a misspelt parameter; write \`n\`"
    run -2 forerun fit times.csv --formula 'a + *p'
    has "$output" "at character 5"
}

@test "a coefficient inside a function is found at any size of its parameter" {
    for size in 1e-6 1 1000 1e9; do
        for shape in 'a*exp(b*n)' 'a*exp(n/b)' 'a*2^(b*n)' 'a*n^c*exp(b*n)' 'c + a*exp(-b*n)'; do
            awk -v size=$size 'BEGIN { print "n,time"; for (i = 1; i <= 6; i++) printf "%g,%.9g\n", i * size, 2 * exp(i) }' >grows.csv
            gives '.models[0].predictions[0].value | round' 2193 grows.csv --formula "$shape" --at "n=$(jq -n "7 * $size")"
        done
    done
}

@test "a time that falls and soon rises again has a fastest count, and no value at 0" {
    { echo p,time && for p in 1 2 4 8 16 32; do echo "$p,$(jq -n "10 / $p + 2 * $p")"; done; } >dip.csv
    gives '.models[0].scaling | [.kind, .fastest]' '["strong",2]' dip.csv
    run -0 forerun fit dip.csv --at p=0
    has "$output" "the formula has no value there"
    [[ $output != *"to not defined"* ]]
}

@test "parameters that move together are named" {
    printf 'Nodes,Cores,Time\n1,64,100\n2,128,51\n4,256,26.5\n8,512,14.2\n' >nodes.csv
    has "$(forerun fit nodes.csv)" "\`Nodes\` and \`Cores\` move together"
    gives '.models[0].scaling' null nodes.csv
    gives '.models[0].scaling.kind' '"strong"' nodes.csv --param Nodes
    [[ $(forerun fit times.csv) != *"move together"* ]]
}

@test "it says when the data cannot tell, what to measure, and when it departs from its formula" {
    printf 'p,time\n2,10.4\n4,5.1\n8,3.1\n16,2.9\n' >few.csv
    run -0 forerun fit few.csv --at p=4096
    has "$output" "the data cannot tell"
    has "$output" "A measurement at p=32 would help most."
    gives '.models[0].predictions[0] | .departs == ((.value / .formula_value - 1 | fabs) > 0.05)' true few.csv --at p=4096
    printf 'p,n,time\n2,5,8\n4,5,4\n8,5,2\n16,5,1\n' >flat.csv
    gives '.models[0].predictions | map([.unclear, .high == null, .measure_next.n])' '[[false,false,null],[true,true,10]]' \
        flat.csv --param p --param n --at p=12 --at p=12,n=50
}

@test "too few points and wrong options get a message with the remedy" {
    printf 'p,time\n2,10\n4,5\n4,6\n' >two.csv
    run -1 forerun fit two.csv
    has "$output" "two.csv:2: a formula needs 3 different points, and there are 2"
    echo once,2,100,1 >>times.csv
    has "$(forerun fit times.csv)" "times.csv:74: time of once is left out"
    for wrong in "--at p=4:lacks a value for \`n\`" "--at q=4:no parameter \`q\`, but p, n" "--at p=many:NAME=NUMBER" \
        "--at p=1,p=2:twice" "--efficiency 70:such as 70%" "--scaling fast:strong or weak" "--ranks q:no parameter"; do
        read -ra words <<<"${wrong%%:*}"
        run -2 forerun fit times.csv "${words[@]}"
        has "$output" "${wrong#*:}"
    done
    run -1 forerun fit times.csv --metric energy
    has "$output" "leave out --metric"
}

@test "--html writes a page beside the usual output, and only --force replaces a file" {
    forerun fit times.csv --at p=1024,n=400 --json >plain.json
    forerun fit times.csv --at p=1024,n=400 --json --html fit.html | cmp - plain.json
    grep -q '"formula":"0.5 + 0.02\*p"' fit.html
    echo mine >fit.html
    run -1 forerun fit times.csv --html fit.html
    has "$output" "--force"
    [ "$(cat fit.html)" = mine ]
    run -0 forerun fit times.csv --html fit.html --force
    has "$output" "wrote fit.html"
    run -1 forerun fit times.csv --metric energy --html none.html
    [ ! -e none.html ]
}

@test "what the data cannot show is said, and gets no advice" {
    printf 'nodes,cores,time\n1,64,80\n2,128,41\n4,256,22\n8,512,12\n' >both.csv
    run -2 forerun fit both.csv --at nodes=64
    has "$output" "moves together with \`nodes\`"
    for p in 1 2 4 8 16; do
        echo "{\"params\":{\"p\":$p,\"n\":5},\"callpath\":\"solve\",\"metric\":\"time\",\"value\":$((160 / p))}"
    done >fixed.jsonl
    forerun fit fixed.jsonl --at p=64,n=5 | grep "Strong scaling"
    run -1 grep "Strong scaling" <(forerun fit fixed.jsonl --at p=64,n=50)
    awk 'BEGIN { print "region,n,time"; for (n = 1; n <= 5; n++) print "(job)," n ",100\npairs," n "," n * n / 100 }' >parts.csv
    has "$(forerun fit parts.csv --at n=500)" "pairs alone is predicted to take longer"
    gives '.findings | map(.kind) | index("conflict") != null' true parts.csv --at n=500
    run -1 grep "alone is predicted" <(forerun fit parts.csv --at n=10)
}

@test "a table may be gzipped, piped or in a named encoding, within the limit of size" {
    printf 'p,Größe\n1,2\n2,4\n4,8\n8,16\n' | iconv -f UTF-8 -t WINDOWS-1252 | gzip >latin.csv.gz
    run -1 forerun fit latin.csv.gz
    has "$output" "latin.csv.gz:1: this is not text in UTF-8"
    gives '.models[0].metric' '"Größe"' - --encoding WINDOWS-1252 <latin.csv.gz
    head -c 256000001 /dev/zero | gzip -1 >large.gz
    run -1 forerun fit large.gz
    has "$output" "large.gz holds over 256 MB"
}

@test "other tools' files that are not read are named, with a way forward" {
    mkdir -p study/p4
    touch study/p4/profile.cubex tauprofile.xml job.ppk saved.extra-p
    while read -r path words; do
        for command in fit report predict "compare $path"; do
            # shellcheck disable=SC2086 # compare takes two
            run -1 forerun $command "$path"
            has "$output" "$words"
        done
    done <<<"study SCOREP_ENABLE_TRACING
study/p4 is a Cube profile
study/p4/profile.cubex is a Cube profile
tauprofile.xml TAU's merged profile
job.ppk paraprof --dump
saved.extra-p saved Extra-P experiment"
}
