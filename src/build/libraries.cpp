#include "build/libraries.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "build/compile.hpp"
#include "build/shared_library.hpp"
#include "cases/flags.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

// Empty for a name that is left to the linker, as the system's libraries are.
fs::path find_library(const std::string& stated, const Code& code) {
  const fs::path& home = code.include_dirs.front();
  if (!is_library_name(stated)) return home / stated;
  std::vector<std::string> folders = option_values(code.flags, {"-L", "--library-path"});
  folders.push_back(home);
  std::ranges::copy(search_path("LIBRARY_PATH"), std::back_inserter(folders));
  for (const std::string& folder : folders) {
    for (const char* suffix : {".so", ".a"}) {
      fs::path path = home / folder / ("lib" + stated + suffix);
      if (std::error_code absent; fs::exists(path, absent)) return path;
    }
  }
  return {};
}

std::vector<SharedLibrary> shared_libraries(const Code& code) {
  std::vector<SharedLibrary> libraries;
  for (const std::string& stated : code.link) {
    if (auto library = read_shared_library(find_library(stated, code)))
      libraries.push_back(std::move(*library));
  }
  return libraries;
}

// Empty for null.
fs::path file_that_holds(const void* address) {
  Dl_info place{};
  return address != nullptr && dladdr(address, &place) != 0 ? place.dli_fname : "";
}

// The loader prefers what this process has already, and that includes the C library's rounding
// functions.
void refuse_hidden_functions(const SharedLibrary& library) {
  for (const std::string& name : library.functions) {
    const fs::path rival = file_that_holds(dlsym(RTLD_DEFAULT, name.c_str()));
    std::error_code absent;
    if (rival.filename().native().starts_with("libm.") &&
        !fs::equivalent(rival, library.path, absent)) {
      throw BuildError(fmt::format(
          "{} defines {}, and the system's {} would run in its place; link a static library, or "
          "list its files in \"sources\"",
          library.path.filename().string(), name, name));
    }
  }
}

void refuse_namesake(const SharedLibrary& library) {
  const auto loaded = [](const std::string& name) {
    return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  };
  if (library.soname.empty() || loaded(library.soname) == loaded(library.path)) return;
  throw BuildError(fmt::format(
      "another file called {} was loaded in place of {}; in \"link\", list each library before "
      "those that it needs",
      library.soname, library.path.filename().string()));
}

}  // namespace

std::vector<std::string> link_arguments(const Code& code) {
  std::vector<std::string> arguments;
  for (const SharedLibrary& library : shared_libraries(code)) {
    // The older kind of run path comes before LD_LIBRARY_PATH, and serves the library's own needs.
    for (const std::string& option :
         {std::string("--disable-new-dtags"), std::string("--no-as-needed"),
          "-rpath=" + library.path.parent_path().string()}) {
      arguments.insert(arguments.end(), {"-Xlinker", option});
    }
  }
  for (const std::string& stated : code.link) {
    const fs::path path = find_library(stated, code);
    arguments.push_back(path.empty() ? "-l" + stated : path.string());
  }
  return arguments;
}

void load_with_libraries(const Code& code, const std::function<void()>& load) {
  std::vector<SharedLibrary> libraries = shared_libraries(code);
  // A module asks for a library by its soname, which may be no file's name, or an older copy's. One
  // that is loaded already is taken first. Any that fails here is left to the module's run path.
  std::ranges::reverse(libraries);
  for (const SharedLibrary& library : libraries) {
    refuse_hidden_functions(library);
    dlopen(library.path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
  load();
  std::ranges::for_each(libraries, refuse_namesake);
}

}  // namespace convcheck
