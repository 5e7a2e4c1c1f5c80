// Loading opens the one file. Nothing here follows a subject's includes, builds it or runs it.
#include <algorithm>

#include "case_files/load.hpp"
#include "cvt/form.hpp"
#include "keys/case_keys.hpp"
#include "keys/describe.hpp"
#include "support/hash.hpp"
#include "targets.hpp"
#include "text/letters.hpp"

namespace convcheck::fuzz {
namespace {

// As `list --json` prints them, less the two keys that say where each was.
std::string as_case_file(const std::vector<Case>& cases) {
  std::string text;
  for (const Case& one : cases) {
    const std::string json = spaced_json(case_json(one));
    text += (text.empty() ? "" : ",\n") + json.substr(0, json.rfind(R"(, "file": )")) + '}';
  }
  return R"({"cases": [)" + text + "]}";
}

std::string conversions(const std::vector<Case>& cases) {
  std::string text;
  for (const Case& one : cases) {
    const auto [from, to, modes] = conversion_names(one);
    text.append(from).append(" ").append(to).append(" ").append(modes) += '\n';
  }
  return text;
}

std::string meaning(const PtxForm& form) {
  return spaced_json(case_json({.contract = form.contract,
                                .arch = form.needs.arch,
                                .subject = {CvtSubject{form.name}}})) +
         ptx_code(form).body;
}

}  // namespace

void case_file(std::string_view input) {
  const std::string path = saved(input);
  std::vector<Case> cases;
  try {
    cases = load_cases({path});
  } catch (const InputError& error) {
    return require(std::string_view(error.what()).starts_with(path + ':'), "errors have a place");
  }
  const std::string listed = as_case_file(cases);
  const std::vector<Case> again = load_cases({saved(listed)});
  require_equal(listed, as_case_file(again), "listed cases load as the same cases");
  require_equal(conversions(cases), conversions(again), "listed cases keep their modes");
}

void ptx_form(std::string_view input) {
  const auto form = accepted([&] { return parse_ptx_form(input); });
  if (!form) return;
  require_equal(meaning(*form), meaning(parse_ptx_form(form->name)), "a form's name means it");
  const std::string given = in_lower_case(input);
  require(std::ranges::is_permutation(given, form->name), "no modifier is dropped or added");

  std::vector<u64> registers;
  for (const PtxOperand& operand : form->operands) {
    const u64 bits = stable_hash(std::string(input) + std::to_string(registers.size()));
    registers.push_back(bits & low_bits(operand.bits));
  }
  require(ptx_result(*form, registers) <= low_bits(form->result_bits),
          "a result fits its register");
}

}  // namespace convcheck::fuzz
