#include "convert/blocks.hpp"

#include <fmt/core.h>

#include "convcheck/block.hpp"
#include "text/block_names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

struct BlockAnswerer {
  BlockRule rule;
  u32 tensor_scale = f32_one;
  bool only_bits = false;

  void operator()(std::span<const std::string_view> words, std::string& out) const {
    const BlockFormat& format = rule.format;
    std::vector<u32> codes;
    for (const std::string_view text : words.last(format.size)) {
      codes.push_back(
          static_cast<u32>(parse_value(rule.quantises ? rule.plain : format.element, text)));
    }
    const u32 scale = rule.quantises ? scale_for(codes)
                                     : static_cast<u32>(parse_value(format.scale, words.front()));
    const BlockFactor shared = block_factor(rule, scale, tensor_scale);
    if (!only_bits) {
      out += fmt::format("scale {}\n", in_full(format.scale, scale));
      for (const u32 code : codes) out += explained(shared, code);
      return;
    }
    if (rule.quantises) (out += pattern_text(format.scale, scale)) += ' ';
    for (const u32 code : codes) {
      const u32 answer = block_result(rule, shared, code).code;
      (out += pattern_text(rule.quantises ? format.element : rule.plain, answer)) += ' ';
    }
    out.back() = '\n';
  }

  u32 scale_for(const std::vector<u32>& codes) const {
    u32 amax = 0;
    for (const u32 code : codes) amax = raise_amax(rule, amax, code);
    return block_scale(rule, amax, tensor_scale).code;
  }

  static std::string in_full(const Format& format, u32 code) {
    return fmt::format("{} ({})", pattern_text(format, code), decimal_text(format, code));
  }

  std::string explained(const BlockFactor& shared, u32 code) const {
    const Format& element = rule.format.element;
    const Allowed answer = block_result(rule, shared, code);
    return fmt::format("  {} -> {}{}\n", in_full(rule.quantises ? rule.plain : element, code),
                       in_full(rule.quantises ? element : rule.plain, answer.code),
                       answer.high == ~0U ? ", or any other under this scale" : "");
  }
};

}  // namespace

bool names_a_block(const ConvertOptions& options) {
  return find_block_format(options.from) || find_block_format(options.to);
}

Calculator make_block_calculator(const ConvertOptions& options) {
  if (!options.via.empty() || options.relu || options.integral || options.rbits != 0 ||
      !options.input.empty()) {
    throw InputError("--via, --relu, --integral, --rbits and --input are not for block formats");
  }
  const auto or_f32 = [](const std::string& name) { return name.empty() ? "f32" : name; };
  BlockAnswerer answerer{usual_block_rule(or_f32(options.from), or_f32(options.to)), f32_one,
                         options.bits};
  BlockRule& rule = answerer.rule;
  if (!options.round.empty()) set_block_mode(rule, "round", options.round);
  if (!options.saturation.empty()) set_block_mode(rule, "saturation", options.saturation);
  if (!options.scale_rule.empty()) set_block_mode(rule, "scale_rule", options.scale_rule);
  if (!options.tensor_scale.empty())
    answerer.tensor_scale = parse_tensor_scale(rule, options.tensor_scale);
  if (options.ftz && !rule.quantises) throw InputError("--ftz is only for the way into a block");
  rule.flush = options.ftz;
  const auto size = static_cast<size_t>(rule.format.size);
  if (rule.quantises) return {size, fmt::format("a block of {} values", size), answerer};
  return {size + 1, fmt::format("a scale and {} elements", size), answerer};
}

}  // namespace convcheck
