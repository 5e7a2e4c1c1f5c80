// The readers of one expanded case, a group of keys each. All throw located InputErrors.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "cases/case.hpp"
#include "cases/ptx_form.hpp"
#include "support/json_document.hpp"

namespace convcheck {

std::span<const std::string_view> case_keys();
std::span<const std::string_view> subject_keys();

// `folder` holds the case's file, and is absolute.
Case read_case(const JsonValue& entry, const std::filesystem::path& folder);

// read_conversion.cpp: from, to, via and the modes.
Conversion read_conversion(const JsonValue& entry);
void check_conversion_agrees(const JsonValue& entry, const PtxForm& form);
[[noreturn]] void contradict_form(const JsonValue& member, const PtxForm& form);
u64 read_value(const JsonValue& value, const Format& format);

// read_contract.cpp: lanes and random bits; nan and domain.
Contract read_contract(const JsonValue& entry);
Contract read_contract(const JsonValue& entry, const PtxForm& form);
std::span<const JsonValue> one_for_each_lane(const JsonValue& list, const Contract& contract);

// read_adjustment.cpp: bias, zero_point, scale, result_scale and zero_sign.
void read_adjustment(const JsonValue& entry, SubjectKind kind, Contract& contract);
Operands read_witness_operands(const JsonValue& witness, const Contract& contract);

// read_block.cpp. read_block reads the contract and the witnesses too; the subject comes first.
bool is_block_case(const JsonValue& entry);
BlockRule read_block_rule(const JsonValue& entry);
void read_block(const JsonValue& entry, Case& into);
void refuse_block_keys(const JsonValue& entry);

// read_witnesses.cpp
std::vector<Witness> read_witnesses(const JsonValue& list, const Contract& contract);
std::vector<u64> read_constants(const JsonValue& list, const Contract& contract);

// read_subject.cpp. A `ptx` subject also gives its form.
Subject read_subject(const JsonValue& subject, const std::filesystem::path& folder,
                     std::optional<PtxForm>& form);
// False where the two name different kinds, so that one cannot be the other's defaults.
bool same_subject_kind(const JsonValue& subject, const JsonValue& defaults);
// Refuses `sources` and `link` that these devices would ignore, or could not build as they stand.
void check_linked_code(const JsonValue& subject, const std::vector<DeviceKind>& on);
Arch read_arch(const JsonValue& name);

// read_array_subject.cpp: what a `kernel` or `python` subject is, and later what needs the
// contract.
void read_array_names(const JsonValue& subject, const std::filesystem::path& folder, Subject& into);
void read_arrays(const JsonValue& entry, Case& into);

// read_known_failures.cpp
void read_known_failures(const JsonValue& entries, std::vector<KnownFailure>& into);

template <class Enum>
Enum read_word(const JsonValue& value) {
  return static_cast<Enum>(value.choice(words<Enum>));
}

// Runs a parser whose errors give the cause alone, and adds the place of `value`.
template <class Parser>
auto with_place(const JsonValue& value, Parser parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    constexpr std::string_view marker = "\n  help: ";
    const std::string_view message = error.what();
    const size_t help = message.find(marker);
    value.fail(message.substr(0, help),
               help == std::string_view::npos ? "" : message.substr(help + marker.size()));
  }
}

}  // namespace convcheck
