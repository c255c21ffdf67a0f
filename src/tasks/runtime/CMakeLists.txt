file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(forerun-tasks SHARED ${sources})
set_target_properties(fr_base PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(forerun-tasks INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(forerun-tasks PRIVATE fr_base MPI::MPI_C Threads::Threads
                      $<TARGET_NAME_IF_EXISTS:dependency::ucx>
                      $<TARGET_NAME_IF_EXISTS:dependency::opencl>
                      $<TARGET_NAME_IF_EXISTS:dependency::cudart>)
target_link_options(forerun-tasks PRIVATE LINKER:--exclude-libs,ALL)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(forerun-tasks PRIVATE -mprfchw)
endif()
set_target_properties(forerun-tasks PROPERTIES SOVERSION 1 EXPORT_NAME tasks
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS forerun-tasks EXPORT Forerun DESTINATION lib INCLUDES DESTINATION include)
