#include "ledger/io.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "ledger/devices.hpp"
#include "ledger/json_reader.hpp"
#include "ledger/order.hpp"
#include "ledger/sources.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

constexpr size_t max_ledger_bytes = size_t{4} << 30;

void check_device_known(const Ledger& ledger, const std::string& id) {
  if (device_index(ledger, id) == ledger.devices.size()) {
    throw ShapeError(fmt::format("the device {:?} is not among \"devices\"", id));
  }
}

void resolve_devices(Ledger& ledger) {
  for (DeviceEntry& device : ledger.devices) {
    const std::optional<DeviceKind> kind = kind_of_device(device.id);
    if (!kind) throw ShapeError(fmt::format("unknown kind of device {:?}", device.id));
    device.kind = *kind;
    if (&ledger.devices[device_index(ledger, device.id)] != &device) {
      throw ShapeError(fmt::format("duplicate device {:?}", device.id));
    }
  }
  for (const LedgerPart& part : ledger.parts) {
    for (const std::string& id : part.devices) check_device_known(ledger, id);
  }
}

void check_references(const Ledger& ledger) {
  size_t claimed = 0;
  const CaseEntry* previous = nullptr;
  for (const auto& [entry, rows] : rows_by_case(ledger)) {
    if (previous != nullptr && previous->id == entry->id) {
      throw ShapeError(fmt::format("duplicate case {:?}", entry->id));
    }
    previous = entry;
    for (const std::string& id : entry->absent) {
      if (find_absent_list(ledger, id) == nullptr)
        throw ShapeError(fmt::format("the list {:?} is not among \"absent\"", id));
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      check_device_known(ledger, rows[i].device);
      if (i > 0 && rows[i].device == rows[i - 1].device) {
        throw ShapeError(fmt::format("duplicate row for {:?} on {:?}", entry->id, rows[i].device));
      }
    }
    claimed += rows.size();
  }
  if (claimed < ledger.results.size()) {
    throw ShapeError(fmt::format("the case {:?} has a row but is not among \"cases\"",
                                 ledger.results[claimed].case_id));
  }
}

}  // namespace

void write_ledger(const Ledger& ledger, const std::filesystem::path& path) {
  if (!is_in_order(ledger)) {
    Ledger sorted = ledger;
    put_in_order(sorted);
    return write_ledger(sorted, path);
  }
  replace_file(path, ledger_to_json(ledger));
}

Ledger read_ledger(const std::filesystem::path& path) {
  constexpr std::string_view help =
      "\n  help: give a ledger as `convcheck run` or `merge` wrote it; one from a newer convcheck "
      "needs that convcheck";
  std::string text = read_file_up_to(path, max_ledger_bytes);
  try {
    Ledger ledger = ledger_from_json(std::move(text), path.string());
    put_in_order(ledger);
    resolve_devices(ledger);
    check_references(ledger);
    return ledger;
  } catch (const ShapeError& error) {
    throw InputError(fmt::format("{}: error: {}{}", path.string(), error.what(), help));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}{}", error.what(), help));
  }
}

std::string ci_run_id() {
  for (const char* name : {"GITHUB_RUN_ID", "CI_PIPELINE_ID"}) {
    if (const char* id = std::getenv(name)) return id;
  }
  return {};
}

}  // namespace convcheck
