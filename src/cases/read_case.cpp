#include "cases/read_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cases/arch.hpp"

namespace convcheck {
namespace {

constexpr size_t longest_id = 500;

std::string read_id(const JsonValue& value) {
  const std::string& id = value.string();
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (id.empty() || id.size() > longest_id || std::ranges::any_of(id, is_control)) {
    value.fail(fmt::format("an id is one line of 1 to {} bytes", longest_id),
               "longer text belongs in \"note\"");
  }
  return id;
}

// The word for a subject that runs on one kind of device alone; empty if it can run on this one.
std::string_view barred_subject(const Subject& subject, DeviceKind device) {
  const bool on_cpu = device == DeviceKind::cpu;
  switch (subject.kind) {
    case SubjectKind::stock:
    case SubjectKind::body: return "";
    case SubjectKind::ptx: return on_cpu ? "ptx" : "";
    case SubjectKind::kernel: return on_cpu ? "kernel" : "";
    case SubjectKind::python: break;
  }
  const Framework barred = on_cpu ? Framework::cupy : Framework::numpy;
  return subject.array.framework == barred ? word(barred) : "";
}

std::vector<DeviceKind> read_devices(const JsonValue* stated, const Subject& subject) {
  const bool checks_ptx = !subject.emits.empty() || !subject.forbids.empty();
  if (stated == nullptr) {
    if (!barred_subject(subject, DeviceKind::cuda).empty()) return {DeviceKind::cpu};
    if (subject.kind != SubjectKind::stock || checks_ptx) return {DeviceKind::cuda};
    return {DeviceKind::cpu, DeviceKind::cuda};
  }
  std::vector<DeviceKind> on;
  for (const JsonValue& name : stated->one_or_many()) {
    on.push_back(read_word<DeviceKind>(name));
    if (const std::string_view barred = barred_subject(subject, on.back()); !barred.empty()) {
      name.fail(fmt::format("a {} subject cannot run on {}", barred, word(on.back())),
                fmt::format(R"(use "on": ["{}"])", on.back() == DeviceKind::cpu ? "cuda" : "cpu"));
    }
  }
  if (on.empty()) stated->fail("the case would run nowhere", R"(list "cpu", "cuda" or both)");
  std::ranges::sort(on);
  on.erase(std::unique(on.begin(), on.end()), on.end());
  if (checks_ptx && on.back() != DeviceKind::cuda) {
    stated->fail("emits and forbids read PTX, but the case is not built for cuda",
                 "add \"cuda\"; these checks need no GPU");
  }
  return on;
}

// Whether code compiled for `target` may use an instruction that needs `least`.
bool has_instructions_of(Arch target, Arch least) {
  if (least.suffix == 'a') return target == least;
  return (least.suffix == 0 || target.suffix != 0) && runs_on(least, target.capability);
}

std::vector<Arch> read_architectures(const JsonValue* stated, const std::optional<PtxForm>& form) {
  std::vector<Arch> least = form ? form->arch : std::vector<Arch>{};
  if (stated == nullptr || stated->one_or_many().empty()) return least;
  std::vector<Arch> result;
  for (const JsonValue& name : stated->one_or_many()) {
    const Arch arch = result.emplace_back(read_arch(name));
    if (!least.empty() &&
        std::ranges::none_of(least, [&](Arch one) { return has_instructions_of(arch, one); })) {
      name.fail(fmt::format("{} lacks this form, which needs {}", arch_name(arch),
                            arch_name(least.front())),
                "remove \"arch\": it follows from the form");
    }
  }
  return result;
}

int read_release(const JsonValue& value) {
  const int release = parse_release(value.text);
  if (release == 0 || release_name(release) != value.text) {
    value.fail("this is not a release of CUDA", "write it as \"12.8\"");
  }
  return release;
}

}  // namespace

std::span<const std::string_view> case_keys() {
  static constexpr auto keys = std::to_array<std::string_view>({"id",
                                                                "note",
                                                                "from",
                                                                "to",
                                                                "round",
                                                                "saturation",
                                                                "ftz",
                                                                "flush",
                                                                "relu",
                                                                "integral",
                                                                "via",
                                                                "rbits",
                                                                "rbits_share",
                                                                "rbits_slots",
                                                                "nan",
                                                                "domain",
                                                                "lanes",
                                                                "src_at",
                                                                "dst_at",
                                                                "witnesses",
                                                                "constants",
                                                                "on",
                                                                "arch",
                                                                "min_toolkit",
                                                                "matrix",
                                                                "known_failure",
                                                                "subject",
                                                                "bias",
                                                                "zero_point",
                                                                "scale",
                                                                "result_scale",
                                                                "zero_sign",
                                                                "scale_rule",
                                                                "tensor_scales",
                                                                "approximate_ulps",
                                                                "min_scale",
                                                                "zero_scale",
                                                                "element_bits",
                                                                "scale_layout",
                                                                "scale_padding"});
  return keys;
}

Case read_case(const JsonValue& entry, const std::filesystem::path& folder) {
  Case result;
  result.id = read_id(entry.at("id", "give each case a unique name"));
  result.file = entry.document->name();
  result.folder = folder;
  result.line = entry.line();
  if (const JsonValue* note = entry.find("note")) result.note = note->string();

  std::optional<PtxForm> form;
  if (const JsonValue* subject = entry.find("subject")) {
    result.subject = read_subject(*subject, folder, form);
  }
  if (is_block_case(entry)) {
    read_block(entry, result);
  } else {
    refuse_block_keys(entry);
    result.contract = form ? read_contract(entry, *form) : read_contract(entry);
    read_adjustment(entry, result.subject.kind, result.contract);
    if (takes_arrays(result.subject)) read_arrays(entry, result);
  }
  result.on = read_devices(entry.find("on"), result.subject);
  if (const JsonValue* subject = entry.find("subject")) check_linked_code(*subject, result.on);
  result.arch = read_architectures(entry.find("arch"), form);
  if (const JsonValue* release = entry.find("min_toolkit")) {
    result.subject.code.min_toolkit = read_release(*release);
  }
  if (const JsonValue* list = entry.find("witnesses"); list != nullptr && !result.block) {
    result.witnesses = read_witnesses(*list, result.contract);
  }
  if (const JsonValue* list = entry.find("constants")) {
    result.constants = read_constants(*list, result.contract);
  }
  if (const JsonValue* known = entry.find("known_failure")) {
    read_known_failures(*known, result.known_failures);
  }
  return result;
}

}  // namespace convcheck
