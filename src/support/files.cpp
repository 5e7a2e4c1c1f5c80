#include "support/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>

#include "support/error.hpp"

namespace convcheck {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

InputError file_error(std::string_view verb, const std::filesystem::path& path) {
  return InputError{
      fmt::format("{}: error: cannot {}: {}", path.string(), verb, std::strerror(errno))};
}

// The number of the open descriptor that the path stands for, or -1.
int descriptor_named(const std::filesystem::path& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  int number = -1;
  if (path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd") {
    const std::string name = path.filename();
    std::from_chars(name.data(), name.data() + name.size(), number);
  }
  return number;
}

File open_anew(const std::filesystem::path& path) { return File(std::fopen(path.c_str(), "wbe")); }

// Opening a descriptor by its name would empty a log that it has been redirected to.
File open_stream(const std::filesystem::path& path) {
  const int descriptor = descriptor_named(path);
  if (descriptor < 0) return open_anew(path);
  static_cast<void>(std::fflush(stdout));
  return File(fdopen(dup(descriptor), "wb"));
}

bool write_whole(File file, std::string_view content, bool sync) {
  return file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
         std::fflush(file.get()) == 0 && (!sync || fsync(fileno(file.get())) == 0);
}

std::string read_bytes(const std::filesystem::path& path, size_t most_bytes) {
  const auto check_size = [&](size_t size) {
    if (size <= most_bytes) return;
    throw InputError(fmt::format("{}: error: the file is larger than {} MiB\n  help: split it",
                                 path.string(), most_bytes >> 20));
  };
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw file_error("read", path);
  std::string content;
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size) {
    check_size(size);
    content.reserve(size);
  }
  std::array<char, 1 << 16> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    check_size(content.size() + size);
    content.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw file_error("read", path);
  return content;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) { return read_bytes(path, SIZE_MAX); }

std::string read_file_up_to(const std::filesystem::path& path, size_t most_bytes) {
  if (std::error_code absent; std::filesystem::is_character_file(path, absent)) {
    throw InputError(path.string() + ": error: a device, not a file");
  }
  return read_bytes(path, most_bytes);
}

std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // As in Linux.
  std::error_code absent;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, absent); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

bool is_stream(const std::filesystem::path& path) {
  std::error_code absent;
  return descriptor_named(path) >= 0 || std::filesystem::is_other(path, absent);
}

void replace_file(const std::filesystem::path& path, std::string_view content,
                  Durability durability) {
  // Renaming over a device or a pipe would remove it.
  if (is_stream(path)) {
    if (!write_whole(open_stream(path), content, false)) throw file_error("write", path);
    return;
  }
  std::error_code ignored;  // Opening the file reports the same faults.
  std::filesystem::create_directories(path.parent_path(), ignored);
  const std::string file = behind_links(path);
  const std::string draft = fmt::format("{}.{}.tmp", file, getpid());
  if (!write_whole(open_anew(draft), content, durability == Durability::flushed_to_disk) ||
      std::rename(draft.c_str(), file.c_str()) != 0) {
    const int cause = errno;
    std::filesystem::remove(draft, ignored);
    errno = cause;
    throw file_error("write", path);
  }
}

}  // namespace convcheck
