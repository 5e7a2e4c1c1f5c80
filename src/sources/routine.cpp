#include "sources/routine.hpp"

#include "sources/scan.hpp"
#include "stock/stock.hpp"
#include "support/hash.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

std::string code_text(const Code& code) {
  static Scanner scanner([](const std::string& path) { return is_embedded(path); });
  std::string text = code.preamble + '\n' + code.body;
  for (const std::string& header : code.include) text += '\n' + header;
  if (!code.include.empty()) text += states_text(scanner.scan(code).files);
  return text;
}

}  // namespace

std::string routine_digest(const Case& subject_case) {
  const Subject& subject = subject_case.subject;
  if (as<CvtSubject>(subject) != nullptr) return short_hash(code_text(subject.code));
  if (has_own_code(subject) || block_rule(subject_case) != nullptr) return {};
  // With a toolkit and without, so that every machine gets the same digest.
  std::string text;
  for (const DeviceKind device : subject_case.on) {
    for (const bool has_toolkit : {true, false}) {
      if (const auto stock = find_stock(subject_case.contract, device, has_toolkit))
        text += code_text(stock->code);
    }
  }
  return short_hash(text);
}

bool routines_are_as_first_released() {
  std::string text;
  for (const Resource& file : resources()) {
    for (const char* start :
         {"kernels/stock.json", "kernels/templates/ptx_", "kernels/templates/stock_",
          "kernels/subjects/host_casts.cuh", "kernels/subjects/types.cuh"}) {
      if (file.path.starts_with(start)) text += file.content;
    }
  }
  return short_hash(text) == "f50ea4f179377113";
}

}  // namespace convcheck
