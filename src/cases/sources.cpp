#include "cases/sources.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "cases/python_imports.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

struct Includes {
  std::vector<std::string> names;
  bool has_macro = false;
};

struct SourceFile {
  std::string hash;
  Includes includes;
};

// Drops spaces, line continuations and block comments.
std::string_view skip_blanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    const bool comment = text.starts_with("/*");
    if (!comment && !text.starts_with("\\\n") && !text.starts_with("\\\r\n")) return text;
    const std::string_view closer = comment ? "*/" : "\n";
    const size_t end = text.find(closer, comment ? 2 : 0);
    text = end == std::string_view::npos ? "" : text.substr(end + closer.size());
  }
}

// It errs toward too many: a quoted name after any "#include" counts, in a comment too.
Includes find_includes(std::string_view text) {
  Includes found;
  for (size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
    std::string_view rest = skip_blanks(text.substr(at + 1));
    if (!rest.starts_with("include")) continue;
    rest = skip_blanks(rest.substr(rest.starts_with("include_next") ? 12 : 7));
    if (rest.starts_with('"') || rest.starts_with('<')) {
      const size_t end = rest.find_first_of("\">\n", 1);
      found.names.emplace_back(rest.substr(1, end - 1));
    } else {
      const size_t before = text.substr(0, at).find_last_not_of(" \t");
      if (before == std::string_view::npos || text[before] == '\n') found.has_macro = true;
    }
  }
  return found;
}

bool is_python(const fs::path& path) { return path.extension() == ".py"; }

bool is_embedded(const fs::path& path) { return path.native().starts_with(embedded_root); }

std::optional<std::string> source_text(const fs::path& path) {
  if (is_embedded(path)) {
    const std::string name = path.lexically_normal().lexically_relative(embedded_root);
    const auto file = std::ranges::find(resources(), name, &Resource::path);
    if (file == resources().end()) return std::nullopt;
    return std::string(file->content);
  }
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  return read_file(path);
}

// The path without "..". The system resolves those, since a folder before one may be a link.
fs::path plain_path(const fs::path& path) {
  if (is_embedded(path) || path.native().find("..") == std::string::npos) {
    return path.lexically_normal();
  }
  std::error_code absent;
  const fs::path folder = fs::canonical(path.parent_path(), absent);
  return absent ? path : folder / path.filename();
}

// Null if there is no such file.
const SourceFile* source_file(const fs::path& path) {
  static std::mutex mutex;
  static std::map<std::string, std::optional<SourceFile>> files;
  const std::lock_guard lock(mutex);
  auto slot = files.find(path);
  if (slot == files.end()) {
    std::optional<SourceFile> file;
    if (const auto text = source_text(path)) {
      file = {content_hash(*text),
              is_python(path) ? Includes{imported_paths(*text)} : find_includes(*text)};
    }
    slot = files.emplace(path, std::move(file)).first;
  }
  const std::optional<SourceFile>& file = slot->second;
  return file ? &*file : nullptr;
}

// The values of an option, written as "-Ix", "-I x", "--include-path=x" or "-I=x,y".
std::vector<std::string> option_values(const std::vector<std::string>& flags,
                                       std::initializer_list<std::string_view> spellings) {
  std::vector<std::string> values;
  for (size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    const auto option =
        std::ranges::find_if(spellings, [&](auto s) { return flag.starts_with(s); });
    if (option == spellings.end()) continue;
    std::string value = flag.substr(option->size());
    if (value.empty() && i + 1 < flags.size()) value = flags[++i];
    value.erase(0, value.find_first_not_of("= "));
    values.push_back(value);
    // nvcc splits at commas, and the host compiler does not.
    for (size_t comma = 0; (comma = value.rfind(',')) != std::string::npos; value.resize(comma)) {
      values.push_back(value.substr(comma + 1));
      if (value.find(',') == comma) values.push_back(value.substr(0, comma));
    }
  }
  return values;
}

}  // namespace

Sources scan_sources(const Code& code, std::span<const fs::path> system_dirs) {
  const fs::path home = code.include_dirs.empty() ? fs::current_path() : code.include_dirs.front();
  std::vector<fs::path> dirs = code.include_dirs;
  for (const auto& dir : option_values(code.flags, {"-I", "--include-path", "-isystem",
                                                    "--system-include", "-iquote", "-idirafter"})) {
    dirs.push_back(home / dir);
  }
  for (const std::string& name : code.include) {
    if (is_python(name)) dirs.push_back((home / name).parent_path());
  }
  dirs.insert(dirs.end(), system_dirs.begin(), system_dirs.end());

  Includes direct = find_includes(code.preamble + '\n' + code.body);
  direct.names.insert(direct.names.end(), code.include.begin(), code.include.end());
  for (auto& name : option_values(code.flags, {"-include", "--pre-include"})) {
    direct.names.push_back(std::move(name));
  }

  Sources sources;
  std::vector<std::pair<fs::path, const Includes*>> pending = {{home, &direct}};
  const auto visit = [&](const fs::path& candidate) {
    const fs::path path = plain_path(candidate);
    const SourceFile* file = source_file(path);
    if (file != nullptr && sources.hashes.emplace(path, file->hash).second) {
      pending.emplace_back(path.parent_path(), &file->includes);
    }
  };
  while (!pending.empty()) {
    const auto [folder, includes] = pending.back();
    pending.pop_back();
    if (includes->has_macro) sources.complete = false;
    // Every folder that has the name counts, so no rule of search order can hide a file.
    for (const std::string& name : includes->names) {
      visit(folder / name);
      for (const fs::path& dir : dirs) visit(dir / name);
    }
  }
  return sources;
}

}  // namespace convcheck
