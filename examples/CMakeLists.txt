if(FORERUN_MPIEXEC)
  add_custom_command(OUTPUT ${FORERUN_PRIVATE_DIR}/heat DEPENDS heat.c
    COMMAND ${CMAKE_COMMAND} -E make_directory ${FORERUN_PRIVATE_DIR}
    COMMAND ${FORERUN_MPICC} -O2 -g -Wall -Wextra $<$<BOOL:${FORERUN_WERROR}>:-Werror>
            ${CMAKE_CURRENT_SOURCE_DIR}/heat.c -o ${FORERUN_PRIVATE_DIR}/heat -lm
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(examples ALL DEPENDS ${FORERUN_PRIVATE_DIR}/heat)
  install(PROGRAMS ${FORERUN_PRIVATE_DIR}/heat DESTINATION lib/forerun)
endif()
