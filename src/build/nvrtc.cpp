#include "build/nvrtc.hpp"

#include <fmt/format.h>

#include "build/compile.hpp"
#include "build/nvrtc_api.hpp"
#include "build/toolkit_layout.hpp"

namespace convcheck {
namespace {

// Each of NVRTC's outputs has a function for its size and one for its bytes.
std::string fetch_output(const Library& library, nvrtc::Program* program,
                         const nvrtc::Output& output) {
  size_t size = 0;
  library[output.get_size](program, &size);
  std::string bytes(size, '\0');
  if (size != 0) library[output.get_bytes](program, bytes.data());
  return bytes;
}

}  // namespace

const Library& load_nvrtc(const std::filesystem::path& library) {
  static const Library loaded = [&] {
    // NVRTC then finds it loaded, where the system would not look in pip's folders.
    if (const auto builtins = nvrtc_builtins(library); !builtins.empty())
      const Library first(builtins);
    return Library(library);
  }();
  return loaded;
}

void print_nvrtc_targets(const std::filesystem::path& library) {
  const Library loaded(library);
  int major = 0;
  int minor = 0;
  int count = 0;
  loaded[nvrtc::version](&major, &minor);
  loaded[nvrtc::get_num_supported_archs](&count);
  std::vector<int> capabilities(static_cast<size_t>(count));
  loaded[nvrtc::get_supported_archs](capabilities.data());
  fmt::print("release {}.{} sm_{}\n", major, minor, fmt::join(capabilities, " sm_"));
  static_cast<void>(std::fflush(stdout));
}

std::string compile_with_nvrtc(const Library& library, const std::string& source,
                               const std::filesystem::path& folder,
                               const std::vector<std::string>& options, bool cubin) {
  nvrtc::Program* program = nullptr;
  library[nvrtc::create_program](&program, source.c_str(), (folder / "module.cu").c_str(), 0,
                                 nullptr, nullptr);
  std::vector<const char*> texts;
  texts.reserve(options.size());
  for (const std::string& option : options) texts.push_back(option.c_str());
  const nvrtc::Status status =
      library[nvrtc::compile_program](program, static_cast<int>(texts.size()), texts.data());
  const bool failed = status != nvrtc::Status::success;
  std::string output = fetch_output(library, program,
                                    failed  ? nvrtc::log
                                    : cubin ? nvrtc::cubin
                                            : nvrtc::ptx);
  library[nvrtc::destroy_program](&program);
  if ((failed || !cubin) && output.ends_with('\0')) output.pop_back();  // Text ends in one.
  if (failed) throw BuildError(output + library[nvrtc::get_error_string](status));
  return output;
}

}  // namespace convcheck
