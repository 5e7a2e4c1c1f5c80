#include "stock/stock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>

#include "case_files/load.hpp"
#include "cases/layout.hpp"
#include "cvt/syntax.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

using Routines = std::vector<const Case*>;

const std::vector<Case>& stock_table() {
  static const std::vector<Case> table = [] {
    std::vector<Case> rows;
    for (const char* path : {"kernels/stock.json", "cases/headers/", "cases/ptx/"}) {
      std::ranges::move(load_embedded_cases(path), std::back_inserter(rows));
    }
    // A cvt form may be padded, since some formats have no other.
    std::erase_if(rows, [](const Case& row) {
      const Contract& contract = row.contract;
      return contract.domain.bounded || contract.random != RandomLayout::none ||
             contract.conversion.step_count > 1 || adjusts(contract.adjustment) ||
             (contract.lane_count > 1 && as<CvtSubject>(row.subject) == nullptr);
    });
    for (Case& row : rows) {
      if (const auto* cvt = as<CvtSubject>(row.subject)) {
        const PtxNeeds& needs = ptx_needs(split_ptx_form(cvt->form));
        row.arch = all_targets(needs);
        row.subject.code.min_toolkit = needs.release;
      }
    }
    return rows;
  }();
  return table;
}

// The codes that need the most range and precision.
std::vector<u64> extreme_codes(const Format& format) {
  const u64 largest = largest_finite_code(format);
  const u64 lowest = sign_bit(format) | (is_integer(format) ? 0 : largest);
  return {0, 1, largest - 1, largest, lowest};
}

bool holds_every_value(const Format& to, const Format& from) {
  return std::ranges::all_of(extreme_codes(from), [&](u64 code) {
    return convert(to, {.to = from}, convert(from, {.to = to}, code)) == code;
  });
}

// Whether two steps differ only in modes that no input of this format can show.
bool acts_alike(const Format& from, Step offered, const Step& wanted) {
  const bool is_exact =
      is_integer(wanted.to) ? is_integer(from) : holds_every_value(wanted.to, from);
  if (is_exact && !wanted.integral) offered.rounding = wanted.rounding;
  std::vector<u64> codes = extreme_codes(from);
  if (has_infinity(from)) codes.push_back(infinity_code(from));
  if (has_nan(from)) codes.push_back(nan_code(from));
  const auto agree = [&](u64 code) {
    return convert(from, offered, code) == convert(from, wanted, code);
  };
  if (std::ranges::all_of(codes, agree)) offered.saturation = wanted.saturation;
  return same_step(offered, wanted);
}

// Which rows of the table may be taken.
struct Offer {
  DeviceKind device;
  bool has_toolkit = false;
  int newest_release = 0;
};

const Case* find_routine(const Format& from, const Step& step, Offer offer) {
  for (const Case& row : stock_table()) {
    const Conversion& offered = row.contract.conversion;
    if (offered.from == from && target(offered) == step.to &&
        std::ranges::find(row.on, offer.device) != row.on.end() &&
        (offer.has_toolkit || !row.subject.code.needs_toolkit) &&
        row.subject.code.min_toolkit <= offer.newest_release &&
        acts_alike(from, last_step(offered), step)) {
      return &row;
    }
  }
  return nullptr;
}

// One routine, or two where the first widens exactly to f32; none if the table has no way.
Routines find_routines(const Format& from, const Step& step, Offer offer) {
  if (const Case* direct = find_routine(from, step, offer)) return {direct};
  if (step.flush_input || !holds_every_value(formats::f32, from)) return {};
  const Case* widen = find_routine(from, {.to = formats::f32}, offer);
  const Case* narrow = find_routine(formats::f32, step, offer);
  return widen != nullptr && narrow != nullptr ? Routines{widen, narrow} : Routines{};
}

std::string step_code(const Case& routine) {
  const Contract& contract = routine.contract;
  const Code& code = routine.subject.code;
  return fmt::format(
      fmt::runtime(resource("kernels/templates/stock_step.cu.in")), fmt::arg("body", code.body),
      fmt::arg("src_type", element_type(code.src_type)), fmt::arg("src_words", contract.src_words),
      fmt::arg("dst_type", element_type(code.dst_type)), fmt::arg("dst_words", contract.dst_words),
      fmt::arg("src_at", contract.lanes[0].src_at), fmt::arg("dst_at", contract.lanes[0].dst_at),
      fmt::arg("src_bits", width(contract.conversion.from)),
      fmt::arg("dst_bits", width(target(contract.conversion))));
}

std::string lanes_code(const Contract& contract, const std::string& steps) {
  std::string src_at;
  std::string dst_at;
  for (const Lane& lane : std::span(contract.lanes, contract.lane_count)) {
    src_at += fmt::format("{}, ", lane.src_at);
    dst_at += fmt::format("{}, ", lane.dst_at);
  }
  return fmt::format(fmt::runtime(resource("kernels/templates/stock_lanes.cu.in")),
                     fmt::arg("lanes", contract.lane_count), fmt::arg("steps", steps),
                     fmt::arg("src_at", src_at), fmt::arg("dst_at", dst_at),
                     fmt::arg("src_bits", width(contract.conversion.from)),
                     fmt::arg("dst_bits", width(target(contract.conversion))));
}

template <class T>
void append_missing(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  }
}

// Adds all but the routine's body.
void add_routine(Stock& stock, const Case& routine, DeviceKind device) {
  const Code& code = routine.subject.code;
  stock.name += (stock.name.empty() ? "" : ", then ") + routine.id.substr(routine.id.find('/') + 1);
  if (traits_of(device).runs_ptx && !routine.note.empty()) stock.remark = routine.note;
  append_missing(stock.code.include, code.include);
  append_missing(stock.code.include_dirs, code.include_dirs);
  if (stock.code.preamble.find(code.preamble) == std::string::npos) {
    stock.code.preamble += code.preamble;
  }
  stock.code.needs_toolkit |= code.needs_toolkit;
  stock.code.min_toolkit = std::max(stock.code.min_toolkit, code.min_toolkit);
  // The newest need covers the older ones. A family lists its alternatives, so it is longer.
  const auto newness = [](const std::vector<Arch>& arch) {
    return std::pair(arch.empty() ? 0 : arch.front().capability, arch.size());
  };
  if (newness(routine.arch) > newness(stock.arch)) stock.arch = routine.arch;
}

}  // namespace

std::optional<Stock> find_stock(const Contract& contract, DeviceKind device, bool has_toolkit) {
  if (contract.random != RandomLayout::none) return std::nullopt;
  Stock stock;
  std::string steps;
  Format from = contract.conversion.from;
  for (const Step& step : std::span(contract.conversion.steps, contract.conversion.step_count)) {
    // A routine added after CUDA 13.0 never displaces a way that more toolkits have.
    Routines routines = find_routines(from, step, {device, has_toolkit, 1300});
    if (routines.empty())
      routines = find_routines(from, step, {device, has_toolkit, std::numeric_limits<int>::max()});
    if (routines.empty()) return std::nullopt;
    for (const Case* routine : routines) {
      add_routine(stock, *routine, device);
      steps += step_code(*routine);
    }
    from = step.to;
  }
  stock.code.body = lanes_code(contract, steps);
  return stock;
}

}  // namespace convcheck
