#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace convcheck {

class LibraryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Declares a C function of a library that is opened at run time, as in
// `constexpr Symbol<int(const char*)> puts{"puts"}`.
template <class Signature>
struct Symbol {
  const char* name;
};

// A shared library opened at run time. It stays loaded until the process ends.
class Library {
 public:
  explicit Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw LibraryError(dlerror());
  }

  template <class Signature>
  Signature* operator[](Symbol<Signature> symbol) const {
    void* function = dlsym(handle_, symbol.name);
    if (function == nullptr) throw LibraryError(dlerror());
    return reinterpret_cast<Signature*>(function);
  }

 private:
  void* handle_;
};

}  // namespace convcheck
