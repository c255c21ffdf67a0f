# shellcheck shell=bash
# The worked example of docs/comparing.md. Its mounts need root.
if ((EUID)); then
    echo "file-systems needs root, and is skipped"
    return
fi
mpicc.openmpi -O2 -g "$BENCH/../examples/logger.c" -o logger
truncate -s 256M image && mkfs.ext4 -q image
# In a mount namespace, which takes its mounts with it.
# shellcheck disable=SC2016
unshare --mount bash -ec '
    mkdir disk behind && mount -t tmpfs none /mnt && mkdir /mnt/loop /mnt/fuse
    mount -o loop image /mnt/loop && bindfs behind /mnt/fuse
    trap "umount /mnt/fuse" EXIT
    for _ in 1 2 3 4 5; do
        for folder in /mnt ./disk /mnt/loop /mnt/fuse; do
            forerun record -- mpiexec.openmpi -n 2 ./logger $folder 2>/dev/null | cat
        done
    done'
forerun compare logger.run logger-?.run logger-??.run --top 4
forerun report logger-4.run
