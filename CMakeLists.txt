cmake_minimum_required(VERSION 3.22)
project(convcheck VERSION 0.1.0 LANGUAGES CXX)

include(GNUInstallDirs)

add_library(convcheck_oracle INTERFACE)
add_library(convcheck::oracle ALIAS convcheck_oracle)
set_target_properties(convcheck_oracle PROPERTIES EXPORT_NAME oracle)
target_compile_features(convcheck_oracle INTERFACE cxx_std_20)
target_include_directories(convcheck_oracle INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/oracle> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The batch header passes vectors only to inlined functions, so GCC's note on their ABI is moot.
target_compile_options(convcheck_oracle INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
include(cmake/convcheck-tests.cmake)

# A project that fetches this one gets the oracle alone, and needs none of the tool's libraries.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

option(CONVCHECK_TESTS "Build the tests and benchmarks" OFF)
option(CONVCHECK_UNITY "Compile each folder as one file: faster from clean, slower to edit" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${CONVCHECK_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Werror=switch -Wno-missing-field-initializers)

add_subdirectory(src)
include(cmake/packages.cmake)
if(CONVCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
