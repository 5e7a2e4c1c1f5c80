find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)
find_library(XXHASH_LIBRARY libxxhash.a REQUIRED)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/oracle/* ${PROJECT_SOURCE_DIR}/kernels/* ${PROJECT_SOURCE_DIR}/cases/*
     ${PROJECT_SOURCE_DIR}/python/*.py */templates/*)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}" -DOUTPUT=embedded.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded_paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

# One library for each folder, linked to the stages that it may use.
function(add_stage name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_stage(support convcheck::oracle fmt::fmt-header-only nlohmann_json::nlohmann_json
          ${XXHASH_LIBRARY} Threads::Threads)
target_sources(support PRIVATE embedded.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(support PUBLIC . ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(support PUBLIC CONVCHECK_VERSION="${PROJECT_VERSION}")

# Stages: text
add_stage(text support)
add_stage(ptx support)
add_stage(convert cvt)

# Stages: ledgers
add_stage(ledger support)
find_library(PUGIXML_LIBRARY libpugixml.a REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
add_stage(report ledger text ${PUGIXML_LIBRARY})
target_include_directories(report SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
add_stage(gate report sources strictness)
add_stage(diff report)

# Stages: cases
find_library(PCRE2_LIBRARY libpcre2-8.a REQUIRED)
add_stage(cases text)
add_stage(cvt cases)
add_stage(patterns cases ptx ${PCRE2_LIBRARY})
add_stage(keys cvt patterns)
add_stage(case_files keys)
add_stage(stock case_files)
add_stage(sources stock)

# Stages: running
add_stage(inputs cases)
add_stage(judge inputs text)
add_stage(build inputs ptx sources ${CMAKE_DL_LIBS})
add_stage(device build)
add_stage(cpu device)
add_stage(cuda device)
add_stage(check device judge)
add_stage(arrays check)
add_stage(diagnose judge)
add_stage(elementwise check diagnose)
add_stage(blocks check)
add_stage(strictness judge report)
add_stage(kernel arrays)
add_stage(python arrays)
add_stage(plan blocks elementwise cpu cuda kernel python ledger)
add_stage(workers plan)
add_stage(run workers strictness)
add_stage(identify run report)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(convcheck ${cli_sources})
get_directory_property(stages BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM stages convcheck)
add_library(all_stages INTERFACE)
target_link_libraries(all_stages INTERFACE ${stages})
target_link_libraries(convcheck PRIVATE all_stages CLI11::CLI11)
# One file that copies to a GPU runner, whatever C++ library it has.
target_link_options(convcheck PRIVATE -static-libstdc++ -static-libgcc)
# NVRTC and the driver's compiler run in its workers, and are a sixth faster on this allocator.
# Elsewhere a packaged jemalloc may not know the kernel's page size.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_library(JEMALLOC_LIBRARY libjemalloc_pic.a REQUIRED)
  target_link_libraries(convcheck PRIVATE ${JEMALLOC_LIBRARY})
endif()
