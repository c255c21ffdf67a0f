cmake_minimum_required(VERSION 3.18)
project(forerun VERSION 0.1.0 LANGUAGES C)

option(FORERUN_WERROR "Treat warnings as errors" OFF)
option(FORERUN_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(FORERUN_FUZZ "Also build for libFuzzer; needs Clang and FORERUN_SANITIZE" OFF)
set(FORERUN_WITHOUT "" CACHE STRING "Optional libraries to leave out, such as otf2;ucx, or all")
option(FORERUN_TESTS "Build the tests, if cmocka is found" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Programs find each other by this layout, which an installation repeats.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(FORERUN_PRIVATE_DIR ${PROJECT_BINARY_DIR}/lib/forerun)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${FORERUN_WERROR}>:-Werror>)

# The collector's work on each call crosses many files.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo)
if(has_ipo AND NOT FORERUN_SANITIZE AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Mpi.cmake)
include(cmake/Tasks.cmake)

add_subdirectory(src)
add_subdirectory(examples)
include(cmake/Package.cmake)
if(TARGET forerun-tasks AND NOT FORERUN_SANITIZE)
  add_subdirectory(bench/tasks)
endif()
if(FORERUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
