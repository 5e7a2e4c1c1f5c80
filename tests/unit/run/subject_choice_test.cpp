#include <algorithm>

#include "case_files/load.hpp"
#include "cases/arch.hpp"
#include "catch.hpp"
#include "plan/subjects.hpp"

namespace convcheck {
namespace {

Case case_with(const std::string& keys) {
  return load_cases_from_text(R"({"cases": [{"id": "a", )" + keys + "}]}", "/").front();
}

Case form_case(const std::string& form) {
  return case_with(R"("subject": {"ptx": ")" + form + "\"}");
}

SubjectChoice choice_for(const Case& subject_case) {
  Toolchain toolchain;
  toolchain.cuda_include = {"include"};
  return choose_subject(subject_case, DeviceKind::cuda, toolchain);
}

bool offers(const SubjectChoice& choice, std::string_view target) {
  return std::ranges::count(choice.needs, parse_arch(target).value()) == 1;
}

TEST_CASE("a form needs the first release whose ptxas takes it", "[ptx]") {
  for (const auto& [form, release] : {std::pair{"cvt.rn.satfinite.e4m3x2.f32", 0},
                                      {"cvt.rn.satfinite.tf32.f32", 1208},
                                      {"cvt.rs.f16x2.f32", 1208},
                                      {"cvt.rn.satfinite.e2m1x2.f32", 1208},
                                      {"cvt.rn.satfinite.e2m1x2.f16x2", 1300},
                                      {"cvt.rn.satfinite.e2m3x2.f16x2", 1301},
                                      {"cvt.rn.bf16x2.s2f6x2", 1301},
                                      {"cvt.rn.bf16x2.e4m3x2", 1302},
                                      {"cvt.rz.satfinite.e4m3x2.f32", 1304}}) {
    INFO(form);
    CHECK(choice_for(form_case(form)).code.min_toolkit == release);
  }
}

TEST_CASE("further targets and releases are planned, and not written in the case", "[ptx]") {
  const Case fp4 = form_case("cvt.rn.satfinite.e2m1x2.f32");
  CHECK(fp4.arch == std::vector<Arch>{{100, 'f'}, {110, 'f'}, {120, 'f'}});
  CHECK(fp4.subject.code.min_toolkit == 0);
  for (const char* target : {"sm_100f", "sm_100a", "sm_101a", "sm_101f", "sm_120a"})
    CHECK(offers(choice_for(fp4), target));
  const Case random = form_case("cvt.rs.f16x2.f32");
  CHECK(random.arch == std::vector<Arch>{{100, 'a'}, {103, 'a'}});
  CHECK(offers(choice_for(random), "sm_107a"));
}

TEST_CASE("a case that names its own target gets no other", "[ptx]") {
  const Case one = case_with(R"("arch": "sm_107a", "subject": {"ptx": "cvt.rs.f16x2.f32"})");
  CHECK(choice_for(one).needs == std::vector<Arch>{{107, 'a'}});
}

TEST_CASE("a form of unknown meaning has code to build, and cannot be judged", "[ptx]") {
  const SubjectChoice unknown = choice_for(form_case("cvt.rn.satfinite.s2f6x2.f32"));
  CHECK(unknown.unsupported.starts_with("the meaning of cvt.rn.satfinite.s2f6x2.f32 is not known"));
  CHECK(unknown.code.body.find("cvt.rn.satfinite.s2f6x2.f32") != std::string::npos);
  CHECK(choice_for(form_case("cvt.rn.relu.satfinite.s2f6x2.f32")).unsupported.empty());
}

TEST_CASE("a stock routine needs what its form needs, and a newer one comes last", "[stock]") {
  const SubjectChoice fp4 = choice_for(case_with(R"("from": "f32", "to": "e2m1", "relu": true)"));
  CHECK(fp4.code.min_toolkit == 1208);
  CHECK(offers(fp4, "sm_120a"));
  CHECK(choice_for(case_with(R"("from": "f32", "to": "f16", "pzo": true)")).code.min_toolkit ==
        1304);
  // CUDA 13.1 has one instruction for this, on Blackwell alone.
  const SubjectChoice fp8 = choice_for(
      case_with(R"("from": "bf16", "to": "e4m3", "relu": true, "saturation": "finite")"));
  CHECK(fp8.name.ends_with("then cvt.rn.relu.satfinite.e4m3x2.f32"));
  CHECK(offers(fp8, "sm_89"));
}

}  // namespace
}  // namespace convcheck
