// A driver's library, opened at run time so that one binary loads on a machine with any GPU or none.
#pragma once

#include <dlfcn.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace convoy::gpu {

// Never closed: drivers start threads and register exit handlers.
class SharedLibrary {
 public:
  // Throws a std::system_error if the process lacks the means to look, so that a shortage is not taken for a machine
  // without the driver.
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_) return;
    errno = 0;
    const char* problem = dlerror();  // It also sets errno.
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
      throw std::system_error(errno, std::generic_category(), problem);
    }
  }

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
