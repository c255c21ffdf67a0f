include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# A library that is preloaded into the user's programs. Those have no sanitizer runtime, so it can
# only trap; and they may have a glibc as old as 2.28, where libdl and libpthread are libraries of
# their own. recorder/loader/imports.c explains how it calls the C library.
function(forerun_preload name)
  set(sources ${ARGN} recorder/loader/entry.c recorder/loader/imports.c recorder/loader/object.c
              recorder/loader/start.c)
  list(REMOVE_DUPLICATES sources)
  add_library(${name} MODULE ${sources})
  target_compile_options(${name} PRIVATE -O2 -fasynchronous-unwind-tables -ftls-model=initial-exec
    -U_FORTIFY_SOURCE -fno-stack-protector
    "$<$<BOOL:${FORERUN_SANITIZE}>:-fsanitize=undefined;-fsanitize-undefined-trap-on-error>")
  target_link_options(${name} PRIVATE -static-libgcc LINKER:--exclude-libs,ALL,-z,defs,-z,now,-z,nodelete
                      LINKER:--push-state,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,--pop-state)
  if(has_packed_relocations)
    target_link_options(${name} PRIVATE LINKER:-z,nopack-relative-relocs)
  endif()
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
endfunction()

include(CheckLinkerFlag)
check_linker_flag(C -Wl,--fatal-warnings,-z,nopack-relative-relocs has_packed_relocations)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS recorder/*.c)
forerun_preload(forerun-recorder ${sources} format/board.c format/host.c format/link.c format/names.c)
target_link_options(forerun-recorder PRIVATE LINKER:-z,initfirst)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(forerun-recorder PRIVATE -mprfchw)
endif()
forerun_preload(forerun-noise noise/inject.c noise/sleeps.c)

# These name their symbols in assembly, or are compiled as one piece already.
set_property(SOURCE recorder/io/wrappers.c recorder/io/variadic.c recorder/mpi/wrappers.c
             recorder/threads/gomp.c recorder/threads/pthread.c recorder/devices/opencl.c
             recorder/children.c recorder/sandbox.c recorder/exec.c recorder/timer.c
             recorder/loader/dynamic.c recorder/loader/entry.c
             recorder/loader/imports.c recorder/loader/object.c recorder/loader/start.c
             noise/inject.c noise/sleeps.c PROPERTY COMPILE_OPTIONS -fno-lto)
# These find the C library's functions, and so must call none.
set_property(SOURCE recorder/loader/entry.c recorder/loader/object.c APPEND
             PROPERTY COMPILE_OPTIONS -ffreestanding)

if(TARGET dependency::cupti)
  add_library(forerun-cuda MODULE cuda/cuda.c)
  target_link_libraries(forerun-cuda PRIVATE dependency::cupti)
  set_target_properties(forerun-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
  install(TARGETS forerun-cuda DESTINATION lib/forerun)
endif()

# One static library for each folder, linked to the folders that it may use.
function(forerun_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  if(NOT otf2_is_recent AND "${name}" STREQUAL "sources")
    list(FILTER sources EXCLUDE REGEX "/${name}/otf2[/._][^/]*$")
  endif()
  add_library(fr_${name} STATIC ${sources})
  target_link_libraries(fr_${name} PUBLIC ${ARGN})
endfunction()

forerun_layer(base dependency::uthash m Threads::Threads)
target_include_directories(fr_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
if(FORERUN_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Clang also objects to adding 0 to the null pointer, which is the end of every empty array.
  target_compile_options(fr_base PUBLIC ${sanitizers}
    $<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>
    $<$<BOOL:${FORERUN_FUZZ}>:-fsanitize=fuzzer-no-link>)
  target_link_options(fr_base PUBLIC ${sanitizers})
endif()
forerun_layer(format fr_base dependency::zstd)
forerun_layer(sensors fr_format ${CMAKE_DL_LIBS})
forerun_layer(collector fr_sensors dependency::libdw dependency::libelf dependency::hwloc
              Threads::Threads)

# The C++ runtime has the demangler. Its versioned name is there without a C++ compiler.
forerun_layer(sources fr_format dependency::otf2 -l:libstdc++.so.6)
forerun_layer(analysis fr_sources)
forerun_layer(machine fr_base dependency::jansson)
forerun_layer(replay fr_analysis)
forerun_layer(predict fr_replay fr_machine)
forerun_layer(synth fr_format fr_machine)
forerun_layer(findings fr_replay Threads::Threads)
forerun_layer(peers fr_machine ${CMAKE_DL_LIBS})
forerun_layer(distributed fr_replay fr_peers)
forerun_layer(compare fr_findings)
forerun_layer(measurements fr_compare dependency::jansson)
forerun_layer(queue fr_base dependency::jansson dependency::zlib Threads::Threads)
forerun_layer(study fr_base dependency::jansson)
forerun_layer(views fr_study fr_compare fr_predict fr_queue dependency::jansson)
include(${PROJECT_SOURCE_DIR}/cmake/Web.cmake)
forerun_layer(launch fr_sensors dependency::libelf)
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
set_property(SOURCE launch/checkup.c PROPERTY COMPILE_DEFINITIONS FR_TASKS_LACK="${lacks}"
             FR_BUILT_OTF2=$<BOOL:${otf2_is_recent}>)
set_property(SOURCE launch/environment.c PROPERTY COMPILE_DEFINITIONS
             FR_BUILD_PREFIX="${PROJECT_BINARY_DIR}" FR_INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}")
forerun_layer(export fr_analysis)
forerun_layer(cli fr_views fr_export fr_launch fr_measurements fr_synth)
target_compile_definitions(fr_cli PUBLIC FR_VERSION="${PROJECT_VERSION}"
                                         FR_MPIEXEC="${FORERUN_MPIEXEC}")

add_executable(forerun cli/main.c)
target_link_libraries(forerun PRIVATE fr_cli)
add_dependencies(forerun forerun-recorder forerun-noise forerun-collector)

add_executable(forerun-report helpers/report.c)
target_link_libraries(forerun-report PRIVATE fr_cli fr_distributed)
target_link_options(forerun-report PRIVATE LINKER:--wrap=free)
set_target_properties(forerun-report PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
install(TARGETS forerun-report DESTINATION lib/forerun)

# What needs LAPACK is a program of its own, since `record` runs once for each rank.
if(TARGET dependency::lapacke)
  forerun_layer(fit fr_base dependency::lapacke)
  add_executable(forerun-fit helpers/fit.c)
  target_link_libraries(forerun-fit PRIVATE fr_cli fr_fit fr_measurements)
  set_target_properties(forerun-fit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
  forerun_layer(probe fr_fit fr_peers)
  add_executable(forerun-probe helpers/probe.c)
  target_link_libraries(forerun-probe PRIVATE fr_cli fr_probe)
  set_target_properties(forerun-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
  install(TARGETS forerun-fit forerun-probe DESTINATION lib/forerun)
endif()

if(MPI_C_FOUND)
  add_subdirectory(tasks)
endif()

add_executable(forerun-collector collector/main.c)
target_link_libraries(forerun-collector PRIVATE fr_collector)
set_target_properties(forerun-collector PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})

install(TARGETS forerun EXPORT Forerun DESTINATION bin)
install(TARGETS forerun-recorder forerun-noise forerun-collector DESTINATION lib/forerun)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/forerun DESTINATION include)
