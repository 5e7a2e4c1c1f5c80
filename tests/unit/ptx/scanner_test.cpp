#include "ptx/scanner.hpp"

#include "catch.hpp"
#include "kernel/signature.hpp"

using namespace convcheck;

namespace {

using Lines = std::vector<std::string>;

Lines instructions(std::string_view text) {
  Lines lines;
  for (const ptx::Statement& statement : ptx::scan(text)) {
    if (statement.kind == ptx::Statement::Kind::instruction) lines.push_back(one_line(statement));
  }
  return lines;
}

constexpr std::string_view module = R"(.version 8.0
.target sm_90 .address_size 64
.file 1 "a;b//.entry c.cu"
.global .b8 table[2] = {1, 2};
.extern .func (.param .b32 r) vprintf
(
  .param .b64 a
)
;
.visible .entry first(.param .u64 p, .param .align 8 .b8 s[16], .param.f32 x, .param .u64 n)
.maxntid 32, 1, 1
{
  .loc 1 2 3, function_name .debug_str+1, inlined_at 1 1 1
  ld.param.u64 %rd1, [p]; // cvt.in.a.comment;
  cvta.to.global.u64 %rd2, %rd1;
$L: @!%p1 ld.global.f32 %f1, [%rd2+4];
  {.reg .b16 t; mov.b32 {t, t}, /* ; */ %r1;}
  call.uni (r),
  vprintf, (a);
}
.entry second .pragma "nounroll"; .maxnreg 16 { ret; }
.func helper() { ld.shared::cta.u32 %r1, [0]; }
)";

}  // namespace

TEST_CASE("no directive, comment, string or label hides an instruction or makes one") {
  CHECK(instructions(module) == Lines{"ld.param.u64 %rd1, [p]", "cvta.to.global.u64 %rd2, %rd1",
                                      "@!%p1 ld.global.f32 %f1, [%rd2+4]", "mov.b32 {t, t}, %r1",
                                      "call.uni (r), vprintf, (a)", "ret",
                                      "ld.shared::cta.u32 %r1, [0]"});
}

TEST_CASE("a kernel's parameters have sizes, and pointers are told by their use") {
  using enum Parameter::Type;
  const Signatures kernels = ptx_signatures(module);
  REQUIRE(kernels.size() == 2);
  CHECK(kernels.at("second").empty());
  std::vector<std::pair<int, Parameter::Type>> found;
  for (const Parameter& each : kernels.at("first")) found.emplace_back(each.bytes, each.type);
  CHECK(found == decltype(found){{8, real_address}, {16, unknown}, {4, real}, {8, integer}});
}

TEST_CASE("leaving out other kernels keeps the functions") {
  CHECK(instructions(without_other_kernels(module, "second")) ==
        Lines{"ret", "ld.shared::cta.u32 %r1, [0]"});
  CHECK(instructions(without_other_kernels(module, "first")).size() == 6);
}

TEST_CASE("PTX that is cut short anywhere has no more kernels than the whole") {
  for (size_t size = 0; size < module.size(); ++size) {
    const std::string cut(module.substr(0, size));
    CHECK(ptx_signatures(cut).size() <= 2);
    CHECK(without_other_kernels(cut, "").size() <= size);
  }
}
