#!/usr/bin/env bats
# Which run a recording gets under launchers and batch systems, and what it stores of the command.
# shellcheck disable=SC2016

load ../support/common

# as_ranks COUNT VARIABLE=VALUE... COMMAND...: starts them side by side, as a launcher would.
as_ranks() {
    local started=()
    for ((rank = 0; rank < $1; rank++)); do
        env PMI_RANK=$rank PMI_SIZE="$1" "${@:2}" 3>&- &
        started+=($!)
    done
    wait "${started[@]}"
}

runs_are() {
    [ "$(echo *.run)" = "$1" ] || ! ls
}

@test "record works where a launcher has copied it" {
    cp "$BUILD/bin/forerun" copy
    PATH=/usr/bin:/bin mpiexec.mpich -n 2 ./copy record -o job.run -- "$(build mpich scenes.c)"
    messages_are 200 800
}

@test "the ranks of Intel's mpiexec share one run, and its next launch gets another" {
    for launch in 1 2; do
        as_ranks 3 I_MPI_HYDRA_UUID=$launch forerun record -- cat /etc/passwd >/dev/null
    done
    runs_are "cat-2.run cat.run"
    is .ranks 3 cat.run
}

@test "a requeued job gets a run of its own" {
    for restarts in 0 1; do
        as_ranks 2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_RESTART_COUNT=$restarts forerun record -- cat /etc/passwd >/dev/null
    done
    runs_are "cat.7-2.run cat.7.run"
    is '[.complete, .ranks]' '[true,2]' cat.7-2.run
}

@test "each recording in one step gets a run of its own" {
    mpiexec.mpich -n 3 sh -c 'for i in 1 2 3; do forerun record -- cat /etc/passwd; done; forerun record -o other.run -- cat /etc/passwd' >/dev/null
    runs_are "cat-2.run cat-3.run cat.run other.run"
    for run in *.run; do
        is '[.complete, .ranks]' '[true,3]' "$run"
    done
}

@test "under flux batch, a job whose run cannot be written goes on" {
    FLUX_URI=local:///nowhere run -0 forerun record -o /proc/job.run -- touch ran
    has "$output" "The job runs unrecorded"
    [ -e ran ]
}

@test "of the ranks on a host, one creates the run and few look at it" {
    ASAN_OPTIONS=detect_leaks=0 strace -f -qq -y -o calls -e trace=mkdir,getdents64 \
        mpiexec.mpich -n 24 forerun record -o job.run -- sh -c 'cat /etc/passwd; sleep 2' >/dev/null
    is .ranks 48
    (($(grep -c 'mkdir("job.run' calls) == 1 && $(grep -c 'getdents64(.*job.run>' calls) < 24))
}

@test "what is preloaded needs nothing that glibc 2.28 lacks" {
    for library in recorder noise; do
        newest=$(objdump -p "$BUILD/lib/forerun/libforerun-$library.so" | grep -o 'GLIBC_.*' | sort -V | tail -1)
        [ "$(printf '%s\n' "$newest" GLIBC_2.28 | sort -V | tail -1)" = GLIBC_2.28 ]
    done
}

# keeps_secret COMMAND...: neither the run nor anything made of it has the word "sesame".
keeps_secret() {
    forerun record --force -o job.run -- "$@" >/dev/null
    forerun report job.run --json --html page.html --force >report.json
    if grep -a sesame job.run/* page.html report.json; then false; fi
}

@test "no spelling of a launcher or env stores a variable's value" {
    program=$(build mpich scenes.c)
    keeps_secret env -C . A=sesame "$program"
    keeps_secret env -u B -S "A=sesame $program"
    keeps_secret nice -n 1 env PATH="$PATH" A=sesame mpiexec.mpich -n 1 "$program"
    keeps_secret mpiexec.mpich -wdir . -genv A sesame -n 1 "$program" : -env B sesame -n 1 "$program"
    keeps_secret mpiexec.openmpi -n 1 -x A=sesame "$(build openmpi scenes.c)" : -x B=sesame -n 1 "$(build openmpi scenes.c)"
    keeps_secret sh -c "export A=sesame; B='open sesame' $program"
}

@test "secret arguments are not stored, and compare still tells them apart" {
    for run in a:sesame1 b:sesame2 c:sesame1; do
        keeps_secret sh -c 'cat /etc/passwd' - --api-key "${run#*:}" https://me:sesame@example.org --size 4
        mv job.run "${run%:*}.run"
    done
    command_of() { forerun report "$1" --json | jq -r .command; }
    keeps_secret sh -c 'cat "$0" || true' 'https://me:sesame@example.org/?token=sesame'
    has "$(command_of a.run)" "@example.org --size 4"
    [ "$(command_of a.run)" != "$(command_of b.run)" ]
    [ "$(command_of a.run)" = "$(command_of c.run)" ]
    has "$(forerun compare a.run b.run)" hidden-
    [ "$(stat -c %a "$XDG_STATE_HOME/forerun/key")" = 600 ]
}

@test "a secret parameter is hidden also where the command has it" {
    forerun sweep -o runs --param api_key=abc123xyz --param pw=a --json -- echo '{api_key}' '-p{api_key}' '{pw}' app >out
    forerun sweep -o more --param api_key=abc123xyz --dry-run -- echo '{api_key}' >>out
    forerun record -o job.run --param token=abc123xyz -- true abc123xyz
    for run in runs/*.run job.run; do
        forerun report "$run" --json >>out
    done
    run -1 grep -r abc123xyz out runs/*.run job.run
    is '.command | gsub("hidden-[0-9a-f]+"; "X")' '"echo X -pX X app"' runs/*.run
}

@test "a sweep stores no secret, and is not resumed with another" {
    sweep() { forerun sweep -o runs --repeat 1 --param n=1,2 --param token=sesame "${@:2}" -- env A="$1" sh -c 'cat /etc/passwd' '{n}' --password '{token}'; }
    sweep sesame --dry-run | grep -v A=sesame | (! grep sesame)
    sweep sesame
    run ! grep -r -a sesame runs
    [ -z "$(find runs -name '*sesame*')" ]
    has "$(sweep sesame)" "2 earlier"
    run -1 sweep other
}
