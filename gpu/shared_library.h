// A driver's library, opened at run time so that one binary loads on a machine with any GPU or none.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace convoy::gpu {

// Never closed: drivers start threads and register exit handlers.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  bool exists() const { return handle_ != nullptr; }

  template <class Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (!address) throw std::runtime_error(std::string("the driver is too old: it lacks ") + name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace convoy::gpu
