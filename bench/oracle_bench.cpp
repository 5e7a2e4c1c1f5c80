// Times the batch oracle and CUDA's host headers on one thread, for oracle.py to tabulate.
// Each line is: who, from, to, inputs, millions of values a second.
#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <ctime>
#include <random>
#include <vector>

#include "convcheck/batch.hpp"
#include "text/names.hpp"

#ifdef CONVCHECK_CUDA_HEADERS
#include <cuda_bf16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#endif

namespace convcheck {
namespace {

constexpr std::size_t cached_count = 1 << 15;
constexpr std::size_t large_count = 1 << 26;
constexpr std::string_view input_kinds[] = {"bits", "normal"};

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

template <class Work>
double best_rate(std::size_t count, int repeats, Work work) {
  // Reading the clock is a system call, which would weigh on one pass over a small array.
  const int passes = count == cached_count ? 10 : 1;
  double best = 1e9;
  for (int i = 0; i < repeats; ++i) {
    const double start = thread_seconds();
    for (int pass = 0; pass < passes; ++pass) {
      work();
      asm volatile("" ::: "memory");
    }
    best = smaller(best, (thread_seconds() - start) / passes);
  }
  return 1e-6 * static_cast<double>(count) / best;
}

void print_rate(std::string_view who, const Conversion& conversion, std::string_view inputs,
                double rate) {
  fmt::print("{}\t{}\t{}\t{}\t{:.0f}\n", who, format_name(conversion.from),
             format_name(target(conversion)), inputs, rate);
}

Conversion usual(const Format& from, const Format& to, Rounding rounding = Rounding::nearest_even) {
  return {from, 1, {{to, rounding, default_saturation(from, to)}}};
}

template <class In>
std::vector<In> make_inputs(const Format& format, std::string_view kind, std::size_t count) {
  std::mt19937_64 generator(1);
  std::normal_distribution<double> normal;
  const Conversion from_double = usual(formats::f64, format);
  std::vector<In> codes(count);
  for (In& code : codes) {
    code = static_cast<In>(kind == "normal"
                               ? convert(from_double, std::bit_cast<u64>(normal(generator))).code
                               : generator() & code_mask(format));
  }
  return codes;
}

template <class In, class Out>
double oracle_rate(const Conversion& conversion, const std::vector<In>& codes, int repeats) {
  std::vector<Out> results(codes.size());
  return best_rate(codes.size(), repeats,
                   [&] { convert_batch(conversion, codes.data(), results.data(), codes.size()); });
}

template <class In, class Out, class Peer>
void time_peer(std::string_view who, const Conversion& conversion, std::string_view kind,
               Peer peer) {
  constexpr std::size_t count = cached_count;
  const auto codes = make_inputs<In>(conversion.from, kind, count);
  std::vector<Out> results(count);
  const In* const in = codes.data();
  Out* const out = results.data();
  asm volatile("" ::"r"(out) : "memory");  // The results count as used.
  print_rate(who, conversion, kind, best_rate(count, 20, [=] {
               for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Out>(peer(in[i]));
             }));
}

template <class In, class Out>
void time_oracle(const Conversion& conversion) {
  for (const std::string_view kind : input_kinds) {
    const auto codes = make_inputs<In>(conversion.from, kind, cached_count);
    print_rate("oracle", conversion, kind, oracle_rate<In, Out>(conversion, codes, 20));
  }
  const auto codes = make_inputs<In>(conversion.from, "bits", large_count);
  print_rate("oracle", conversion, "large", oracle_rate<In, Out>(conversion, codes, 3));

  // The memory's own limit: the same traffic, with a bare truncation for arithmetic.
  std::vector<Out> results(large_count);
  print_rate("memory", conversion, "large", best_rate(large_count, 3, [&] {
               for (std::size_t at = 0; at < large_count; at += batch_detail::block_size) {
                 batch_detail::copy_codes(&codes[at], &results[at], batch_detail::block_size);
               }
             }));
}

void time_cuda_headers() {
#ifdef CONVCHECK_CUDA_HEADERS
  const auto from_f32 = [](const Format& to, auto cast) {
    for (const std::string_view kind : input_kinds) {
      time_peer<u32, decltype(cast(0.0F))>("cuda", usual(formats::f32, to), kind, [=](u32 code) {
        return cast(std::bit_cast<float>(code));
      });
    }
  };
  from_f32(formats::f16, [](float x) { return __half_raw(__float2half_rn(x)).x; });
  from_f32(formats::bf16, [](float x) { return __nv_bfloat16_raw(__float2bfloat16_rn(x)).x; });
  from_f32(formats::e4m3, [](float x) { return __nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3); });
  from_f32(formats::e5m2, [](float x) { return __nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E5M2); });
  from_f32(formats::e2m1,
           [](float x) { return __nv_cvt_float_to_fp4(x, __NV_E2M1, cudaRoundNearest); });
  for (const std::string_view kind : input_kinds) {
    time_peer<u64, std::uint16_t>("cuda", usual(formats::f64, formats::f16), kind, [](u64 code) {
      return __half_raw(__double2half(std::bit_cast<double>(code))).x;
    });
  }
#endif
}

// The kernels have no branch on the data, so one kind of input serves.
void time_every_pair() {
  for (const std::string_view from_name : format_names()) {
    const Format from = find_format(from_name).value_or(Format{});
    const auto codes = make_inputs<u64>(from, "bits", cached_count);
    for (const std::string_view to_name : format_names()) {
      for (const Rounding rounding : {Rounding::nearest_even, Rounding::toward_negative}) {
        const Conversion conversion =
            usual(from, find_format(to_name).value_or(Format{}), rounding);
        print_rate(rounding_name(rounding), conversion, "bits",
                   oracle_rate<u64, u64>(conversion, codes, 3));
      }
    }
  }
}

}  // namespace
}  // namespace convcheck

int main() try {
  using namespace convcheck;
  for (const Format& to : {formats::f16, formats::bf16}) {
    time_oracle<u32, std::uint16_t>(usual(formats::f32, to));
  }
  for (const Format& to : {formats::e4m3, formats::e5m2, formats::e2m1}) {
    time_oracle<u32, std::uint8_t>(usual(formats::f32, to));
  }
  time_oracle<u64, std::uint16_t>(usual(formats::f64, formats::f16));
  time_cuda_headers();
  time_every_pair();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
