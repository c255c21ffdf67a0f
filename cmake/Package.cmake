# What an installation has beside its programs. Nothing in it names its prefix, so it can be moved.
include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

function(forerun_pkg_config name description libraries)
  configure_file(${packaging}/package.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

add_library(annotate INTERFACE)
install(TARGETS annotate EXPORT Forerun INCLUDES DESTINATION include)
forerun_pkg_config(forerun "Named regions and parameters for Forerun" "")
if(TARGET forerun-tasks)
  forerun_pkg_config(forerun-tasks "Forerun's distributed task runtime"
                     "-L\${prefix}/lib -Wl,-rpath,\${prefix}/lib -lforerun-tasks")
endif()
install(EXPORT Forerun NAMESPACE Forerun:: FILE ForerunTargets.cmake DESTINATION lib/cmake/Forerun)
write_basic_package_version_file(ForerunConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${packaging}/ForerunConfig.cmake ${PROJECT_BINARY_DIR}/ForerunConfigVersion.cmake
        DESTINATION lib/cmake/Forerun)

get_property(task_programs GLOBAL PROPERTY FORERUN_TASK_PROGRAMS)
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT man1/forerun.1 DEPENDS forerun COMMENT "Writing the manual pages"
    COMMAND ${CMAKE_COMMAND} -E make_directory man1
    COMMAND forerun manual man1)
  foreach(program ${task_programs})
    add_custom_command(OUTPUT man1/${program}.1 DEPENDS ${program} ${CMAKE_CURRENT_LIST_DIR}/Manual.cmake
      COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DVERSION=${PROJECT_VERSION}
              -DPAGE=man1/${program}.1 -P ${CMAKE_CURRENT_LIST_DIR}/Manual.cmake
      VERBATIM)
    list(APPEND task_pages man1/${program}.1)
  endforeach()
  add_custom_target(manual ALL DEPENDS man1/forerun.1 ${task_pages})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION share/man)
endif()
foreach(program forerun ${task_programs})
  install(FILES ${packaging}/forerun.bash RENAME ${program} DESTINATION share/bash-completion/completions)
endforeach()
configure_file(${packaging}/modulefile.in modulefile @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/modulefile RENAME ${PROJECT_VERSION}
        DESTINATION share/modulefiles/forerun)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/forerun)
install(DIRECTORY docs DESTINATION share/doc/forerun)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME forerun-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
