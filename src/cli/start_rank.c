/* What Open MPI runs for each rank when `record` is outside the launcher. Not for users. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "record/launch/child.h"
#include "record/launch/environment.h"
#include "record/launch/program.h"

static int run(const fr_arguments *arguments)
{
    char *const *command = arguments->operands + 1;
    if (!fr_inject_from_token(arguments->operands[0]))
        fr_say("this rank runs unrecorded: its settings did not arrive whole");
    FR_AUTO char *path = fr_program_locate(command[0], true);
    execvp(path ? path : command[0], command);
    int failure = errno;
    fr_say("cannot run %s: %s; check its name and the PATH", command[0], strerror(failure));
    return failure == ENOENT ? FR_EXIT_NOT_FOUND : FR_EXIT_CANNOT_RUN;
}

const fr_command fr_command_start_rank = {
    "start-rank", "TOKEN COMMAND...", NULL, (const fr_option[]){{0}}, 2, SIZE_MAX, true, run};
