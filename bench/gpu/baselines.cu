// What a sweep is measured against. Prints "name<TAB>seconds" for all 2^32 inputs.
// The floor converts and checks nothing. Copy-back compares on the host, as other test suites do.
// With an argument, it only holds a context for a second, to show that context's memory.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {

constexpr unsigned span_length = 1024;
constexpr unsigned spans = 1U << 22;
constexpr unsigned block_threads = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class To, class From>
__host__ __device__ To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

struct ToHalf {
  using Result = unsigned short;
  __host__ __device__ static Result convert(unsigned in) {
    return bits_as<Result>(__float2half_rn(bits_as<float>(in)));
  }
};

struct ToE4m3 {
  using Result = unsigned char;
  __host__ __device__ static Result convert(unsigned in) {
    return __nv_cvt_float_to_fp8(bits_as<float>(in), __NV_SATFINITE, __NV_E4M3);
  }
};

struct IntToFloat {
  __device__ static unsigned convert(unsigned in) {
    return bits_as<unsigned>(static_cast<float>(static_cast<int>(in)));
  }
};

struct ToInt {
  __device__ static unsigned convert(unsigned in) { return __float2int_rn(bits_as<float>(in)); }
};

struct ToDouble {
  __device__ static unsigned convert(unsigned in) { return __double2hiint(bits_as<float>(in)); }
};

template <class Cast>
__global__ void convert_only(unsigned zero, unsigned* sink) {
  const unsigned first = (blockIdx.x * blockDim.x + threadIdx.x) * span_length + zero;
  unsigned mixed = 0;
#pragma unroll 16
  for (unsigned i = 0; i < span_length; ++i) mixed ^= Cast::convert(first + i);
  if (mixed == ~zero) *sink = mixed;
}

template <class Cast>
__global__ void convert_to_memory(unsigned first, typename Cast::Result* results) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  results[i] = Cast::convert(first + i);
}

template <class Cast>
void time_floor(const char* name) {
  unsigned* sink = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaMalloc(&sink, sizeof *sink));
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> milliseconds(9);
  for (float& time : milliseconds) {
    check(cudaEventRecord(start));
    convert_only<Cast><<<spans / block_threads, block_threads>>>(0, sink);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&time, start, end));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf("floor %s\t%f\n", name, milliseconds[4] / 1e3);
}

template <class Cast>
void time_copy_back(const char* name) {
  using Result = typename Cast::Result;
  constexpr unsigned chunk = 1U << 27;
  Result* on_device = nullptr;
  Result* on_host = nullptr;
  check(cudaMalloc(&on_device, chunk * sizeof(Result)));
  check(cudaMallocHost(&on_host, chunk * sizeof(Result)));
  const unsigned threads = std::thread::hardware_concurrency();
  std::atomic<unsigned> mismatches = 0;
  const auto start = std::chrono::steady_clock::now();
  for (unsigned long long first = 0; first < 1ULL << 32; first += chunk) {
    convert_to_memory<Cast><<<chunk / block_threads, block_threads>>>(first, on_device);
    check(cudaMemcpy(on_host, on_device, chunk * sizeof(Result), cudaMemcpyDeviceToHost));
    std::vector<std::jthread> pool;
    for (unsigned long long thread = 0; thread < threads; ++thread) {
      pool.emplace_back([&, thread] {
        unsigned own = 0;
        const unsigned end = chunk * (thread + 1) / threads;
        for (unsigned i = chunk * thread / threads; i < end; ++i)
          own += on_host[i] != Cast::convert(first + i);
        mismatches += own;
      });
    }
  }
  if (mismatches != 0) throw std::runtime_error("the host's headers disagree with the GPU");
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("copy-back %s\t%f\n", name, elapsed.count());
}

}  // namespace

int main(int argc, char**) {
  if (argc > 1) {
    check(cudaFree(nullptr));
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return 0;
  }
  time_floor<ToHalf>("f32-f16");
  time_floor<ToE4m3>("f32-e4m3");
  time_floor<IntToFloat>("i32-f32");
  time_floor<ToInt>("f32-i32");
  time_floor<ToDouble>("f32-f64");
  time_copy_back<ToHalf>("f32-f16");
  time_copy_back<ToE4m3>("f32-e4m3");
}
