# shellcheck shell=bash
# Each finding about files against what the cured program really saves, in points of the loop's time.
compile file_faults
memory=$(mktemp -d -p /dev/shm)
mkdir disk fuse
bindfs -o direct_io "$memory" fuse || echo "bindfs cannot mount here, so a disk stands in"

# afresh FOLDER COMMAND...
afresh() {
    rm -f "$1"/out.* "$1/field"
    [ -e "$1/table" ] || head -c 16M /dev/urandom >"$1/table"
    "${@:2}"
}

for fault in reopen small-io sync flush metadata reread shared-read random-io serial-io independent-io; do
    case $fault in
    sync) folder=disk ;;
    shared-read | independent-io) folder=fuse ;;
    *) folder=$memory ;;
    esac
    job=(mpiexec.openmpi -n 2 ./file_faults "$fault" "$folder")
    for _ in {1..7}; do
        afresh "$folder" "${job[@]}" | field seconds >>"$fault.before"
        afresh "$folder" "${job[@]}" cured | field seconds >>"$fault.after"
        seconds=$(afresh "$folder" record "${job[@]}" | field seconds)
        echo "$seconds $(forerun report job.run --json |
            jq --arg kind "$fault" '[.findings[] | select(.kind == $kind).saving_s] | add // 0') $fault" >>"$fault.promises"
    done
    compare_promise "$fault" 10
done
fusermount3 -u fuse || true
rm -r "$memory"
