// The names of block-scaled formats and of their rules.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convcheck/block_format.hpp"

namespace convcheck {

inline constexpr auto block_nan_words =
    std::to_array<std::string_view>({"any", "element", "ignore"});
inline constexpr auto scale_layout_words = std::to_array<std::string_view>({"row_major", "128x4"});
inline constexpr auto scale_padding_words = std::to_array<std::string_view>({"zero", "any"});

std::optional<BlockFormat> find_block_format(std::string_view name);
std::string_view block_format_name(const BlockFormat& format);

// Those of plain formats too, for messages.
std::vector<std::string_view> all_format_names();

std::string source_name(const BlockRule& rule);
std::string target_name(const BlockRule& rule);

std::string_view scale_rule_name(ScaleRule rule);

// Those that fit the rule's format and direction. The first is the default.
std::vector<ScaleRule> scale_rules_for(const BlockRule& rule);

// The functions below throw InputError with the cause alone.

// The default rule between two formats, of which at least one is a block format.
BlockRule usual_block_rule(std::string_view from, std::string_view to);

// `key` is "round", "saturation" or "scale_rule".
void set_block_mode(BlockRule& rule, std::string_view key, std::string_view name);

u32 parse_tensor_scale(const BlockRule& rule, std::string_view text);

}  // namespace convcheck
