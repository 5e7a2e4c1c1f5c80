// libFuzzer's entry points. One program holds every target, because building it is the dear part.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "json_mutator.hpp"
#include "targets.hpp"

namespace convcheck::fuzz {
namespace {

struct Target {
  std::string_view option;  // libFuzzer leaves options with two dashes alone.
  void (*run)(std::string_view);
  bool takes_json = false;
};

constexpr std::array targets{
    Target{"--cases", case_file, true},
    Target{"--ledger", ledger_file, true},
    Target{"--policy", policy_file, true},
    Target{"--value", value},
    Target{"--ptx", ptx_form},
    Target{"--npy", npy_header},
};

const Target* chosen = nullptr;

std::string_view as_text(const std::uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Returns the size, which is 0 if the text does not fit.
size_t store(const std::string& text, std::uint8_t* out, size_t room) {
  return text.size() > room ? 0 : text.copy(reinterpret_cast<char*>(out), room);
}

}  // namespace

void require(bool holds, std::string_view property) {
  if (holds) return;
  std::cerr << "broken property: " << property << '\n';
  std::abort();
}

void require_equal(std::string_view first, std::string_view second, std::string_view property) {
  if (first != second) std::cerr << first << "\n-- is not --\n" << second << '\n';
  require(first == second, property);
}

std::string saved(std::string_view content) {
  constexpr const char* name = "input.json";
  require(!(std::ofstream(name) << content << std::flush).fail(), "the folder can be written");
  return name;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  chosen = std::ranges::find(targets, *argc > 1 ? (*argv)[1] : "", &Target::option);
  require(chosen != targets.end(), "the first argument names a target, such as --ledger");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  chosen->run(as_text(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(std::uint8_t* data, size_t size, size_t room,
                                          unsigned seed) {
  const bool edits_a_value = chosen->takes_json && seed % 5 != 0;
  const size_t edited =
      edits_a_value ? store(mutated_json(as_text(data, size), seed), data, room) : 0;
  return edited != 0 ? edited : LLVMFuzzerMutate(data, size, room);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, size_t size,
                                            const std::uint8_t* donor, size_t donor_size,
                                            std::uint8_t* out, size_t room, unsigned seed) {
  if (!chosen->takes_json) return 0;
  return store(crossed_json(as_text(data, size), as_text(donor, donor_size), seed), out, room);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace convcheck::fuzz
