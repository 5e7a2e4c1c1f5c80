#include "diagnose/clobber.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace convcheck {
namespace {

// "0x80808080 in each word of its source", with `joint` between the mask and its place.
std::string masks_text(const Case& subject_case, const Judgement& judgement,
                       std::string_view joint) {
  const Contract& contract = subject_case.contract;
  const std::vector<WordChanges>& changes = judgement.changes;
  constexpr size_t most_named = 4;
  const auto source = std::span(changes).first(static_cast<size_t>(contract.src_words));
  const u32 first = source.front().ever_flipped;
  const auto is_like_first = [&](const WordChanges& word) { return word.ever_flipped == first; };
  const bool is_uniform = first != 0 && std::ranges::all_of(source, is_like_first);
  std::vector<std::string> places;
  if (const int bits = array_rules(subject_case.subject).src_bits;
      is_uniform && takes_arrays(subject_case.subject) && bits < 32) {
    // Several calls share each word of an array.
    const bool fills_words =
        32 % bits == 0 && judgement.failures[FindingKind::clobber] == judgement.inputs;
    places.push_back(fills_words ? fmt::format("{:#010x} {} each word of its source",
                                               first * (~0U / low_bits<u32>(bits)), joint)
                                 : fmt::format("{:#0{}x} {} {} bits of its source", first,
                                               2 + (bits + 3) / 4, joint, bits));
  } else if (is_uniform) {
    places.push_back(fmt::format("{:#010x} {} {}its source", first, joint,
                                 source.size() > 1 ? "each word of " : ""));
  }
  for (size_t word = is_uniform ? source.size() : 0; word < changes.size(); ++word) {
    if (changes[word].ever_flipped == 0) continue;
    places.push_back(fmt::format("{:#010x} {} {}", changes[word].ever_flipped, joint,
                                 operand_name(contract, static_cast<int>(word))));
  }
  const size_t named = std::min(places.size(), most_named);
  return fmt::format(
      "{}{}", fmt::join(std::span(places).first(named), ", "),
      named < places.size() ? fmt::format(" and {} more words", places.size() - named) : "");
}

}  // namespace

Diagnosis clobber_diagnosis(const Case& subject_case, const Judgement& judgement) {
  const std::vector<WordChanges>& changes = judgement.changes;
  const auto for_all = [&](auto holds) { return std::ranges::all_of(changes, holds); };
  const auto phrase = [&](std::string_view verb, std::string_view joint) {
    return fmt::format("{} {}", verb, masks_text(subject_case, judgement, joint));
  };
  std::string behaviour = phrase("overwrites the bits", "of");
  if (for_all(
          [](const WordChanges& word) { return (word.ever_flipped & word.ever_left_one) == 0; })) {
    behaviour = phrase("clears the bits", "of");
  } else if (for_all([](const WordChanges& word) {
               return (word.ever_flipped & word.ever_left_zero) == 0;
             })) {
    behaviour = phrase("sets the bits", "of");
  } else if (for_all([](const WordChanges& word) {
               return (word.ever_flipped & word.ever_kept) == 0;
             })) {
    behaviour = phrase("XORs", "into");
  }
  const std::string share =
      judgement.failures[FindingKind::clobber] == judgement.inputs
          ? "all"
          : fmt::format("{} of", fmt::group_digits(judgement.failures[FindingKind::clobber]));
  return {.kind = DiagnosisKind::source_clobber,
          .text = fmt::format("It {}, in place, on {} {} directed inputs.", behaviour, share,
                              fmt::group_digits(judgement.inputs))};
}

}  // namespace convcheck
