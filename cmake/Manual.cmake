# cmake -DPROGRAM=... -DVERSION=... -DPAGE=... -P Manual.cmake: a task program's help as a manual page.
get_filename_component(name ${PROGRAM} NAME)
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE help RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(WARNING "${name} does not run here, so its manual page has no options")
endif()
string(REPLACE "\\" "\\e" help "${help}")
string(REPLACE "-" "\\-" help "${help}")
string(REGEX REPLACE "^Usage: ([^\n]*)\n\n" ".SH SYNOPSIS\n\\1\n.SH DESCRIPTION\n" help "${help}")
string(REPLACE "\n\n" "\n.SH OPTIONS\n" help "${help}")
string(REGEX REPLACE "\n  (\\\\-., |    )(\\\\-\\\\-[a-z\\\\-]+) ([A-Z:]*) +" "\n.TP\n\\1\\\\fB\\2\\\\fR \\3\n"
       help "${help}")
string(REGEX REPLACE "\n +" "\n" help "${help}")
file(WRITE ${PAGE} ".TH ${name} 1 \"\" \"Forerun ${VERSION}\"\n.nh\n.ad l
.SH NAME\n${name} \\- a program on Forerun's task runtime\n${help}.SH SEE ALSO
.BR forerun-study (1),\nand the installation's\n.IR share/doc/forerun/docs/task-programs.md .\n")
