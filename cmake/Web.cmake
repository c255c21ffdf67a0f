# Compiles the files of web/ into the program, so that a build needs neither npm nor a network.
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.js
     ${PROJECT_SOURCE_DIR}/web/*.css)
add_custom_command(
  OUTPUT web_files.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/web -DOUTPUT=web_files.c
          -P ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  DEPENDS ${web_files} ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  COMMENT "Embedding web/"
  VERBATIM)
target_sources(fr_present PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/web_files.c)
