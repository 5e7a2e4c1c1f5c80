#include "sources/scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/flags.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

bool is_python(const fs::path& path) { return path.extension() == ".py"; }

std::optional<std::string> source_text(const fs::path& path) try {
  if (is_embedded(path)) {
    const std::string name = path.lexically_normal().lexically_relative(embedded_root);
    const auto file = std::ranges::find(resources(), name, &Resource::path);
    if (file == resources().end()) return std::nullopt;
    return std::string(file->content);
  }
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  return read_file(path);
} catch (const InputError&) {
  return std::nullopt;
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

// The scan follows the first list and the second, and the third reads nothing.
const std::initializer_list<std::string_view> folder_options{
    "-I", "--include-path", "-isystem", "--system-include", "-iquote", "-idirafter"};
const std::initializer_list<std::string_view> header_options{"-include", "--pre-include"};
const std::initializer_list<std::string_view> macro_options{"-D", "-U"};

bool may_read_a_file(const std::string& flag, const fs::path& home) {
  if (flag == "-lm" || flag == "-lineinfo") return false;
  const std::string value = flag.substr(flag.find_last_of("=,") + 1);
  std::error_code absent;
  return flag.find_first_of("@/") != std::string::npos ||
         (!value.empty() && fs::exists(home / value, absent)) ||
         !first_word_in(flag, {"-l", "-L", "-B", "-T", "-I", "-i", "-Wl,", "-Xlinker", "-specs",
                               "-optf", "-options-file", "-fplugin", "-fprofile", "-fmodule"})
              .empty();
}

std::string doubt_about_flags(const Code& code, const fs::path& home) {
  if (!code.link.empty()) return "it links " + code.link.front();
  for (size_t i = 0; i < code.flags.size(); ++i) {
    const std::string& flag = code.flags[i];
    bool is_followed = false;
    for (const auto& options : {folder_options, header_options, macro_options}) {
      is_followed |= std::ranges::any_of(options, [&](auto one) { return flag.starts_with(one); });
      if (std::ranges::count(options, flag) != 0) ++i;  // The next is its value.
    }
    if (!is_followed && may_read_a_file(flag, home)) return "it has the flag " + flag;
  }
  return {};
}

std::string doubt_about_file(const fs::path& path, const Mentions& mentions,
                             const std::vector<fs::path>& dirs) {
  const std::string name = path.filename();
  if (!mentions.doubt.empty()) return fmt::format("{} has {}", name, mentions.doubt);
  std::error_code absent;
  if (fs::exists(path.native() + ".gch", absent)) return name + " is precompiled";
  for (const std::string& package : mentions.packages) {
    const auto has_it = [&](const fs::path& dir) {
      return fs::exists(dir / package, absent) || fs::exists(dir / (package + ".py"), absent);
    };
    if (!has_it(path.parent_path()) && std::ranges::none_of(dirs, has_it))
      return fmt::format("{} imports {} from elsewhere", name, package);
  }
  return {};
}

}  // namespace

const std::optional<Scanner::File>& Scanner::file_at(const fs::path& path) {
  const auto [known, is_new] = files_.try_emplace(path);
  if (!is_new || (filter_ && !filter_(path))) return known->second;
  if (const std::optional<std::string> text = source_text(path)) {
    known->second = {content_hash(*text),
                     is_python(path) ? mentions_in_python(*text) : mentions_in_cpp(*text)};
  } else if (!is_embedded(path) && stamp_of(path) == absent_state) {
    known->second = {std::string(absent_state)};
  }
  return known->second;
}

Scan Scanner::scan(const Code& code, std::span<const fs::path> system_dirs) {
  const fs::path home = code.include_dirs.empty() ? embedded_root : code.include_dirs.front();
  std::vector<fs::path> dirs = code.include_dirs;
  for (const auto& dir : option_values(code.flags, folder_options)) dirs.push_back(home / dir);
  for (const std::string& name : code.include) {
    if (is_python(name)) dirs.push_back((home / name).parent_path());
  }
  dirs.insert(dirs.end(), system_dirs.begin(), system_dirs.end());

  Mentions direct = mentions_in_cpp(code.preamble + '\n' + code.body);
  for (const auto& names : {code.include, code.sources, option_values(code.flags, header_options)})
    direct.paths.insert(direct.paths.end(), names.begin(), names.end());

  Scan found{.doubt = direct.doubt.empty() ? doubt_about_flags(code, home)
                                           : "its code has " + direct.doubt};
  std::vector<std::pair<fs::path, const Mentions*>> pending = {{home, &direct}};
  const auto visit = [&](const fs::path& candidate) {
    const fs::path path = plain_path(candidate);
    const std::optional<File>& file = file_at(path);
    if (!file || !found.files.emplace(path, file->state).second || file->state == absent_state)
      return;
    pending.emplace_back(path.parent_path(), &file->mentions);
    if (found.doubt.empty()) found.doubt = doubt_about_file(path, file->mentions, dirs);
  };
  while (!pending.empty()) {
    const auto [folder, mentions] = pending.back();
    pending.pop_back();
    // Every folder that has the name counts, so no rule of search order can hide a file.
    for (const std::string& name : mentions->paths) {
      visit(folder / name);
      for (const fs::path& dir : dirs) visit(dir / name);
    }
  }
  return found;
}

}  // namespace convcheck
