# Holds a listing from otf2-print against the rules that it does not check itself. Prints each
# breach. With -v whole=1, every request must also end, and every team be whole.
function fail(why) { print why ": " $0; failed = 1 }
function field(name,    rest) {
    rest = substr($0, index($0, name ": ") + length(name) + 2)
    sub(/,.*/, "", rest)
    return rest
}
function id_in(name,    rest) {
    rest = substr($0, index($0, name ": "))
    match(rest, /<[0-9]+>/)
    return substr(rest, RSTART + 1, RLENGTH - 2)
}
function push(what) { stack[$2, ++depth[$2]] = what }
function pop(what) { if (!depth[$2] || stack[$2, depth[$2]--] != what) fail("not the innermost") }

/INVALID/ { fail("undefined") }
$2 !~ /^[0-9]+$/ { next }
{ rank = $2 % 4294967296 }
$1 == "ENTER" { push($NF) }
$1 == "LEAVE" { pop($NF) }
$1 == "THREAD_FORK" { push("fork"); requested += $NF }
$1 == "THREAD_JOIN" { pop("fork") }
$1 == "THREAD_TEAM_BEGIN" { push("team" $NF); requested-- }
$1 == "THREAD_TEAM_END" { pop("team" $NF) }
$1 == "MPI_COLLECTIVE_BEGIN" { push("collective") }
$1 == "MPI_COLLECTIVE_END" { pop("collective") }
$1 ~ /^(MPI_ISEND|MPI_IRECV_REQUEST|NON_BLOCKING_COLLECTIVE_REQUEST|IO_OPERATION_BEGIN)$/ {
    open[rank, $NF] = $0
}
$1 ~ /^(MPI_ISEND_COMPLETE|MPI_IRECV|MPI_REQUEST_CANCELLED|(NON_BLOCKING_COLLECTIVE|IO_OPERATION)_COMPLETE)$/ {
    if (!((rank, $NF) in open)) fail("never begun")
    delete open[rank, $NF]
}
$1 ~ /^MPI_I?SEND$/ { messages[rank, id_in("Receiver"), id_in("Communicator"), field("Tag")]++ }
$1 ~ /^MPI_I?RECV$/ { messages[id_in("Sender"), rank, id_in("Communicator"), field("Tag")]-- }
END {
    $0 = "at the end"
    for (location in depth) if (depth[location]) fail("location " location " is inside something")
    for (channel in messages) if (messages[channel]) fail("sends and receives differ")
    for (request in open) if (whole) fail("still open: " open[request])
    if (whole && requested) fail("teams and forks differ")
    exit failed
}
