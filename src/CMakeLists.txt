include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# A static library of the folder's sources, less the subfolders after WITHOUT. Those are libraries of
# their own, so that a program loads only the shared libraries that it needs.
function(forerun_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "USES;WITHOUT")
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  foreach(part ${given_WITHOUT})
    list(FILTER sources EXCLUDE REGEX "^${folder}/${part}/")
  endforeach()
  add_library(fr_${name} STATIC ${sources})
  target_link_libraries(fr_${name} PUBLIC ${given_USES})
endfunction()

# A program in lib/forerun, which `forerun` starts or becomes.
function(forerun_helper name source)
  add_executable(forerun-${name} ${source})
  target_link_libraries(forerun-${name} PRIVATE ${ARGN})
  set_target_properties(forerun-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
  install(TARGETS forerun-${name} DESTINATION lib/forerun)
endfunction()

forerun_library(base base USES dependency::uthash dependency::zlib m Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(fr_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
if(FORERUN_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Clang also objects to adding 0 to the null pointer, which is the end of every empty array.
  target_compile_options(fr_base PUBLIC ${sanitizers}
    $<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>
    $<$<BOOL:${FORERUN_FUZZ}>:-fsanitize=fuzzer-no-link>)
  target_link_options(fr_base PUBLIC ${sanitizers})
endif()

forerun_library(present present USES fr_base dependency::jansson)
include(${PROJECT_SOURCE_DIR}/cmake/Web.cmake)

forerun_library(format format USES fr_base dependency::zstd)

add_subdirectory(record/preload)
forerun_library(sensors record/sensors USES fr_format)
if(NOT zydis_is_recent)
  set(undecoded code/x86)
endif()
forerun_library(collector record/collector WITHOUT ${undecoded}
                USES fr_sensors dependency::zydis dependency::libdw dependency::libelf dependency::hwloc)
forerun_helper(collector record/collector/main.c fr_collector)
forerun_library(launch record/launch USES fr_sensors dependency::libelf)
set(lacks "")
foreach(part ucx:UCX opencl:OpenCL cudart:CUDA "crypto:OpenSSL (for forerun-uts)" metis:METIS
             "openblas:OpenBLAS (for forerun-cholesky)" "amd:AMD (for forerun-cholesky)")
  string(REPLACE : ";" part "${part}")
  list(POP_FRONT part name)
  if(NOT TARGET dependency::${name})
    list(APPEND lacks "${part}")
  endif()
endforeach()
list(JOIN lacks ", " lacks)
set_property(SOURCE record/launch/checkup.c PROPERTY COMPILE_DEFINITIONS FR_TASKS_LACK="${lacks}"
             FR_BUILT_OTF2=$<BOOL:${otf2_is_recent}> FR_BUILT_ZYDIS=$<BOOL:${zydis_is_recent}>)
set_property(SOURCE record/launch/environment.c PROPERTY COMPILE_DEFINITIONS
             FR_BUILD_PREFIX="${PROJECT_BINARY_DIR}" FR_INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}")

if(NOT otf2_is_recent)
  set(unbuilt read/otf2 export/otf2)
endif()
# The C++ runtime has the demangler. Its versioned name is there without a C++ compiler.
forerun_library(trace trace WITHOUT ${unbuilt} USES fr_format dependency::otf2 -l:libstdc++.so.6)
forerun_library(fit fit WITHOUT model results USES fr_present)
forerun_library(machine machine WITHOUT probe USES fr_present)
forerun_library(replay replay USES fr_trace fr_machine)
forerun_library(explain explain WITHOUT distributed USES fr_replay fr_fit)
include(${PROJECT_SOURCE_DIR}/cmake/Advice.cmake)
forerun_library(queue queue USES fr_present)
forerun_library(study tasks/study USES fr_present)
if(MPI_C_FOUND)
  add_subdirectory(tasks/runtime)
  add_subdirectory(tasks/programs)
endif()

forerun_library(cli cli WITHOUT helpers USES fr_explain fr_launch fr_queue fr_study)
target_compile_definitions(fr_cli PUBLIC FR_VERSION="${PROJECT_VERSION}"
                                         FR_MPIEXEC="${FORERUN_MPIEXEC}")
add_executable(forerun cli/main.c)
target_link_libraries(forerun PRIVATE fr_cli)
add_dependencies(forerun forerun-recorder forerun-noise forerun-collector)

forerun_library(distributed explain/distributed USES fr_explain)
forerun_helper(report cli/helpers/report.c fr_cli fr_distributed)
target_link_options(forerun-report PRIVATE LINKER:--wrap=free)

# What needs LAPACK is a program of its own, since `record` runs once for each rank.
if(TARGET dependency::lapacke)
  forerun_library(models fit/model USES fr_fit dependency::lapacke)
  forerun_library(fit_results fit/results USES fr_models)
  forerun_helper(fit cli/helpers/fit.c fr_cli fr_fit_results)
  forerun_library(probe machine/probe USES fr_models fr_machine)
  forerun_helper(probe cli/helpers/probe.c fr_cli fr_probe)
endif()

install(TARGETS forerun EXPORT Forerun DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/forerun DESTINATION include)
