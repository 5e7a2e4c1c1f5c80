#include "keys/case_keys.hpp"

#include <fmt/format.h>

#include <cctype>

#include "cases/arch.hpp"
#include "cvt/form.hpp"
#include "cvt/scales.hpp"
#include "keys/block_keys.hpp"
#include "keys/elementwise.hpp"
#include "keys/known_failure_keys.hpp"
#include "keys/subject_keys.hpp"
#include "keys/witnesses.hpp"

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

// The word for a subject that cannot run on this kind of device; empty if it can.
std::string_view barred_subject(const Subject& subject, DeviceKind device) {
  using Word = std::string_view;
  const bool runs_ptx = traits_of(device).runs_ptx;
  return match(
      subject.kind, [](const StockSubject&) { return Word(); },
      [](const BodySubject&) { return Word(); },
      [&](const CvtSubject&) { return Word(runs_ptx ? "" : "ptx"); },
      [&](const KernelSubject&) { return Word(runs_ptx ? "" : "kernel"); },
      [&](const PythonSubject& function) {
        const Framework barred = runs_ptx ? Framework::numpy : Framework::cupy;
        return function.framework == barred ? word(barred) : "";
      });
}

std::vector<DeviceKind> possible_devices(const Subject& subject) {
  std::vector<DeviceKind> all(device_kinds.begin(), device_kinds.end());
  std::erase_if(all, [&](DeviceKind kind) { return !barred_subject(subject, kind).empty(); });
  return all;
}

void read_devices(const JsonValue& entry, Case& into) {
  const Subject& subject = into.subject;
  const std::vector<DeviceKind> possible = possible_devices(subject);
  const JsonValue* stated = entry.find("on");
  std::vector<DeviceKind>& on = into.on;
  if (stated == nullptr) {
    const bool is_for_all = as<StockSubject>(subject) != nullptr && !has_patterns(subject);
    on = is_for_all ? possible : std::vector{possible.back()};
    return;
  }
  for (const JsonValue& name : stated->one_or_many()) {
    on.push_back(read_word<DeviceKind>(name));
    if (const std::string_view barred = barred_subject(subject, on.back()); !barred.empty()) {
      name.fail(fmt::format("a {} subject cannot run on {}", barred, word(on.back())),
                fmt::format(R"(use "on": ["{}"])", word(possible.back())));
    }
  }
  if (on.empty()) stated->fail("the case would run nowhere", R"(list "cpu", "cuda" or both)");
  std::ranges::sort(on);
  on.erase(std::unique(on.begin(), on.end()), on.end());
  if (has_patterns(subject) &&
      std::ranges::none_of(on, [](DeviceKind kind) { return traits_of(kind).runs_ptx; })) {
    stated->fail("emits and forbids read PTX, but the case is not built for cuda",
                 "add \"cuda\"; these checks need no GPU");
  }
}

// Whether code compiled for `target` may use an instruction that needs `least`.
bool has_instructions_of(Arch target, Arch least) {
  if (least.suffix == 'a') return target == least;
  return (least.suffix == 0 || target.suffix != 0) && runs_on(least, target.capability);
}

void read_architectures(const JsonValue& entry, Case& into) {
  const auto* cvt = as<CvtSubject>(into.subject);
  const PtxNeeds needs = cvt != nullptr ? parse_ptx_form(cvt->form).needs : PtxNeeds{};
  const std::vector<Arch> least = all_targets(needs);
  const JsonValue* stated = entry.find("arch");
  if (stated == nullptr || stated->one_or_many().empty()) {
    into.arch = needs.arch;
    return;
  }
  for (const JsonValue& name : stated->one_or_many()) {
    const Arch arch = into.arch.emplace_back(read_arch(name));
    if (!least.empty() &&
        std::ranges::none_of(least, [&](Arch one) { return has_instructions_of(arch, one); })) {
      name.fail(fmt::format("{} lacks this form, which needs {}", arch_name(arch),
                            arch_name(least.front())),
                "remove \"arch\": it follows from the form");
    }
  }
}

int read_release(const JsonValue& value) {
  const int release = parse_release(value.text);
  if (release == 0 || release_name(release) != value.text) {
    value.fail("this is not a release of CUDA", "write it as \"12.8\"");
  }
  return release;
}

void read_witnesses(const JsonValue& list, Case& into) {
  for (const JsonValue& entry : list.one_or_many()) {
    into.witnesses.push_back(match(
        into.rule, [&](const ElementwiseRule&) { return read_witness(entry, into.contract); },
        [&](const BlockRule& rule) { return read_block_witness(entry, rule, into.contract); }));
    if (as<CvtSubject>(into.subject) != nullptr &&
        !is_ptx_scale(into.contract.conversion, into.witnesses.back().operands.scale)) {
      entry.at("scale").fail("no ue8m0 operand gives this scale", "use a power of two");
    }
  }
}

const Keys<Case>& naming_keys() {
  static const Keys<Case> keys{
      {.name = "id",
       .read = [](const JsonValue& value, Case& c) { c.id = read_id(value); },
       .write = [](const Case& c) { return c.id; },
       .need = always("give each case a unique name")},
      {.name = "note",
       .read = [](const JsonValue& value, Case& c) { c.note = value.string(); },
       .write = [](const Case& c) { return unless_empty(c.note); }},
      {.name = "matrix"}};  // It is gone once the case is expanded.
  return keys;
}

// These go into a case's digest.
const Keys<Case>& means_keys() {
  static const Keys<Case> keys{
      {.name = "constants",
       .read = [](const JsonValue& list,
                  Case& c) { c.constants = read_constants(list, c.contract); },
       .write =
           [](const Case& c) { return patterns_json(c.contract.conversion.from, c.constants); }},
      {.name = "arch",
       .write = [](const Case& c) { return unless_empty(c.arch, arch_name); },
       .read_among = read_architectures},
      {.name = "min_toolkit",
       .read = [](const JsonValue& value,
                  Case& c) { c.subject.code.min_toolkit = read_release(value); },
       .write =
           [](const Case& c) {
             const int release = c.subject.code.min_toolkit;
             return release != 0 ? Json(release_name(release)) : Json();
           }},
      // Its own keys are read before the rule's, which depend on its kind.
      {.name = "subject",
       .read = [](const JsonValue& subject, Case& c) { check_linked_code(subject, c.on); },
       .write =
           [](const Case& c) {
             return unless_empty(written_keys(keys_of(c.subject.kind), c.subject));
           }}};
  return keys;
}

// All that are read once the rule is known.
const Keys<Case>& checking_keys() {
  static const Keys<Case> keys =
      joined<Case>({{{.name = "on",
                      .write = [](const Case& c) { return unless_empty(c.on, word<DeviceKind>); },
                      .read_among = read_devices}},
                    means_keys(),
                    {{.name = "witnesses",
                      .read = read_witnesses,
                      .write =
                          [](const Case& c) {
                            return unless_empty(
                                c.witnesses, std::bind_front(witness_json, std::cref(c.contract)));
                          }},
                     {.name = "known_failure",
                      .read = [](const JsonValue& entries,
                                 Case& c) { read_known_failures(entries, c.known_failures); },
                      .write = known_failures_json}}});
  return keys;
}

void read_rule(const JsonValue& entry, Case& into) {
  static const KeyNames for_elements = names_of(naming_keys(), elementwise_keys(), checking_keys());
  static const KeyNames for_blocks = names_of(naming_keys(), block_keys(), checking_keys());
  const bool is_block = is_block_case(entry);
  for (const JsonValue& member : entry.members()) {
    if (has_name(is_block ? for_blocks : for_elements, member.key)) continue;
    if (!is_block)
      member.fail_at_key(in_quotes(member.key) + " is for block formats, such as mxfp4");
    member.fail_at_key(in_quotes(member.key) + " is not for block formats",
                       member.key == "scale" ? R"(use "scale_rule" or "tensor_scales")"
                                             : "remove it: a call converts one whole block");
  }
  if (is_block) return read_block(entry, into);
  into.contract = read_elementwise(entry, into.subject);
  if (takes_arrays(into.subject)) fit_arrays(entry, into);
}

void write_rule(const Case& subject_case, Json& out) {
  match(
      subject_case.rule,
      [&](const ElementwiseRule&) { write_keys(elementwise_keys(), subject_case.contract, out); },
      [&](const BlockRule& rule) {
        write_keys(block_keys(), {rule, subject_case.contract.scales}, out);
      });
}

}  // namespace

const KeyNames& case_key_names() {
  static const KeyNames names =
      names_of(naming_keys(), elementwise_keys(), block_keys(), checking_keys());
  return names;
}

Case read_case(const JsonValue& entry, const std::filesystem::path& folder) {
  Case result{.file = entry.document->name(), .folder = folder, .line = entry.line()};
  read_keys(naming_keys(), entry, result);
  if (const JsonValue* subject = entry.find("subject"))
    result.subject = read_subject(*subject, folder);
  read_rule(entry, result);
  read_keys(checking_keys(), entry, result);
  return result;
}

Json demands_json(const Case& subject_case) {
  Json out;
  write_rule(subject_case, out);
  write_keys(pattern_keys(), subject_case.subject, out);
  return out;
}

Json means_json(const Case& subject_case) {
  Json out = written_keys(means_keys(), subject_case);
  // Stored ledgers hold the digest of a case with "large": false as if it had no such key.
  if (array_rules(subject_case.subject).never_large) out["subject"].erase("large");
  return out;
}

Json case_json(const Case& subject_case) {
  Json out = written_keys(naming_keys(), subject_case);
  write_rule(subject_case, out);
  write_keys(checking_keys(), subject_case, out);
  if (!subject_case.file.empty()) out["file"] = subject_case.file;
  out["line"] = subject_case.line;
  return out;
}

}  // namespace convcheck
