add_executable(bench_oracle oracle_bench.cpp)
target_link_libraries(bench_oracle PRIVATE text)

# CUDA's host headers are a peer where there is a toolkit.
find_path(CUDA_HEADERS cuda_fp4.h HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include)
if(CUDA_HEADERS)
  target_include_directories(bench_oracle SYSTEM PRIVATE ${CUDA_HEADERS})
  target_compile_definitions(bench_oracle PRIVATE CONVCHECK_CUDA_HEADERS)
endif()
