#include "cli/probe.h"

#include "cli/command.h"

static const fr_option options[] = {
    [FR_PROBE_OUTPUT] = {"output", 'o', "FILE",
                         "Write the machine file here; by default to machine.json."},
    [FR_PROBE_DIR] = {"dir", 0, "DIR",
                      "Also measure the file system of this directory. May be repeated."},
    [FR_PROBE_TIME] = {"time", 0, "TIME", "Measure for about that long; by default 20s."},
    [FR_PROBE_LIBRARY] = {"mpi-library", 0, "FILE",
                          "The launcher's libmpi.so, if it is not found by itself."},
    [FR_PROBE_FORCE] = {"force", 0, NULL, "Replace the file if it exists."},
    {0},
};

const fr_command fr_command_probe = {
    "probe",
    "",
    "Measure a machine's network, cores, file systems and noise for `forerun predict`. Start it as "
    "a job is started, with two ranks or more on each of two hosts or more: `mpirun forerun "
    "probe`.",
    options,
    0,
    0,
    false,
    fr_run_helper};
