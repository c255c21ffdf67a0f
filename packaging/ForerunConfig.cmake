# find_package(Forerun) gives Forerun::annotate, Forerun::forerun (the program) and, if it was built,
# Forerun::tasks.
include(${CMAKE_CURRENT_LIST_DIR}/ForerunTargets.cmake)
foreach(component ${Forerun_FIND_COMPONENTS})
  if(NOT TARGET Forerun::${component} AND Forerun_FIND_REQUIRED_${component})
    set(Forerun_FOUND FALSE)
    set(Forerun_NOT_FOUND_MESSAGE "This Forerun was built without `${component}`")
  endif()
endforeach()
