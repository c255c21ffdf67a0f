#!/usr/bin/env bats
# Why the computing is slow: builds, instructions, the kernel, the allocator and memory.
# shellcheck disable=SC2016 # jq has variables too

load ../support/common

# play SCENE COMPILER FLAG...
play() {
    "${@:2}" "$ROOT/tests/programs/slow.c" -o slow -lm
    forerun record --force -o job.run -- ./slow "$1"
}

# finds KINDS: those of computing, and no others.
finds() {
    timing is '[.findings[].kind | select(. != "busy-host" and . != "shared-core")]' "$1"
}

needs_vectors() {
    grep -q avx2 /proc/cpuinfo || skip "this processor has no AVX2"
}

@test "code without optimisation is found by its debug information, or by its look" {
    play recurrence gcc -g
    timing is '.findings[0] | [.kind, .function, (.advice | contains("was compiled"))]' '["unoptimised","recurrence",true]'
    for compiler in gcc clang; do
        play recurrence $compiler -s
        timing is '.findings[0] | [.kind, (.advice | contains("looks compiled"))]' '["unoptimised",true]'
        play recurrence $compiler -O1 -fno-omit-frame-pointer -s
        finds '[]'
    done
}

@test "sanitizers and checks of bounds are found without debug information" {
    for sanitizer in address:AddressSanitizer thread:threads undefined:undefined; do
        play indirect gcc -O2 -fsanitize=${sanitizer%:*}
        timing is ".findings[0] | [.kind, .function, (.advice | contains(\"${sanitizer#*:}\"))]" '["run-time-checks","indirect",true]'
    done
    for flags in '-fcheck=bounds:["run-time-checks"]' '-fcheck=mem:[]'; do
        gfortran -O2 "${flags%:*}" "$ROOT/tests/programs/bounds.F90" -o bounds
        forerun record --force -o job.run -- ./bounds
        finds "${flags#*:}"
    done
}

@test "only a scalar loop that vectors would speed up is a finding" {
    needs_vectors
    play independent gcc -O2 -fno-tree-vectorize
    finds '["scalar"]'
    is '.regions[0].instructions | [.vector, .scalar > 0.2, .vector_bits]' '[0,true,null]'
    play independent gcc -O3 -mavx2
    finds '[]'
    is '[.regions[0].instructions | .scalar, .vector_bits], .nature' '[0,256]'$'\n''"compute-bound"'
    has "$(forerun report job.run)" "in independent"
    for scene in recurrence indirect stream; do
        play $scene gcc -O2 -fno-tree-vectorize
        finds '[]'
    done
}

@test "the kernel's time and page faults belong to the code that causes them, with either sampler" {
    gcc -O2 -g "$ROOT/tests/programs/slow.c" -o slow -lm
    for sampler in auto timer; do
        MALLOC_MMAP_THRESHOLD_=131072 forerun record --force -o job.run --sample $sampler -- ./slow remap
        timing is '.findings[0] | [.kind, .function, (.advice | contains("MALLOC_MMAP_MAX_"))]' '["page-faults","touch",true]'
        timing is '.computing.system_s / .load.ranks[0].system_s | . > 0.85 and . < 1.15' true
        timing is '[.regions[] | select(.name == "touch" or .name == "recurrence") | [.name, (.system_s / .exclusive_s + 0.4 | floor)]] | sort' '[["recurrence",0],["touch",1]]'
    done
    MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=68719476736 forerun record --force -o job.run -- ./slow remap
    finds '[]'
}

@test "time in malloc and in copies is charged to the calling line" {
    for pair in allocate:allocator copy:memory-copies; do
        play ${pair%:*} gcc -O2 -g
        timing is '.findings[0] | [.kind, .function, .line > 0]' "[\"${pair#*:}\",\"${pair%:*}\",true]"
        is '.libraries[0].name' '"libc.so.6"'
    done
}

@test "a stripped function is described by what it calls, unless its debug file is there" {
    play waves gcc -O2 -s
    is '.lines[0].where | test("^slow\\+0x[0-9a-f]+ \\(calls exp\\)$")' true
    gcc -O2 -g "$ROOT/tests/programs/slow.c" -o slow -lm
    objcopy --only-keep-debug slow slow.debug
    objcopy --strip-all --add-gnu-debuglink=slow.debug slow
    forerun record --force -o job.run -- ./slow waves
    is '.lines[0] | [.function, .line > 0]' '["waves",true]'
}

@test "steady growth is reported with its rate and the signal, and growth that ends is not" {
    run -137 play leak gcc -O2
    timing is '.by_rank[0] | .growth_bytes_per_s > 6e7 and .growth_bytes_per_s < 1.15e8' true
    is '.memory | [.growing_ranks, .limit_reached_in_s > 0, .suggested_bytes]' '[[0],true,null]'
    has "$(forerun report job.run)" "was ended by SIGKILL"
    play settle gcc -O2
    is '.memory | [.growing_ranks, .suggested_bytes, .suggested_time_s]' '[[],209715200,120]'
    has "$(forerun report job.run --memory)" "--mem=200M --time=0:02:00"
}
