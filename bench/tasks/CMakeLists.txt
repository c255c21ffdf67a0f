add_executable(bench-tasks main.c)
target_link_libraries(bench-tasks PRIVATE fr_present)

set(folder ${PROJECT_BINARY_DIR}/lib/bench)
function(forerun_peer name source)
  add_executable(bench-tasks-${name} peer.c ${source})
  target_link_libraries(bench-tasks-${name} PRIVATE fr_present ${ARGN})
  set_target_properties(bench-tasks-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder}
                        INTERPROCEDURAL_OPTIMIZATION OFF)
  add_dependencies(bench-tasks bench-tasks-${name})
endfunction()

forerun_peer(forerun peer_forerun.c forerun-tasks)
if(TARGET dependency::starpu)
  forerun_peer(starpu peer_starpu.c dependency::starpu Threads::Threads)
endif()
find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  forerun_peer(libgomp peer_openmp.c OpenMP::OpenMP_C)
endif()

# LLVM's runtime is at its best with its own compiler, which is given the same body for the tasks.
find_program(FORERUN_CLANG clang)
find_library(FORERUN_LIBOMP NAMES omp libomp.so.5)
if(FORERUN_CLANG AND FORERUN_LIBOMP)
  add_custom_command(OUTPUT peer_libomp.o DEPENDS peer_openmp.c peer.h
    COMMAND ${FORERUN_CLANG} -O2 -fPIE -fopenmp=libomp -c ${CMAKE_CURRENT_SOURCE_DIR}/peer_openmp.c
            -o peer_libomp.o
    VERBATIM)
  forerun_peer(libomp ${CMAKE_CURRENT_BINARY_DIR}/peer_libomp.o ${FORERUN_LIBOMP})
endif()

if(TARGET dependency::cholmod AND TARGET cholesky-shape)
  add_executable(bench-cholmod cholmod.c)
  target_link_libraries(bench-cholmod PRIVATE cholesky-shape dependency::cholmod)
  set_target_properties(bench-cholmod PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endif()
