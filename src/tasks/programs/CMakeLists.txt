# The programs use the runtime through its public header alone; the rest reads and words things.
add_library(task-driver STATIC driver.c)
target_link_libraries(task-driver PUBLIC forerun-tasks fr_present)

function(forerun_task_program name)
  add_executable(forerun-${name} ${ARGN})
  target_link_libraries(forerun-${name} PRIVATE task-driver)
  # Vector code, and the same roundings on every machine.
  target_compile_options(forerun-${name} PRIVATE -O3 -ffp-contract=off)
  set_target_properties(forerun-${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
  install(TARGETS forerun-${name} DESTINATION bin)
  set_property(GLOBAL APPEND PROPERTY FORERUN_TASK_PROGRAMS forerun-${name})
endfunction()

forerun_task_program(stencil stencil/main.c stencil/kernel.c stencil/serial.c)
if(TARGET dependency::opencl)
  target_sources(forerun-stencil PRIVATE stencil/kernel_opencl.c)
  target_link_libraries(forerun-stencil PRIVATE dependency::opencl)
endif()
if(TARGET dependency::cudart AND FORERUN_NVCC)
  add_custom_command(OUTPUT kernel_cuda.o DEPENDS stencil/kernel_cuda.cu stencil/kernel.h
    COMMAND ${FORERUN_NVCC} -O2 -fmad=false -Xcompiler=-fPIC,-fno-threadsafe-statics,-fno-exceptions
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
            -c ${CMAKE_CURRENT_SOURCE_DIR}/stencil/kernel_cuda.cu
            -o kernel_cuda.o
    VERBATIM)
  target_sources(forerun-stencil PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernel_cuda.o)
  target_link_libraries(forerun-stencil PRIVATE dependency::cudart)
  target_compile_definitions(forerun-stencil PRIVATE HAS_CUDA_KERNEL)
endif()

if(TARGET dependency::crypto)
  forerun_task_program(uts uts/main.c uts/tree.c)
  target_link_libraries(forerun-uts PRIVATE dependency::crypto)
endif()

if(TARGET dependency::openblas AND TARGET dependency::amd)
  add_library(cholesky-shape STATIC cholesky/matrix.c cholesky/market.c cholesky/symbolic.c)
  target_link_libraries(cholesky-shape PUBLIC fr_base dependency::amd
                        $<TARGET_NAME_IF_EXISTS:dependency::metis>)
  forerun_task_program(cholesky cholesky/main.c cholesky/plan.c cholesky/front.c cholesky/solver.c)
  target_link_libraries(forerun-cholesky PRIVATE cholesky-shape dependency::openblas)
endif()
