#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace convcheck {

class LibraryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A shared library opened at run time. It stays loaded until the process ends.
class Library {
 public:
  explicit Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw LibraryError(dlerror());
  }

  // Calls a C function. The arguments' types must be exactly its parameters'.
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) throw LibraryError(dlerror());
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

}  // namespace convcheck
