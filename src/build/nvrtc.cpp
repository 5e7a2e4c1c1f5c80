#include "build/nvrtc.hpp"

#include "build/compile.hpp"

namespace convcheck {
namespace {

// Each of NVRTC's outputs has a function for its size and one for its bytes.
std::string fetch_output(const Library& nvrtc, void* program, const std::string& getter) {
  size_t size = 0;
  nvrtc.call((getter + "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  if (size != 0) nvrtc.call(getter.c_str(), program, bytes.data());
  return bytes;
}

}  // namespace

const Library& load_nvrtc(const std::filesystem::path& library) {
  static const Library nvrtc(library);
  return nvrtc;
}

std::string compile_with_nvrtc(const Library& nvrtc, const std::string& source,
                               const std::filesystem::path& folder,
                               const std::vector<std::string>& options, bool cubin) {
  void* program = nullptr;
  nvrtc.call("nvrtcCreateProgram", &program, source.c_str(), (folder / "module.cu").c_str(), 0,
             nullptr, nullptr);
  std::vector<const char*> texts;
  texts.reserve(options.size());
  for (const std::string& option : options) texts.push_back(option.c_str());
  const int status =
      nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(texts.size()), texts.data());
  const char* getter = status != 0 ? "nvrtcGetProgramLog" : cubin ? "nvrtcGetCUBIN" : "nvrtcGetPTX";
  std::string output = fetch_output(nvrtc, program, getter);
  nvrtc.call("nvrtcDestroyProgram", &program);
  if ((status != 0 || !cubin) && output.ends_with('\0')) output.pop_back();  // Text ends in one.
  if (status != 0)
    throw BuildError(output + nvrtc.call<const char*>("nvrtcGetErrorString", status));
  return output;
}

}  // namespace convcheck
