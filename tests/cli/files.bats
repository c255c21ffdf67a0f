#!/usr/bin/env bats
# What is recorded of file I/O, and that the program does not notice.
# shellcheck disable=SC2016,SC2154

load ../support/common

SPELLINGS=("-O0" "-O2 -D_FORTIFY_SOURCE=2" "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64")

# play SCENE [FLAG]...: records a scene of files.c in a fresh folder.
play() {
    local program
    program=$(build none files.c "${@:2}")
    cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
    forerun record -o job.run -- "$program" "$1"
}

# file_is NAME FIELDS EXPECTED
file_is() {
    is ".files[] | select(.path == \"$(pwd -P)/$1\") | [$2]" "$3"
}

names_are() {
    is '[.files[].path | sub(".*/"; "")] | sort' "$1"
}

line_of() {
    grep -n -m1 -e "$2" "$ROOT/tests/programs/$1" | cut -d: -f1
}

@test "POSIX calls are counted in all their spellings, and nothing else is" {
    for flags in "${SPELLINGS[@]}"; do
        # shellcheck disable=SC2086
        play posix $flags
        file_is data '.opens, .writes, .bytes_written, .reads, .bytes_read, .syncs, .bytes_mapped, .order' '[3,8,80,8,80,2,80,"sequential"]'
        file_is copy '.writes, .bytes_written, .filesystem' "[2,20,\"$(findmnt -n -o FSTYPE -T . | tail -1)\"]"
        is '[.complete, (.files | length), .load.bytes_written.missed]' '[true,3,0]'
    done
}

@test "metadata calls find their file through links and folders, and numbered files collapse" {
    for flags in "${SPELLINGS[@]}"; do
        # shellcheck disable=SC2086
        play metadata $flags
        file_is folder/a .metadata '[8]'
        file_is a .errors '[{"No such file or directory":1}]'
        file_is folder '.opens, .metadata' '[2,104]'
        is '.file_patterns[] | select(.files > 1) | [(.path | sub(".*/"; "")), .files, .bytes_written]' '["dump.*.h5",100,300]'
    done
}

@test "stdio's bytes are exact, also where putc is inlined or the stream is never closed" {
    for flags in "${SPELLINGS[@]}"; do
        # shellcheck disable=SC2086
        play stdio $flags
        file_is text '.bytes_written, .bytes_read, .reads, .flushes, .order' '[25000,25000,5000,1,"sequential"]'
        file_is text '.writes >= 5000, .writes <= 6000, .buffered > .writes + .reads - 30' '[true,true,true]'
        file_is unclosed '.writes, .bytes_written' '[1,5]'
        file_is output '.writes, .bytes_written' '[2,7]'
        names_are '["output","text","unclosed"]'
    done
}

@test "a link that is turned elsewhere between two opens is followed" {
    play links
    for name in in/a in/b c; do
        file_is one/$name .bytes_written '[1]'
        file_is two/$name .bytes_written '[2]'
    done
}

@test "what flushes and seeks move is what the kernel counts" {
    play buffers
    file_is one '.flushes, .bytes_written, .reads, .bytes_read' '[8000,8000000,4000,32000]'
    file_is two '.flushes, .bytes_written' '[8000,8000000]'
    file_is idle '.flushes' '[8000]'
    is '.load.bytes_written | [.recorded, .missed]' '[16000000,0]'
    is '.load.bytes_read | [.recorded > 16000000, (.kernel - .recorded | fabs < 200000)]' '[true,true]'
    is '[.findings[] | select(.path // "" | endswith("/idle"))]' '[]'
}

@test "C++ streams and Fortran units are put down to the program's own line" {
    forerun record -o job.run -- "$(build none streams.cpp)"
    file_is log '.writes, .bytes_written, .bytes_read' '[1000,5000,5000]'
    is '.file_sites[] | select(.writes > 0) | [.library, .line]' "[\"libstdc++\",$(line_of streams.cpp '// flushes')]"
    for mpi in $MPIS; do
        rm -f table
        record "$mpi" 1 "$(build "$mpi" units.F90)"
        file_is table .bytes_written '[10000]'
        is '[.file_sites[] | select(.writes > 0 and .line)] | max_by(.writes) | [.library, .line]' "[\"libgfortran\",$(line_of units.F90 '! formatted')]"
    done
}

@test "MPI-IO and the calls beneath it are counted apart, without MPI's own files" {
    for mpi in $MPIS; do
        rm -f field
        record "$mpi" 2 "$(build "$mpi" mpi_io.c)" | cat
        file_is field '.mpi_io | .opens, .reads, .writes, .syncs, .collective, .bytes_read, .bytes_written' '[2,4,8,2,4,16000,32000]'
        file_is field '.bytes_written, .bytes_read, .shared' '[32000,16000,true]'
        file_is note .bytes_written '[6]'
        is '[.files[].path | select(startswith("'"$(pwd -P)"'") | not)]' '[]'
        is '[.complete, .ranks, ((.files | map(select(.mpi_io).seconds) | add) - .time.files_s | fabs < 1e-6)]' '[true,2,true]'
    done
}

@test "HDF5 over MPI-IO agrees with strace, and names the program's line" {
    read -ra flags < <(pkg-config --cflags --libs hdf5-openmpi)
    mpicc.openmpi -g -O1 "$ROOT/tests/programs/dataset.c" -o dataset "${flags[@]}"
    record openmpi 2 strace -f -qq -y -ff -o calls -e trace=write,pwrite64,writev,pwritev ./dataset
    expected=$(cat calls.* | awk '/field.h5>/ { count++; bytes += $NF } END { print "[" count "," bytes "]" }')
    file_is field.h5 '.writes, .bytes_written' "$expected"
    is '.file_sites | max_by(.bytes_written) | [.call, .library, .line, .bytes_written]' \
        "[\"MPI_File_write_at\",\"libhdf5_openmpi\",$(line_of dataset.c H5Dwrite),16000]"
}

@test "failing calls give what they give without the recorder, and closing all does not end it" {
    mkdir plain
    env -C plain "$(build none files.c)" failures | cat >expected
    forerun record -o job.run -- "$(build none files.c)" failures | cat >seen
    diff expected seen
    file_is absent .failed '[2]'
    file_is file '.errors["Bad file descriptor"], .errors["File exists"]' '[2,1]'
    file_is after .bytes_written '[5]'
    is .complete true
}

@test "odd paths stay text" {
    play odd-paths
    is '.files | sort_by(.bytes_written) | map(.path | ltrimstr("'"$(pwd -P)/"'"))' \
        '["with space","new\\x0aline\\x09\"\\","bad\\xff\\xc3","\\x1b[2J%s%n<script>","grüß"]'
    forerun report job.run --all >text
    forerun compare job.run job.run >>text
    run ! grep $'[\033\t\xff]' text
}

@test "files are followed across fork, vfork and exec" {
    play family
    file_is shared '.writes, .bytes_written, .ranks' '[5,31,4]'
    is .complete true
    timing is .findings '[]'
}

@test "threads share a stream, and a signal handler interrupts the recorder" {
    play threads
    file_is shared '.writes, .bytes_written' '[8000,80000]'
    file_is each '.opens, .writes, .closes' '[8000,8000,8000]'
    play signals
    [ "$(stat -c %s main)" = 100000 ]
    file_is main '.writes, .bytes_written' '[100000,100000]'
}

@test "past the limit of files, the rest are counted under their pattern" {
    memory=$(mktemp -d -p /dev/shm)
    (cd "$memory" && forerun record -o "$OLDPWD/job.run" -- "$(build none files.c)" many 70000)
    rmdir "$memory"
    is '.file_patterns | map([(.path | sub(".*/"; "")), .filesystem, .opens, .has_more_files])' '[["part.*.h5","tmpfs",70000,true]]'
    is '[(.files | length), (.files | map(.bytes_written) | add)]' '[10001,140000]'
    timing is '.findings[0].kind' '"metadata"'
}

@test "a thinned run keeps its counts of file I/O" {
    memory=$(mktemp -d -p /dev/shm)
    (cd "$memory" && forerun record --budget 300kB -o "$OLDPWD/job.run" -- "$(build none files.c)" many 200000)
    rmdir "$memory"
    is '[.traced_s < .runtime_s, .lost_events, (.file_totals | .opens, .writes, .bytes_written, .metadata)]' '[true,0,200000,200000,400000,200000]'
    (($(cat job.run/* | wc -c) <= 300000))
}

@test "what the wrappers cannot see is named" {
    play unseen
    is '.load.bytes_written | [.kernel, .recorded, .missed]' '[16777216,8388608,8388608]'
    has "$(forerun report job.run)" "The kernel counts 8.39 MB more written than was recorded"
    is '.load | [(.ranks[0] | .user_s + .system_s >= 0, .minor_faults > 0), .hosts[0].cpus]' "[true,true,$(getconf _NPROCESSORS_ONLN)]"
}

@test "a script's own commands stay out of its MPI job, and can be looked at" {
    forerun record -o job.run -- sh -c 'head -c 20000000 /dev/zero >input; mpiexec.mpich -n 2 "$0"' "$(build mpich scenes.c)" | cat
    is '[.steps, .ranks, .files]' '[1,2,[]]'
    is '[.job.steps[].program | split("/")[-1] | select(. != "dash")]' '["head","scenes"]'
    is '.findings | any(.kind == "output")' false
    [ "$(forerun report job.run --step other --json | jq .file_totals.bytes_written)" = 20000000 ]
}

@test "what a job leaves in the background neither holds its recording open nor is harmed" {
    forerun record -o job.run -- bash -c '(echo a >started; until [ -e go ]; do sleep 0.1; done
        for i in {1..100000}; do echo; done >late; touch done) 2>errors 3>&- & until [ -s started ]; do sleep 0.1; done'
    eventually collectors_are_gone
    touch go
    eventually test -e 'done'
    [ "$(stat -c %s late errors | xargs)" = "100000 0" ]
    is '.notes | map(select(contains("not closed")))' '[]'
}

@test "real faults are found, with their file and line, and cheap ones raise no alarm" {
    mpicc.openmpi -O2 -g "$ROOT/bench/file_faults.c" -o faults
    memory=$(mktemp -d -p /dev/shm)
    truncate -s 16M "$memory/table"
    for fault in reopen small-io flush metadata reread random-io serial-io; do
        record openmpi 2 ./faults $fault "$memory" | cat
        timing is "[.findings[] | select(.kind == \"$fault\") | [(.source | endswith(\"file_faults.c\")), (.path | startswith(\"$memory/\"))]]" '[[true,true]]'
    done
    record openmpi 2 ./faults cheap "$memory" | cat
    rm -r "$memory"
    timing is '[.findings[] | select(.path)]' '[]'
}
