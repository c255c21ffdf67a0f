# A library that is preloaded into the user's programs. Those have no sanitizer runtime, so it can
# only trap; and they may have a glibc as old as 2.28, where libdl and libpthread are libraries of
# their own. loader/imports.c explains how it calls the C library.
function(forerun_preload name)
  set(sources ${ARGN} loader/entry.c loader/imports.c loader/object.c
              loader/start.c)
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

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "^(noise|cuda)/")
foreach(name board host link names)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/src/format/${name}.c)
endforeach()
forerun_preload(forerun-recorder ${sources})
target_link_options(forerun-recorder PRIVATE LINKER:-z,initfirst)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(forerun-recorder PRIVATE -mprfchw)
endif()
forerun_preload(forerun-noise noise/inject.c noise/sleeps.c)

# These name their symbols in assembly, or are compiled as one piece already.
set_property(SOURCE io/wrappers.c io/variadic.c mpi/wrappers.c
             threads/gomp.c threads/pthread.c devices/opencl.c
             children.c sandbox.c exec.c timer.c
             loader/dynamic.c loader/entry.c
             loader/imports.c loader/object.c loader/start.c
             noise/inject.c noise/sleeps.c PROPERTY COMPILE_OPTIONS -fno-lto)
# These find the C library's functions, and so must call none.
set_property(SOURCE loader/entry.c loader/object.c APPEND
             PROPERTY COMPILE_OPTIONS -ffreestanding)

if(TARGET dependency::cupti)
  add_library(forerun-cuda MODULE cuda/cuda.c)
  target_link_libraries(forerun-cuda PRIVATE dependency::cupti)
  set_target_properties(forerun-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FORERUN_PRIVATE_DIR})
  install(TARGETS forerun-cuda DESTINATION lib/forerun)
endif()

install(TARGETS forerun-recorder forerun-noise DESTINATION lib/forerun)
