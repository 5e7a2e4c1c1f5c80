#include "stock/stock.hpp"

#include "cases/layout.hpp"
#include "catch.hpp"

namespace convcheck {
namespace {

constexpr DeviceKind on_cpu = DeviceKind::cpu;
constexpr DeviceKind on_gpu = DeviceKind::cuda;

Stock stock_for(const Format& from, const Step& step, DeviceKind device, bool has_toolkit = true) {
  return find_stock(dense_contract({.from = from, .steps = {step}}, 1), device, has_toolkit)
      .value_or(Stock{.name = "none"});
}

TEST_CASE("the host prefers its own casts, and a GPU the headers", "[stock]") {
  const Step down{.to = formats::f16, .rounding = Rounding::toward_negative};
  CHECK(stock_for(formats::f32, down, on_cpu).name == "static_cast under FE_DOWNWARD/f32-f16");
  CHECK_FALSE(stock_for(formats::f32, down, on_cpu).code.needs_toolkit);
  CHECK(stock_for(formats::f32, down, on_gpu).name == "__float2half_rd");
  CHECK(stock_for(formats::f32, {.to = formats::bf16}, on_cpu).code.needs_toolkit);
  CHECK(stock_for(formats::f32, {.to = formats::bf16}, on_cpu, false).name == "none");
}

TEST_CASE("a cvt form serves where no header does, and brings its architecture", "[stock]") {
  const Stock relu = stock_for(formats::f32, {.to = formats::f16, .relu = true}, on_gpu);
  CHECK(relu.name == "cvt.rn.relu.f16.f32");
  CHECK(relu.arch == std::vector<Arch>{{80}});
  // __float2int_rn is undefined beyond the integer's range.
  const Step clamp{.to = formats::i32, .saturation = Saturation::finite};
  CHECK(stock_for(formats::f32, clamp, on_gpu).name == "cvt.rni.s32.f32");
}

TEST_CASE("fp8 without saturation says that it took a software routine", "[stock]") {
  CHECK(stock_for(formats::f32, {.to = formats::e4m3}, on_gpu).remark.starts_with("software"));
  const Step finite{.to = formats::e4m3, .saturation = Saturation::finite};
  CHECK(stock_for(formats::f32, finite, on_gpu).remark.empty());
}

TEST_CASE("a mode is ignored only where no input can show it", "[stock]") {
  const auto odd = [](const Format& to) { return Step{.to = to, .rounding = Rounding::odd}; };
  CHECK(stock_for(formats::f16, odd(formats::f32), on_gpu).name == "__half2float");
  CHECK(stock_for(formats::i32, odd(formats::f32), on_gpu).name == "none");
  CHECK(stock_for(formats::f16, odd(formats::bf16), on_gpu).name == "none");
  const Step finite{.to = formats::f32, .saturation = Saturation::finite};
  CHECK(stock_for(formats::i32, finite, on_cpu).name == "static_cast/i32-f32");
  CHECK(stock_for(formats::f16, finite, on_cpu).name == "none");
}

TEST_CASE("f32 stands between two formats only where it adds no rounding", "[stock]") {
  const Step tf32{.to = formats::tf32};
  CHECK(stock_for(formats::f16, tf32, on_gpu).name == "__half2float, then cvt.rn.tf32.f32");
  CHECK(stock_for(formats::f64, tf32, on_gpu).name == "none");
}

}  // namespace
}  // namespace convcheck
