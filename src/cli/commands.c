#include "cli/command.h"

const fr_command *const fr_commands[] = {
    &fr_command_record,     &fr_command_report,  &fr_command_top,
    &fr_command_compare,    &fr_command_predict, &fr_command_probe,
    &fr_command_machine,    &fr_command_synth,   &fr_command_sweep,
    &fr_command_fit,        &fr_command_queue,   &fr_command_export,
    &fr_command_study,      &fr_command_doctor,  &fr_command_demo,
    &fr_command_start_rank, &fr_command_manual,  NULL};
