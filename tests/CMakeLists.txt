find_package(Catch2 REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
set(CONVCHECK_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and jsonschema")

# One program for each folder of unit/.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
list(FILTER suites EXCLUDE REGEX "\\.")
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS unit/${suite}/*.cpp)
  add_executable(test_${suite} ${sources})
  target_include_directories(test_${suite} PRIVATE unit)
  target_compile_definitions(test_${suite} PRIVATE CONVCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${suite} PRIVATE all_stages Catch2::Catch2WithMain ${MPFR_LIBRARY}
                        ${GMP_LIBRARY})
  add_test(NAME unit/${suite} COMMAND test_${suite})
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME e2e/${name} COMMAND ${CONVCHECK_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(e2e/${name} PROPERTIES ENVIRONMENT CONVCHECK=$<TARGET_FILE:convcheck>)
endforeach()
