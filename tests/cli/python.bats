#!/usr/bin/env bats
# The system's Python, which is stripped, with NumPy and mpi4py. tests/pythons has other versions.
# shellcheck disable=SC2016 # jq has variables too

load ../support/common
load ../support/python

PYTHON=/usr/bin/python3
ARRAYS=$ROOT/tests/programs/python/arrays.py
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

@test "samples and calls have Python's functions and lines, in all exports too" {
    has_functions_and_lines $PYTHON
    forerun export job.run --format folded -o stacks
    has "$(cat stacks)" 'scenes.<module>;scenes.shares;scenes.Solver.__init__;scenes.spin'
    forerun export job.run --format perfetto -o trace.json
    has "$(cat trace.json)" scenes.shares
}

@test "time at the top level of a script has its call path" {
    FILE=-c play $PYTHON 'for i in range(20_000_000): pass'
    timing is '.call_paths[0] | [.function, .callers]' '["<string>.<module>",[]]'
}

@test "threads and processes are followed" {
    follows_threads_and_processes $PYTHON
}

@test "starting many short programs is no pause of the script" {
    FILE=-c play $PYTHON 'import subprocess; [subprocess.run("true") for _ in range(400)]'
    timing is '[.findings[] | select(.kind == "sleep")]' '[]'
}

@test "a program that makes and frees code is not harmed" {
    survives_churn $PYTHON
}

@test "MPI calls have their own lines, and native frames lie below Python's" {
    record openmpi 2 $PYTHON "$ARRAYS" ring
    is '[.sites[] | select(.call == "MPI_Barrier") | [.function, .line, .visits]] | sort' \
        "[[\"arrays.ring\",$(line_of first "$ARRAYS"),100],[\"arrays.ring\",$(line_of second "$ARRAYS"),100]]"
    FILE=$ARRAYS play $PYTHON whole
    is '.call_paths[0].callers | [(.[0] | contains(".py") | not), any(startswith("arrays.whole"))]' '[true,true]'
    timing is '[.libraries[0].name, .phases[0].name, .findings]' '["numpy","arrays.whole",[]]'
}

@test "a loop over elements is a finding, and a long call of the interpreter's library is none" {
    FILE=$ARRAYS play $PYTHON elements
    timing is '.findings[0] | [.kind, .line, .saving_low_s < .saving_high_s]' "[\"python-loop\",$(line_of elements "$ARRAYS"),true]"
    play $PYTHON builtins
    timing is '[.findings[] | select(.kind == "python-loop")]' '[]'
    has "$(forerun report job.run)" "in scenes.builtins, in Python's built-in functions"
}

@test "imports are counted by package, and only an unused one is a finding" {
    mkdir -p site-packages/{used,unused}
    for package in used unused; do
        cat >site-packages/$package/__init__.py <<END
import time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(5000))
exec("work(0.4)")
END
    done
    printf 'import used\nimport unused\nused.work(0.2)\n' >job.py
    PYTHONPATH=site-packages FILE=job.py play $PYTHON
    is '[.imports[:2][] | [.package, .seen_in_use, .bytes_read > 0]] | sort' '[["unused",false,true],["used",true,true]]'
    timing is '.findings[] | select(.kind == "imports") | [.line, .saving_low_s < 0.42, .saving_high_s > 0.36, .saving_high_s < 0.6]' '[2,true,true,true]'
}

@test "the reference BLAS and an old kernel of OpenBLAS are findings, and a fitting kernel is none" {
    LD_LIBRARY_PATH=$(echo /usr/lib/*-linux-gnu/blas) FILE=$ARRAYS play $PYTHON product
    timing is '.findings[0] | [.kind, .function, (.advice | contains("reference"))]' '["blas","arrays.product",true]'
    grep -q avx2 /proc/cpuinfo || skip "this processor has no AVX2"
    OPENBLAS_CORETYPE=Prescott FILE=$ARRAYS play $PYTHON product
    timing is '.findings[0] | [.kind, (.advice | contains("OPENBLAS_CORETYPE"))]' '["blas",true]'
    OPENBLAS_CORETYPE=Haswell FILE=$ARRAYS play $PYTHON product
    is '[.findings[] | select(.kind == "blas")]' '[]'
}

@test "page faults belong to the line of Python that causes them" {
    MALLOC_MMAP_THRESHOLD_=131072 FILE=$ARRAYS play $PYTHON temporaries
    timing is '.findings[0] | [.kind, .line]' "[\"page-faults\",$(line_of temporaries "$ARRAYS")]"
}

@test "a program that embeds Python has its own functions and the script's" {
    # shellcheck disable=SC2046 # several flags
    gcc -O1 "$ROOT/tests/programs/python/embeds.c" $(/usr/bin/python3-config --includes --ldflags --embed) -o embeds
    forerun record -o job.run -- ./embeds
    took compute 0.5
    took .script 0.55
}
