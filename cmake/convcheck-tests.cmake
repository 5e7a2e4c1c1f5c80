# convcheck_add_tests(FILE... [ARGS run-option...])
# Adds a CTest test for each case file or folder, which leaves its ledger in the build folder.
# A row that is UNVERIFIED fails the test, unless ARGS has --allow-unverified: CTest would count a
# skipped test towards "100% passed".
function(convcheck_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "" ARGS)
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "convcheck_add_tests: no case file was given")
  endif()
  if(TARGET convcheck::convcheck)
    set(tool convcheck::convcheck)
  else()
    find_program(CONVCHECK_EXECUTABLE convcheck REQUIRED)
    set(tool ${CONVCHECK_EXECUTABLE})
  endif()
  foreach(cases IN LISTS given_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH cases NORMALIZE)
    cmake_path(RELATIVE_PATH cases BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
    string(MAKE_C_IDENTIFIER "${name}" ledger)
    add_test(NAME "convcheck/${name}"
             COMMAND ${tool} run "${cases}" --ledger ${PROJECT_BINARY_DIR}/ledgers/${ledger}.json
                     ${given_ARGS}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
endfunction()
