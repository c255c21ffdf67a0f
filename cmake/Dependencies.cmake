# Finds each library under CMAKE_PREFIX_PATH or the system's paths, with no need for pkg-config.

function(forerun_require name header library package)
  find_path(${name}_INCLUDE_DIR ${header})
  if(library)
    find_library(${name}_LIBRARY ${library})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (library AND NOT ${name}_LIBRARY))
    message(FATAL_ERROR "${name} was not found. Install it (${package} on Debian and Ubuntu), "
                        "or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  add_library(dependency::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(dependency::${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(dependency::${name} INTERFACE ${${name}_LIBRARY})
endfunction()

forerun_require(zstd zstd.h zstd libzstd-dev)
forerun_require(libdw elfutils/libdwfl.h dw libdw-dev)
forerun_require(libelf gelf.h elf libelf-dev)
forerun_require(jansson jansson.h jansson libjansson-dev)
forerun_require(uthash uthash.h "" uthash-dev)
find_package(Threads REQUIRED)
