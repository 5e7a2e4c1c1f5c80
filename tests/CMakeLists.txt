option(CONVCHECK_FUZZ "Build the fuzzer in place of the unit tests" OFF)
if(CONVCHECK_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

find_package(Catch2 REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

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
