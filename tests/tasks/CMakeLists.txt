foreach(name stress scenes sharing)
  add_executable(tasks-${name} ${name}.c)
  target_link_libraries(tasks-${name} PRIVATE forerun-tasks fr_base
                        $<TARGET_NAME_IF_EXISTS:dependency::opencl>)
  set_target_properties(tasks-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

# ThreadSanitizer excludes the other sanitizers, and must see the runtime too. UCX's hooks into
# the C library crash it.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_c_source_compiles("int main(void) { return 0; }" has_thread_sanitizer)
if(has_thread_sanitizer AND NOT FORERUN_SANITIZE)
  get_target_property(sources forerun-tasks SOURCES)
  add_executable(tasks-stress-tsan stress.c ${sources})
  target_include_directories(tasks-stress-tsan PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(tasks-stress-tsan PRIVATE -fsanitize=thread -O1)
  target_link_options(tasks-stress-tsan PRIVATE -fsanitize=thread)
  target_link_libraries(tasks-stress-tsan PRIVATE fr_base MPI::MPI_C Threads::Threads)
  set_target_properties(tasks-stress-tsan PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
