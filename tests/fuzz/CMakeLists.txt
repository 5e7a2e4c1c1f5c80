# scripts/fuzz configures this with Clang, and with sanitizers on every stage.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The rest of the convert stage is slow to compile, and is not fuzzed.
add_executable(fuzz ${sources} ${PROJECT_SOURCE_DIR}/src/convert/npy.cpp)
target_compile_definitions(fuzz PRIVATE CONVCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz PRIVATE cases gate diff)
# Clang 14's ASan can collide with a relocated program on kernels that randomise 32 bits.
target_link_options(fuzz PRIVATE -fsanitize=fuzzer -no-pie)
