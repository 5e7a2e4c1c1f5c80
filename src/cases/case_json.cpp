#include "cases/case_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "cases/arch.hpp"
#include "cases/layout.hpp"
#include "harness/operands.hpp"
#include "support/json_document.hpp"
#include "support/utf8.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

template <class Range, class Writer>
std::string json_array(const Range& items, Writer write) {
  std::string text;
  for (const auto& item : items) (text += text.empty() ? "" : ", ") += write(item);
  return '[' + text + ']';
}

class ObjectText {
 public:
  ObjectText& add(std::string_view key, std::string_view json) {
    (((members_ += members_.empty() ? "\"" : ", \"") += key) += "\": ") += json;
    return *this;
  }

  // These two leave out what is empty.
  ObjectText& add_string(std::string_view key, std::string_view text) {
    return text.empty() ? *this : add(key, json_string(text));
  }

  template <class Range, class Writer>
  ObjectText& add_array(std::string_view key, const Range& items, Writer write) {
    return items.empty() ? *this : add(key, json_array(items, write));
  }

  std::string text() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

auto pattern_writer(const Format& format) {
  return [&format](u64 code) { return json_string(pattern_text(format, code)); };
}

void add_step(ObjectText& object, const Step& step) {
  object.add_string("to", format_name(step.to))
      .add_string("round", rounding_name(step.rounding))
      .add_string("saturation", saturation_name(step.saturation));
  const size_t sides = (step.flush_input ? 1 : 0) + (step.flush_result ? 2 : 0);
  if (sides != 0) object.add_string("flush", flush_words.at(sides));
  if (step.relu) object.add("relu", "true");
  if (step.integral) object.add("integral", "true");
}

void add_random_bits(ObjectText& object, const Contract& contract) {
  switch (contract.random) {
    case RandomLayout::none: return;
    case RandomLayout::ptx: object.add_string("rbits", "ptx"); break;
    case RandomLayout::opaque: object.add_string("rbits", "opaque"); break;
    case RandomLayout::low_bits:
      object.add("rbits", ObjectText().add("bits", std::to_string(contract.random_bits)).text());
      break;
  }
  const std::span lanes(contract.lanes, contract.lane_count);
  const int slots = default_share(contract);
  const auto share = std::ranges::count(lanes, 0, &Lane::random_word);
  if (share != smaller(slots, contract.lane_count))
    object.add("rbits_share", std::to_string(share));
  const auto moved = [&](const Lane& lane) { return lane.slot != (&lane - lanes.data()) % slots; };
  if (std::ranges::any_of(lanes, moved)) {
    object.add_array("rbits_slots", lanes, [&](const Lane& lane) {
      return json_string(operand_letters.at(slots - 1 - lane.slot));
    });
  }
}

std::string zero_point_json(u32 word) { return std::to_string(static_cast<int>(word)); }

void add_adjustment(ObjectText& object, const Contract& contract) {
  const Adjustment& adjustment = contract.adjustment;
  const auto listed = [](const OperandValues& values) {
    return std::span(values.words, values.open ? 0 : values.count);
  };
  if (adjustment.bias != 0) object.add("bias", std::to_string(adjustment.bias));
  if (contract.zero_points.open) object.add("zero_point", "true");
  object.add_array("zero_point", listed(contract.zero_points), zero_point_json);
  if (has_scale(contract)) {
    ObjectText scale;
    scale.add_string("op", scaling_words.at(static_cast<size_t>(adjustment.scaling) - 1))
        .add_array("values", listed(contract.scales), pattern_writer(formats::f32));
    if (adjustment.scaling_flushes) scale.add("ftz", "true");
    object.add("scale", scale.text());
  }
  if (adjustment.result_exponent != 0) {
    object.add_string("result_scale", fmt::format("2^{}", adjustment.result_exponent));
  }
  if (contract.free_zero_sign) object.add_string("zero_sign", "any");
}

void add_contract(ObjectText& object, const Contract& contract) {
  const Conversion& conversion = contract.conversion;
  object.add_string("from", format_name(conversion.from));
  object.add_array("via", std::span(conversion.steps, conversion.step_count - 1),
                   [](const Step& step) {
                     ObjectText modes;
                     add_step(modes, step);
                     return modes.text();
                   });
  add_step(object, last_step(conversion));
  add_random_bits(object, contract);
  add_adjustment(object, contract);

  const std::span lanes(contract.lanes, contract.lane_count);
  object.add("lanes", std::to_string(lanes.size()));
  if (contract.junk_between_lanes) {
    object.add_array("src_at", lanes, [](const Lane& lane) { return std::to_string(lane.src_at); });
  }
  if (std::ranges::any_of(lanes, [&](const Lane& lane) {
        return lane.dst_at !=
               dense_offset(target(conversion), static_cast<int>(&lane - lanes.data()));
      })) {
    object.add_array("dst_at", lanes, [](const Lane& lane) { return std::to_string(lane.dst_at); });
  }
  switch (contract.nan) {
    case NanRule::any: object.add_string("nan", "any"); break;
    case NanRule::ignore: object.add_string("nan", "ignore"); break;
    case NanRule::pattern:
      object.add_string("nan", pattern_text(target(conversion), contract.nan_pattern));
      break;
  }
  if (contract.domain.bounded) {
    const auto bound = pattern_writer(conversion.from);
    object.add("domain", ObjectText()
                             .add("min", bound(contract.domain.min))
                             .add("max", bound(contract.domain.max))
                             .text());
  }
}

void add_block(ObjectText& object, const BlockRule& rule, const OperandValues& tensor_scales) {
  const Format& scale = rule.format.scale;
  object.add_string("from", source_name(rule))
      .add_string("to", target_name(rule))
      .add_string("scale_rule", scale_rule_name(rule.scale_rule))
      .add_string("round", rounding_name(rule.rounding))
      .add_string("saturation", saturation_name(rule.saturation))
      .add_string("nan", block_nan_words.at(static_cast<size_t>(rule.nan)))
      .add("element_bits", std::to_string(rule.element_bits))
      .add_array("tensor_scales", std::span(tensor_scales.words, tensor_scales.count),
                 pattern_writer(formats::f32));
  if (rule.flush) object.add("ftz", "true");
  if (rule.approximate_ulps != 0)
    object.add("approximate_ulps", std::to_string(rule.approximate_ulps));
  if (rule.min_scale != 0) object.add_string("min_scale", pattern_text(scale, rule.min_scale));
  if (rule.quantises)
    object.add_string("zero_scale",
                      rule.any_zero_scale ? "any" : pattern_text(scale, rule.zero_scale));
  if (rule.free_zero_sign) object.add_string("zero_sign", "any");
  if (rule.finite_only) object.add_string("domain", "finite");
  if (rule.layout == ScaleLayout::tiled)
    object.add_string("scale_layout", scale_layout_words.back());
  if (rule.free_padding) object.add_string("scale_padding", "any");
}

void add_demands(ObjectText& object, const Case& subject_case) {
  if (!subject_case.block) return add_contract(object, subject_case.contract);
  add_block(object, *subject_case.block, subject_case.contract.scales);
}

void add_patterns(ObjectText& object, const Subject& subject) {
  const auto write = [](const CodePattern& entry) {
    if (!entry.count) return json_string(entry.pattern);
    return ObjectText()
        .add_string("pattern", entry.pattern)
        .add("count", std::to_string(*entry.count))
        .text();
  };
  object.add_array("emits", subject.emits, write).add_array("forbids", subject.forbids, write);
}

// `"large": false` stays out of digests, which stored ledgers hold without it.
enum class Reader { digest, user };

void add_array_subject(ObjectText& keys, const Subject& subject, Reader reader) {
  const ArraySubject& array = subject.array;
  const ArrayRules& rules = array.rules;
  const auto add_count = [&](std::string_view key, u64 count, u64 usual) {
    if (count != usual) keys.add(key, std::to_string(count));
  };
  if (subject.kind == SubjectKind::python) {
    keys.add_string("python", array.file + ':' + array.name)
        .add_string("array", word(array.framework));
    if (rules.contiguous) keys.add("contiguous", "true");
    if (rules.has_rows) keys.add("rows", "true");
  } else {
    keys.add_string("kernel", array.name)
        .add_string("source", array.file)
        .add_array("args", array.args, term_json)
        .add_array("grid", array.grid, term_json)
        .add_array("block", array.block, [](u32 size) { return std::to_string(size); })
        .add_array("include_dirs", subject.stated_include_dirs, json_string)
        .add_array("flags", subject.code.flags, json_string);
    add_count("shared_bytes", array.shared_bytes, 0);
  }
  add_count("align", rules.align, 0);
  add_count("multiple_of", rules.multiple_of, 1);
  add_count("min_length", rules.min_length, 0);
  add_count("large", rules.large, 0);
  if (rules.never_large && reader == Reader::user) keys.add("large", "false");
}

void add_means(ObjectText& object, const Case& subject_case, Reader reader) {
  object.add_array("constants", subject_case.constants,
                   pattern_writer(subject_case.contract.conversion.from));
  object.add_array("arch", subject_case.arch, [](Arch one) { return json_string(arch_name(one)); });
  const Subject& subject = subject_case.subject;
  const Code& code = subject.code;
  if (code.min_toolkit != 0) object.add_string("min_toolkit", release_name(code.min_toolkit));
  ObjectText keys;
  switch (subject.kind) {
    case SubjectKind::stock: break;
    case SubjectKind::ptx: keys.add_string("ptx", subject.ptx); break;
    case SubjectKind::kernel:
    case SubjectKind::python: add_array_subject(keys, subject, reader); break;
    case SubjectKind::body:
      keys.add("body", json_string(code.body))
          .add_string("src_type", code.src_type)
          .add_string("dst_type", code.dst_type)
          .add_array("include", code.include, json_string)
          .add_array("include_dirs", subject.stated_include_dirs, json_string)
          .add_string("preamble", code.preamble)
          .add_array("flags", code.flags, json_string)
          .add_array("sources", code.sources, json_string)
          .add_array("link", code.link, json_string);
      if (code.compiler != Compiler::automatic) {
        keys.add_string("compiler", compiler_words.at(static_cast<size_t>(code.compiler)));
      }
      break;
  }
  add_patterns(keys, subject);
  if (const std::string text = keys.text(); text != "{}") object.add("subject", text);
}

std::string known_failure_json(const KnownFailure& known) {
  ObjectText object;
  object.add_string("reason", known.reason).add_string("kind", word(known.kind));
  ObjectText counts;
  for (const auto& [level, count] : known.counts) counts.add(word(level), std::to_string(count));
  if (!known.counts.empty()) object.add("count", counts.text());
  if (known.device) object.add_string("device", word(*known.device));
  if (known.load) object.add_string("load", word(*known.load));
  return object.add_array("arch", known.arch, json_string)
      .add_array("driver", known.driver, json_string)
      .add_array("toolkit", known.toolkit, json_string)
      .text();
}

}  // namespace

std::string demands_json(const Case& subject_case) {
  ObjectText object;
  add_demands(object, subject_case);
  add_patterns(object, subject_case.subject);
  return object.text();
}

std::string means_json(const Case& subject_case) {
  ObjectText object;
  add_means(object, subject_case, Reader::digest);
  return object.text();
}

std::string witness_json(const Contract& contract, const Witness& witness) {
  ObjectText object;
  object.add_array("in", witness.in, pattern_writer(contract.conversion.from))
      .add_array("rbits", witness.rbits, pattern_writer(formats::u32));
  if (has_scale(contract))
    object.add_string("scale", pattern_text(formats::f32, witness.operands.scale));
  if (contract.adjustment.has_zero_point) {
    object.add("zero_point", std::to_string(witness.operands.zero_point));
  }
  if (witness.block_scale)
    object.add_string("block_scale", pattern_text(formats::u8, *witness.block_scale));
  return object.text();
}

std::string known_failures_json(const Case& subject_case) {
  return json_array(subject_case.known_failures, known_failure_json);
}

std::string case_json(const Case& subject_case) {
  const Contract& contract = subject_case.contract;
  ObjectText object;
  object.add_string("id", subject_case.id).add_string("note", subject_case.note);
  add_demands(object, subject_case);
  object.add_array("on", subject_case.on, [](DeviceKind kind) { return json_string(word(kind)); });
  add_means(object, subject_case, Reader::user);
  return object
      .add_array("witnesses", subject_case.witnesses,
                 [&](const Witness& witness) { return witness_json(contract, witness); })
      .add_array("known_failure", subject_case.known_failures, known_failure_json)
      .add_string("file", subject_case.file)
      .add("line", std::to_string(subject_case.line))
      .text();
}

}  // namespace convcheck
