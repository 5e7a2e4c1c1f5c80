#include "build/module_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "build/initialiser.hpp"
#include "harness/block_judge.hpp"
#include "harness/operands.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

std::string_view entry_word(Entry entry) {
  constexpr std::array names{"apply", "constants", "sweep", "audit", "fill", "probe"};
  return names.at(static_cast<size_t>(entry));
}

template <class... Fields>
std::string fill_template(const std::string& name, const Fields&... fields) {
  return fmt::format(fmt::runtime(resource("kernels/templates/" + name)), fields...);
}

// Only a case that has an operand gives up its name.
std::string operand_declarations(const Case& subject_case) {
  const Contract& contract = subject_case.contract;
  const auto declare = [&](std::string_view type, std::string_view name, int word) {
    return fill_template("operand.cu.in", fmt::arg("type", type), fmt::arg("name", name),
                         fmt::arg("index", word - contract.src_words));
  };
  std::string text;
  if (has_scale(contract)) text += declare("float", "scale", scale_word(contract));
  if (contract.adjustment.has_zero_point) {
    text += declare("int", "zero_point", zero_point_word(contract));
  }
  if (const BlockRule* rule = block_rule(subject_case)) {
    text += fill_template("block_scale.cu.in", fmt::arg("array", rule->quantises ? "dst" : "src"),
                          fmt::arg("byte", 4 * blocks::element_words(*rule)));
  }
  return text;
}

// The id as compilers' messages will name it, with nothing that could end a #line's string.
std::string line_label(std::string id) {
  const auto unsafe = [](unsigned char c) {
    return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?';
  };
  std::replace_if(id.begin(), id.end(), unsafe, '_');
  return id;
}

std::string subject_source(const ModuleSubject& subject, size_t number) {
  std::string entries;
  for (const Entry entry : subject.entries) {
    entries +=
        fill_template("entry.cu.in", fmt::arg("entry", entry_word(entry)), fmt::arg("n", number));
  }
  if (const Subject& stated = subject.subject_case->subject; takes_arrays(stated)) {
    if (entries.empty()) return {};
    return fill_template("arrays.cu.in", fmt::arg("n", number),
                         fmt::arg("contract", initialiser(subject.subject_case->contract)),
                         fmt::arg("src_bits", array_rules(stated).src_bits),
                         fmt::arg("dst_bits", array_rules(stated).dst_bits),
                         fmt::arg("entries", entries));
  }
  const Code& code = *subject.code;
  const Calls constants = subject.constants.value_or(Calls(subject.subject_case->contract));
  return fill_template(
      "subject.cu.in", fmt::arg("n", number),
      fmt::arg("label", line_label(subject.subject_case->id)),
      fmt::arg("contract", initialiser(subject.subject_case->contract)),
      fmt::arg("constant_words",
               constants.size() == 0
                   ? "0"
                   : fmt::format("{:#x}", fmt::join(constants.words(0, constants.size()), ","))),
      fmt::arg("constant_calls", constants.size()),
      fmt::arg("src_type", element_type(code.src_type)),
      fmt::arg("dst_type", element_type(code.dst_type)), fmt::arg("body", code.body),
      fmt::arg("operands", operand_declarations(*subject.subject_case)),
      fmt::arg("entries", entries));
}

// A body keeps the usual `apply`, `constants` and `probe`. The other entry points are those of
// blocks.
std::string block_source(ModuleSubject subject, const BlockRule& rule, size_t number) {
  std::string entries;
  std::erase_if(subject.entries, [&](Entry entry) {
    if (entry == Entry::apply || entry == Entry::constants || entry == Entry::probe) return false;
    entries += fill_template("block_entry.cu.in", fmt::arg("entry", entry_word(entry)),
                             fmt::arg("n", number));
    return true;
  });
  if (entries.empty()) return subject_source(subject, number);
  return subject_source(subject, number) +
         fill_template("blocks.cu.in", fmt::arg("n", number), fmt::arg("rule", initialiser(rule)),
                       fmt::arg("in_arrays", takes_arrays(subject.subject_case->subject)),
                       fmt::arg("entries", entries));
}

}  // namespace

std::string entry_name(Entry entry, size_t subject_number) {
  return fmt::format("convcheck_{}_{}", entry_word(entry), subject_number);
}

std::string module_source(std::span<const ModuleSubject> subjects) {
  const Code& shared = *subjects.front().code;
  std::string includes;
  for (const std::string& header : shared.include) {
    includes += fmt::format("#include \"{}\"\n", header);
  }
  std::string definitions;
  std::set<Entry> entries;
  for (size_t number = 0; number < subjects.size(); ++number) {
    const ModuleSubject& subject = subjects[number];
    definitions += match(
        subject.subject_case->rule,
        [&](const ElementwiseRule&) { return subject_source(subject, number); },
        [&](const BlockRule& rule) { return block_source(subject, rule, number); });
    entries.insert(subjects[number].entries.begin(), subjects[number].entries.end());
  }
  const Entry harness = entries.contains(Entry::probe)   ? Entry::probe
                        : entries.contains(Entry::sweep) ? Entry::sweep
                                                         : Entry::apply;
  const bool sweeps_blocks =
      harness == Entry::sweep && block_rule(*subjects.front().subject_case) != nullptr;
  // The catalogue's own bodies use no shared memory, and are too many to pay for the tools.
  const Case& first = *subjects.front().subject_case;
  const bool has_tools =
      harness != Entry::probe && (!first.built_in || takes_arrays(first.subject));
  return fill_template("module.cu.in", fmt::arg("has_tools", int{has_tools}),
                       fmt::arg("harness", sweeps_blocks ? "block_sweep" : entry_word(harness)),
                       fmt::arg("includes", includes), fmt::arg("preamble", shared.preamble),
                       fmt::arg("subjects", definitions));
}

}  // namespace convcheck
