#include "ledger/incomplete.hpp"

#include <fstream>
#include <optional>
#include <set>

#include "ledger/devices.hpp"
#include "ledger/io.hpp"
#include "support/error.hpp"
#include "support/file_kind.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

// A ledger that cannot be read needs no mark: every command refuses it.
std::optional<Ledger> earlier_ledger(const fs::path& path) try {
  if (kind_of_file(path) != FileKind::ledger) return std::nullopt;
  return read_ledger(path);
} catch (const InputError&) {
  return std::nullopt;
}

// This needs no room on the disk, because the two texts have one length.
bool mark_in_place(const fs::path& path) {
  constexpr std::string_view complete = R"("complete": true)";
  constexpr std::string_view incomplete = R"("complete":false)";
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  std::string start(64, '\0');
  const size_t at =
      file.read(start.data(), std::ssize(start)) ? start.find(complete) : std::string::npos;
  return at != std::string::npos &&
         (file.seekp(static_cast<std::streamoff>(at)) << incomplete).flush();
}

void write_marked(Ledger ledger, const fs::path& path) {
  if (!ledger.complete) return;
  ledger.complete = false;
  try {
    write_ledger(ledger, path);
  } catch (const InputError&) {
    // Losing its rows is better than having them taken for this run's.
    if (std::error_code ignored; !mark_in_place(path)) fs::remove(behind_links(path), ignored);
    throw;
  }
}

void keep_unreached_rows(const Ledger& earlier, Ledger& ledger) {
  std::set<std::pair<std::string, std::string>> reached;
  for (const Row& row : ledger.results) reached.emplace(row.case_id, row.device);
  for (const DeviceEntry& device : earlier.devices) {
    if (device_index(ledger, device.id) == ledger.devices.size()) ledger.devices.push_back(device);
  }
  std::set<std::string> loaded;
  for (const CaseEntry& entry : ledger.cases) loaded.insert(entry.id);
  for (const CaseEntry& entry : earlier.cases) {
    if (!loaded.contains(entry.id)) ledger.cases.push_back(entry);
  }
  ledger.absent.insert(ledger.absent.end(), earlier.absent.begin(), earlier.absent.end());
  for (const Row& row : earlier.results) {
    const bool is_same_device = device_of(earlier, row).model == device_of(ledger, row).model;
    if (is_same_device && !reached.contains({row.case_id, row.device}))
      ledger.results.push_back(row);
  }
}

}  // namespace

void mark_incomplete(const fs::path& path) {
  if (std::optional<Ledger> earlier = earlier_ledger(path)) write_marked(std::move(*earlier), path);
}

void begin_ledger(const Ledger& ledger, const fs::path& path) {
  if (std::optional<Ledger> earlier = earlier_ledger(path))
    return write_marked(std::move(*earlier), path);
  if (!is_stream(path)) write_ledger(ledger, path);  // A stream takes one ledger only.
}

void finish_ledger(const Ledger& ledger, const fs::path& path) {
  const std::optional<Ledger> earlier = ledger.complete ? std::nullopt : earlier_ledger(path);
  if (!earlier) return write_ledger(ledger, path);
  Ledger joined = ledger;
  keep_unreached_rows(*earlier, joined);
  write_ledger(joined, path);
}

}  // namespace convcheck
