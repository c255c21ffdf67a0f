# shellcheck shell=bash
# What the command-line tests share. Each test runs in an empty directory of its own.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${FORERUN_BUILD:-$ROOT/build}
export PATH="$BUILD/bin:$PATH"
# shellcheck source=scripts/local-mpi.sh
source "$ROOT/scripts/local-mpi.sh"
unset SLURM_JOB_ID PBS_JOBID LSB_JOBID FLUX_JOB_ID
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-180}
export TZ=UTC0
export MPIS="openmpi mpich"
export XDG_STATE_HOME=$BATS_RUN_TMPDIR/state

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# timing COMMAND...: an assertion on where a real program's time went. Another load on the machine can
# change the true answer, so if it fails, the test has three tries. Any other failure is final.
timing() {
    "$@" && return
    # shellcheck disable=SC2034 # bats reads it
    BATS_TEST_RETRIES=2
    return 1
}

# build MPI SOURCE [FLAG]...: compiles a program of tests/programs once, and prints its path. The
# MPI may be `none`.
build() {
    local mpi=$1 source=$2 compiler=mpicc flags=(-Wno-stringop-overflow -Wno-stringop-overread)
    shift 2
    local program="$BATS_FILE_TMPDIR/$mpi$*/${source%.*}"
    case $source in
    *.cpp) compiler=mpicxx flags=(-DOMPI_SKIP_MPICXX) ;;
    *.F90) compiler=mpifort flags=(-J "${program%/*}" -fallow-argument-mismatch -w) ;;
    esac
    compiler+=.$mpi
    if [ "$mpi" = none ]; then compiler=$([ "${source##*.}" = c ] && echo gcc || echo g++); fi
    if [ "${source##*.}" != c ]; then program+=.${source##*.}; fi
    mkdir -p "${program%/*}"
    [ -x "$program" ] || "$compiler" -O1 -g "${flags[@]}" "$@" -I "$ROOT/include" -I "$ROOT/src" \
        "$ROOT/tests/programs/$source" -o "$program" -lpthread >&2
    echo "$program"
}

# record MPI RANKS COMMAND...: records into job.run, from outside the launcher.
record() {
    forerun record --force -o job.run -- "mpiexec.$1" -n "${@:2}"
}

# is FILTER EXPECTED [RUN]: a jq filter over the run's report gives this.
is() {
    local seen
    seen=$(set -o pipefail && forerun report "${3:-job.run}" --json | jq -c "$1")
    [ "$seen" = "$2" ] && return
    echo "$1 is $seen, not $2"
    forerun report "${3:-job.run}"
    return 1
}

# messages_are COUNT BYTES [RUN]: and the run is whole.
messages_are() {
    is '[.complete, .messages[]]' "[true,$1,$2,0]" "${3:-job.run}"
}

# has TEXT PART: line breaks in the text count as spaces.
has() {
    [[ $(tr -s ' \n' ' ' <<<"$1") == *"$2"* ]] && return
    echo "'$2' is not in: $1"
    return 1
}

# eventually COMMAND...: tries for a minute.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { "$@" && return; } || return
        sleep 0.1
    done
}

# are_ready COUNT: so many ranks of `scenes` have announced themselves in the file `out`.
are_ready() {
    [ "$(grep -c '^ready' out)" -ge "$1" ]
}

# pid_of RANK
pid_of() {
    awk -v rank="$1" '$1 == "ready" && $2 == rank { print $3 }' out
}

# The collectors of the runs in this test's directory.
collectors() {
    pgrep -f "forerun-collector $BATS_TEST_TMPDIR/"
}

collectors_are_gone() {
    ! collectors
}

# guest PROGRAM [FLAG]...: builds one of tests/programs/guest, and prints its path.
guest() {
    build "${MPI:-none}" "guest/$1.c" -D_GNU_SOURCE -Wl,-z,now "${@:2}"
}

# library NAME PROGRAM [FLAG]...: the same as a shared library, in the current directory.
library() {
    cp "$(guest "$2" -shared -fPIC "${@:3}")" "$1"
}

# wrote NAME BYTES: to the file of that name, by job.run.
wrote() {
    is "[.files[] | select(.path | endswith(\"/$1\")) | .bytes_written] | add" "$2"
}

# lacks TEXT: job.run is incomplete, and says why in text and in JSON.
lacks() {
    is "[.complete, (.notes | any(contains(\"$1\")))]" '[false,true]'
    has "$(forerun report job.run)" "$1"
}

# table_has_functions_of MPI: the recorder knows each that its header declares, with its arguments.
table_has_functions_of() {
    gcc -E -P -x c -D'FR_MPI(name, n, ...)=@name n@' -D'FR_MPI_UNRECORDED(name)=@name any@' \
        "$ROOT/src/record/preload/mpi/functions.def" | grep -oE '@\w+ \w+@' | tr -d @ >table
    "mpicc.$1" -x c -fsyntax-only -aux-info prototypes - <<<'#include <mpi.h>'
    sed -nE 's/^[^(]* MPI_(\w+) \((.*)\);.*/\1 \2/p' prototypes | grep -vE '^(T_|\w+_(c2f|f2c|f2f|f082|toint|fromint|_FN)|[A-Z_]+ )' |
        awk -F, '{ split($1, words, " "); print words[1], words[2] == "void" && NF == 1 && !/\*/ ? 0 : NF }' >declared
    [ "$(wc -l <declared)" -gt 350 ]
    diff /dev/null <(awk 'NR == FNR { n[$1] = $2; next } n[$1] != $2 && n[$1] != "any" && $1 != "Pcontrol"' table declared)
}
