# Compiles the table of advice into the program, and installs a copy as an example for sites.
set(advice ${PROJECT_SOURCE_DIR}/src/explain/advice/advice.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${advice})
file(READ ${advice} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(CONFIGURE OUTPUT built_in_advice.c @ONLY CONTENT
     "#include \"explain/advice/advice.h\"\n\nconst char fr_built_in_advice[] = \"@bytes@\";\n")
target_sources(fr_explain PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_advice.c)
install(FILES ${advice} DESTINATION share/doc/forerun)
