#include "arrays/placed_array.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace convcheck {
namespace {

constexpr size_t guard_bytes = 1 << 14;
// What lies past the guards is the buffer's too, so that a wild write harms nothing else.
constexpr size_t margin_bytes = 1 << 20;
constexpr size_t least_buffer_bytes = 1 << 25;

// An outgrown buffer stays, because a Python process may still have it mapped.
std::map<size_t, std::vector<std::unique_ptr<DeviceBuffer>>>& buffers_by_slot() {
  static std::map<size_t, std::vector<std::unique_ptr<DeviceBuffer>>> slots;
  return slots;
}

DeviceBuffer& buffer_for(Module& device, size_t slot, size_t bytes) {
  auto& buffers = buffers_by_slot()[slot];
  if (buffers.empty() || buffers.back()->size() < bytes) {
    buffers.push_back(device.allocate(std::max(bytes + margin_bytes, least_buffer_bytes)));
  }
  return *buffers.back();
}

}  // namespace

PlacedArray::PlacedArray(Module& device, size_t slot, const Extent& extent)
    : extent_(extent.gap_bytes != 0 ? extent
                                    : Extent{extent.offset, 1, extent.rows * extent.row_bytes}),
      start_(margin_bytes + extent.offset),
      buffer_(&buffer_for(device, slot, start_ + reach() + margin_bytes)) {}

// `copy` takes a place in the buffer, how many bytes are done, and how many to do.
template <class Copy>
void PlacedArray::by_rows(size_t at, size_t count, Copy copy) const {
  for (size_t done = 0; done < count;) {
    const size_t row = (at + done) / extent_.row_bytes;
    const size_t part = std::min(count - done, (row + 1) * extent_.row_bytes - (at + done));
    copy(start_ + at + done + row * extent_.gap_bytes, done, part);
    done += part;
  }
}

void PlacedArray::upload(size_t at, std::span<const std::byte> bytes) const {
  by_rows(at, bytes.size(), [&](size_t place, size_t done, size_t part) {
    buffer_->upload(place, bytes.subspan(done, part));
  });
}

void PlacedArray::download(size_t at, std::span<std::byte> bytes) const {
  by_rows(at, bytes.size(), [&](size_t place, size_t done, size_t part) {
    buffer_->download(place, bytes.subspan(done, part));
  });
}

void PlacedArray::repeat(size_t period) const {
  for (size_t done = period; done < size(); done *= 2)
    buffer_->copy(start_ + done, start_, std::min(done, size() - done));
}

void free_array_buffers() { buffers_by_slot().clear(); }

// `use` takes each guard's place in the buffer, and its size.
template <class Use>
void PlacedArray::by_guards(Use use) const {
  use(start_ - guard_bytes, guard_bytes);
  for (size_t row = 1; row <= extent_.rows; ++row) {
    use(start_ + row * (extent_.row_bytes + extent_.gap_bytes) - extent_.gap_bytes,
        extent_.gap_bytes + (row == extent_.rows ? guard_bytes : 0));
  }
}

void PlacedArray::poison(std::uint8_t byte, bool throughout) {
  poison_ = byte;
  if (throughout) return buffer_->fill(start_ - guard_bytes, reach() + 2 * guard_bytes, byte);
  by_guards([&](size_t place, size_t size) { buffer_->fill(place, size, byte); });
}

std::optional<std::ptrdiff_t> PlacedArray::stray_write() const {
  const std::string intact(guard_bytes + extent_.gap_bytes, static_cast<char>(poison_));
  std::string guard;
  std::optional<std::ptrdiff_t> found;
  by_guards([&](size_t place, size_t size) {
    guard.resize(size);
    buffer_->download(place, std::as_writable_bytes(std::span(guard)));
    if (found || intact.starts_with(guard)) return;
    found = static_cast<std::ptrdiff_t>(place - start_ + guard.find_first_not_of(intact.front()));
  });
  return found;
}

}  // namespace convcheck
