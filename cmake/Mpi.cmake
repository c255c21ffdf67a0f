# Forerun itself is built without MPI. Only the demo needs one, and it uses the compiler wrapper,
# so that it matches the mpirun beside it.
if(FORERUN_MPICC)
  # CMake would take a bare name for a file of the working directory.
  get_filename_component(wrapper "${FORERUN_MPICC}" PROGRAM)
  if(NOT EXISTS "${wrapper}")
    message(FATAL_ERROR "FORERUN_MPICC names ${FORERUN_MPICC}, and there is no such program. "
                        "Give the path of an mpicc, or load its module.")
  endif()
  set(FORERUN_MPICC "${wrapper}" CACHE FILEPATH "Compiles the demo" FORCE)
endif()
find_program(FORERUN_MPICC NAMES mpicc mpicc.openmpi mpicc.mpich DOC "Compiles the demo")
if(FORERUN_MPICC)
  get_filename_component(directory ${FORERUN_MPICC} DIRECTORY)
  get_filename_component(suffix ${FORERUN_MPICC} EXT)
  find_program(FORERUN_MPIEXEC NAMES mpiexec${suffix} mpirun${suffix} HINTS ${directory}
               DOC "Starts the demo")
endif()
forerun_leave_out(mpi FORERUN_MPIEXEC)
if(NOT FORERUN_MPIEXEC)
  message(STATUS "No mpicc with its mpiexec was found: `forerun demo` will be unavailable")
endif()
