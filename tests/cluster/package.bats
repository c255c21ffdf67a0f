#!/usr/bin/env bats
# Installations, as an ordinary user meets them outside the checkout.
# shellcheck disable=SC2016

load ../support/common
load ../support/hosts

# The package is unpacked in one place, and then moved to another.
setup_file() {
    needs_root
    PUBLIC=$(mktemp -d)
    export PUBLIC PREFIX=$PUBLIC/moved
    cpack --config "$BUILD/CPackConfig.cmake" -B "$PUBLIC/package"
    tar -C "$PUBLIC" -xf "$PUBLIC"/package/forerun-*.tar.gz
    mv "$PUBLIC"/forerun-* "$PREFIX"
    chmod -R a+rX "$PUBLIC"
}

teardown_file() {
    rm -rf "${PUBLIC:-}"
}

setup() {
    WORK=$(mktemp -d -p "$PUBLIC") && chown 4242 "$WORK" && cd "$WORK" || return
}

# as_user SCRIPT: with the environment of a fresh login.
as_user() {
    setpriv --reuid 4242 --regid 4242 --clear-groups env -i HOME="$WORK" PATH=/usr/bin:/bin PREFIX="$PREFIX" \
        bash -ec "$(cat "$ROOT/scripts/local-mpi.sh"); $1"
}

# reports_lammps SCRIPT: after that script, which puts forerun on the PATH.
reports_lammps() {
    as_user "$1"'
        forerun record -o job.run -- mpiexec.openmpi -n 2 lmp -in /usr/share/lammps/examples/melt/in.melt -log none
        forerun report job.run --json >report.json' >/dev/null
    jq -e '.complete and .ranks == 2 and .messages.count > 1000' report.json
}

@test "the package records and reports LAMMPS through its modulefile" {
    reports_lammps 'source /usr/share/modules/init/bash; module use $PREFIX/share/modulefiles; module load forerun
        forerun-uts --workers 1 --json >uts.json'
    [ -s uts.json ]
    run -1 grep -rIlF "$BUILD" "$PREFIX"
    run -1 bash -c 'find "$PREFIX" -type f -exec readelf -d {} + 2>/dev/null | grep PATH | grep -F "$0"' "$BUILD"
}

@test "every command has a manual page and completions" {
    for command in $("$PREFIX/bin/forerun" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p'); do
        run --separate-stderr -0 man --warnings -M "$PREFIX/share/man" "forerun-$command"
        has "$output" "forerun $command [OPTION]"
        # shellcheck disable=SC2154
        [ -z "$stderr" ]
    done
    run -0 as_user 'source $PREFIX/share/bash-completion/completions/forerun
        COMP_WORDS=(forerun pr) COMP_CWORD=1; _forerun $PREFIX/bin/forerun; echo "${COMPREPLY[*]}"
        COMP_WORDS=(forerun record --o) COMP_CWORD=2 && _forerun $PREFIX/bin/forerun && echo "${COMPREPLY[*]}"'
    [ "$output" = $'predict probe\n--output' ]
}

@test "a user's program links the task library, with pkg-config and with CMake" {
    cp "$ROOT/tests/programs/first_task.c" .
    cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.18)
project(mine C)
find_package(Forerun 0.1 REQUIRED COMPONENTS tasks)
add_executable(mine first_task.c)
target_link_libraries(mine Forerun::tasks Forerun::annotate)
EOF
    run -0 as_user 'cc first_task.c $(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkgconf --cflags --libs forerun-tasks) -o mine
        (cmake -S . -B build -DCMAKE_PREFIX_PATH=$PREFIX && cmake --build build) >log
        ./mine && build/mine'
    [ "$output" = $'42\n42' ]
}

@test "a clone builds without any optional library, says what is off, and reports LAMMPS" {
    git -C "$ROOT" rev-parse HEAD >/dev/null || skip "this is no git checkout"
    git clone -q "file://$ROOT" source
    chown -R 4242 source
    as_user 'cmake -S source -B build -DCMAKE_INSTALL_PREFIX=$HOME/.local -DFORERUN_WITHOUT=all -DFORERUN_TESTS=OFF \
            -DCMAKE_BUILD_TYPE=None -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF
        cmake --build build -j "$(nproc)" && cmake --install build && rm -rf source build' >log
    reports_lammps 'PATH=$HOME/.local/bin:$PATH'
    run -0 as_user '.local/bin/forerun doctor --json'
    [ "$(jq -c '[.checks[] | select(.detail | test("was not found when")) | .name]' <<<"$output")" = \
        '["devices","OTF2","decoding","fitting","demo","tasks"]' ]
    for words in "fit job.run" probe demo "export job.run --format otf2 -o out" study; do
        run -1 as_user ".local/bin/forerun $words"
        [[ $output =~ built|found|"build has no" ]]
    done
}
