#include "cases/code.hpp"

namespace convcheck {

std::optional<Language> source_language(const std::filesystem::path& file) {
  const std::string extension = file.extension();
  if (extension == ".c") return Language::c;
  if (extension == ".cu") return Language::cuda;
  if (extension == ".cc" || extension == ".cpp" || extension == ".cxx") return Language::cpp;
  return std::nullopt;
}

bool is_library_name(const std::string& entry) {
  return entry.find('/') == std::string::npos && entry.find(".so.") == std::string::npos &&
         !entry.ends_with(".so") && !entry.ends_with(".a") && !entry.ends_with(".o");
}

}  // namespace convcheck
