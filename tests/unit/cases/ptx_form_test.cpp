#include <algorithm>
#include <map>
#include <set>

#include "case_files/load.hpp"
#include "cases/arch.hpp"
#include "catch.hpp"
#include "cvt/form.hpp"
#include "cvt/syntax.hpp"
#include "patterns/code_pattern.hpp"
#include "support/error.hpp"

namespace convcheck {
namespace {

u64 result_of(std::string_view form, std::vector<u64> registers) {
  return ptx_result(parse_ptx_form(form), registers);
}

TEST_CASE("the catalogue has as many cvt forms for each GPU as ptxas 13.5 takes", "[ptx]") {
  const std::vector<Case> cases = load_embedded_cases("cases/ptx/");
  const std::map<int, long> taken = {{75, 714},  {80, 755},  {86, 755},  {89, 767},
                                     {90, 864},  {100, 979}, {103, 979}, {107, 1280},
                                     {110, 961}, {120, 961}, {121, 961}};
  for (const auto& gpu : taken) {
    const auto runs = [&](Arch arch) { return runs_on(arch, gpu.first); };
    CHECK(std::ranges::count_if(cases, [&](const Case& one) {
            const auto targets =
                all_targets(ptx_needs(split_ptx_form(as<CvtSubject>(one.subject)->form)));
            return targets.empty() || std::ranges::any_of(targets, runs);
          }) == gpu.second);
  }
  for (const Case& one : cases) REQUIRE(one.id == "ptx/" + as<CvtSubject>(one.subject)->form);
}

TEST_CASE("a form with one modifier more or less is in the catalogue, or is refused", "[ptx]") {
  std::set<std::string> listed;
  for (const Case& one : load_embedded_cases("cases/ptx/"))
    listed.insert(as<CvtSubject>(one.subject)->form);
  for (const std::string& name : listed) {
    for (const auto flag :
         {&PtxSyntax::relu, &PtxSyntax::ftz, &PtxSyntax::sat, &PtxSyntax::satfinite,
          &PtxSyntax::pzo, &PtxSyntax::one_scale, &PtxSyntax::two_scales}) {
      PtxSyntax form = split_ptx_form(name);
      form.*flag = !(form.*flag);
      if (listed.contains(ptx_form_name(form))) continue;
      INFO(ptx_form_name(form));
      REQUIRE_THROWS_AS(ptx_needs(form), InputError);
    }
  }
}

TEST_CASE("modifiers come in any order and letter case", "[ptx]") {
  CHECK(parse_ptx_form("cvt.sat.ftz.rn.f16.f32").name == "cvt.rn.ftz.sat.f16.f32");
  CHECK(parse_ptx_form("CVT.RN.e4m3x2.f32.satfinite.relu").name ==
        "cvt.rn.relu.satfinite.e4m3x2.f32");
}

TEST_CASE("forms that ptxas refuses are refused", "[ptx]") {
  for (const char* name : {"",
                           "cvt",
                           "cvt.",
                           "cvt.f32",
                           "cvt..f32.f32",
                           "cvt.f32.f32.",
                           "add.f32.f32",
                           "cvt.f16.f32",
                           "cvt.rn.f32.f32",
                           "cvt.rn.f64.f32",
                           "cvt.rn.s32.f32",
                           "cvt.sat.s32.s16",
                           "cvt.sat.u8.u8",
                           "cvt.rn.rz.f16.f32",
                           "cvt.rn.ftz.relu.f16.f32",
                           "cvt.rm.relu.f16.f32",
                           "cvt.rn.e4m3x2.f32",
                           "cvt.rn.ftz.f16.f64",
                           "cvt.rz.relu.ue8m0x2.f32",
                           "cvt.rn.f16.f32.b32",
                           "cvt.pack.u16.s32",
                           "cvt.pack.sat.u8.s32",
                           "cvt.pack.sat.u16.s32.b32",
                           "cvt.sat.pack.u16.s32",
                           "cvt.u4.u8",
                           "cvt.rs.pzo.f16x2.f32",
                           "cvt.rn.ftz.pzo.f16.f32",
                           "cvt.rn.f16.f32 d, a;"}) {
    INFO(name);
    CHECK_THROWS_AS(parse_ptx_form(name), InputError);
  }
}

TEST_CASE("the first operand lands highest", "[ptx]") {
  CHECK(result_of("cvt.rn.satfinite.e2m1x2.f32", {0x3f800000, 0xc0c00000}) == 0x2f);
  CHECK(result_of("cvt.rn.satfinite.e2m3x2.f32", {0x3f800000, 0xbf800000}) == 0x0828);
  CHECK(result_of("cvt.rs.satfinite.e4m3x4.f32", {0x3f800000, 0x40000000, 0x40800000, 0, 0}) ==
        0x38404800);
  CHECK(result_of("cvt.pack.sat.s4.s32.b32", {9, 0xffffff00, 0x12345678}) == 0x34567878);
}

TEST_CASE("NaN gives the manual's result where the target has none", "[ptx]") {
  CHECK(result_of("cvt.rni.s32.f32", {0x7fc00000}) == 0);
  CHECK(result_of("cvt.rni.u64.f16", {0x7e00}) == 0x8000000000000000);
  CHECK(result_of("cvt.rni.u16.f64", {0x7ff8000000000000}) == 0x8000);
  CHECK(result_of("cvt.rn.satfinite.e3m2x2.f32", {0xffc00000, 0}) == 0x1f00);
  CHECK(result_of("cvt.sat.f32.f32", {0x7fc00000}) == 0);
}

TEST_CASE("each modifier has its meaning", "[ptx]") {
  CHECK(result_of("cvt.rpi.s32.f32", {1}) == 1);
  CHECK(result_of("cvt.rpi.ftz.s32.f32", {1}) == 0);
  CHECK(result_of("cvt.ftz.f32.f16", {1}) == 0x33800000);
  CHECK(result_of("cvt.ftz.f32.bf16", {1}) == 0);
  CHECK(result_of("cvt.rmi.f32.f32", {0x3fc00000}) == 0x3f800000);
  CHECK(result_of("cvt.u8.s16", {0xffff}) == 0xff);
  CHECK(result_of("cvt.sat.u8.s16", {0xffff}) == 0);
  CHECK(result_of("cvt.rn.sat.f16.f32", {0x40000000}) == 0x3c00);
  CHECK(result_of("cvt.rn.satfinite.f16.f32", {0x7f800000}) == 0x7bff);
  CHECK(result_of("cvt.rn.relu.f16.f32", {0xbf800000}) == 0);
  CHECK(result_of("cvt.rna.tf32.f32", {0x3f801000}) == 0x3f802000);
}

TEST_CASE("an `a` target runs on one GPU, and a family within its major version", "[arch]") {
  CHECK(runs_on({90}, 120));
  CHECK_FALSE(runs_on({90}, 89));
  CHECK_FALSE(runs_on({100, 'a'}, 103));
  CHECK(runs_on({100, 'f'}, 103));
  CHECK_FALSE(runs_on({100, 'f'}, 120));
  CHECK_FALSE(runs_on({103, 'f'}, 100));
  CHECK(runs_on({100, 'f'}, 107));
  CHECK_FALSE(runs_on({100, 'f'}, 101));
  CHECK_FALSE(runs_on({101, 'f'}, 103));
  CHECK(runs_on({101, 'f'}, 101));
  CHECK(parse_arch("SM_100A") == Arch{100, 'a'});
  for (const char* name : {"sm_", "sm_9", "sm_090", "sm_90x", "sm_90f", "sm_-90", "90"}) {
    CHECK_FALSE(parse_arch(name).has_value());
  }
}

TEST_CASE("a pattern counts lines, but not comments, however long the line", "[pattern]") {
  CHECK(matching_lines({R"(cvt\.rn)"}, "cvt.rn a; cvt.rn b;\nmov a; // cvt.rn\ncvt.rn c;") == 2);
  CHECK(matching_lines({"^x.*y|cvt$"}, std::string(100'000, 'x') + "cvt") == 1);
  CHECK(matching_lines({"^cvt"}, std::string(1000, 'x') + "cvt" + std::string(5000, 'x')) == 0);
}

}  // namespace
}  // namespace convcheck
