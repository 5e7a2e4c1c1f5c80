// The part of NVRTC that convcheck calls. tests/unit/cuda holds it to nvrtc.h.
#pragma once

#include "support/library.hpp"

namespace convcheck::nvrtc {

struct Program;
enum class Status { success = 0 };

constexpr Symbol<Status(Program**, const char* source, const char* name, int header_count,
                        const char* const* headers, const char* const* header_names)>
    create_program{"nvrtcCreateProgram"};
constexpr Symbol<Status(Program*, int option_count, const char* const* options)> compile_program{
    "nvrtcCompileProgram"};
constexpr Symbol<Status(Program**)> destroy_program{"nvrtcDestroyProgram"};
constexpr Symbol<Status(int* major, int* minor)> version{"nvrtcVersion"};
constexpr Symbol<Status(int*)> get_num_supported_archs{"nvrtcGetNumSupportedArchs"};
constexpr Symbol<Status(int*)> get_supported_archs{"nvrtcGetSupportedArchs"};
constexpr Symbol<const char*(Status)> get_error_string{"nvrtcGetErrorString"};

struct Output {
  Symbol<Status(Program*, size_t*)> get_size;
  Symbol<Status(Program*, char*)> get_bytes;
};

constexpr Output log{{"nvrtcGetProgramLogSize"}, {"nvrtcGetProgramLog"}};
constexpr Output ptx{{"nvrtcGetPTXSize"}, {"nvrtcGetPTX"}};
constexpr Output cubin{{"nvrtcGetCUBINSize"}, {"nvrtcGetCUBIN"}};

}  // namespace convcheck::nvrtc
