# shellcheck shell=bash
# Test hosts: network namespaces on a bridge of their own, each with its own name, shared memory
# and clock. Nothing in them can reach this machine's network.

needs_root() {
    ((EUID == 0)) || skip "this needs root"
    command -v ip >/dev/null || skip "iproute2 is not installed"
    unshare -n -u -m -T true 2>/dev/null || skip "this kernel or container refuses new namespaces"
}

# make_hosts COUNT: node1, node2, ... and the program $RSH, which runs a command on one as ssh would.
make_hosts() {
    export NET=forerun-$BASHPID RSH=$BATS_FILE_TMPDIR/rsh
    ip netns add "$NET"
    ip -n "$NET" link add switch up type bridge
    echo "127.0.0.1 localhost" >"$BATS_FILE_TMPDIR/hosts"
    for i in $(seq "$1"); do
        ip netns add "$NET-node$i"
        ip -n "$NET" link add "port$i" up master switch type veth peer eth0 netns "$NET-node$i"
        ip -n "$NET-node$i" address add "10.77.0.$i/24" dev eth0
        ip -n "$NET-node$i" link set eth0 up
        ip -n "$NET-node$i" link set lo up
        echo "10.77.0.$i node$i" >>"$BATS_FILE_TMPDIR/hosts"
    done
    # Debian's MPICH hangs in MPI_Finalize over TCP, so its messages go through System V memory.
    # A file named hide.HOST holds a directory that this host cannot see.
    cat >"$RSH" <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
host=\$1 && shift
exec ip netns exec "$NET-\$host" env -i PATH="$PATH" HOME="$BATS_FILE_TMPDIR" \\
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 UCX_TLS=self,sysv \\
    unshare -u -m -T --monotonic "\${host#node}000" -f sh -c "
        hostname \$host && mount -t tmpfs none /dev/shm && mount --bind '$BATS_FILE_TMPDIR/hosts' /etc/hosts || exit
        [ ! -e '$BATS_FILE_TMPDIR/hide.'\$host ] || mount -t tmpfs none \\"\\\$(cat '$BATS_FILE_TMPDIR/hide.'\$host)\\"
        \$*"
END
    chmod +x "$RSH"
}

remove_hosts() {
    [ -n "${NET:-}" ] || return 0
    for name in $(ip netns list | grep -oE "^$NET(-node[0-9]+)?( |\$)"); do
        ip netns pids "$name" | xargs -r kill -KILL || true
        ip netns delete "$name"
    done
}

# on HOST COMMAND...
on() {
    timeout -k 1 "${BATS_TEST_TIMEOUT:-180}" "$RSH" "$1" "${*:2}" </dev/null >on.out 2>on.err 3>&- || { cat on.err && return 1; }
    cat on.out
    cat on.err >&2
}
