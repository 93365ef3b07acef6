#include "gpu/module.h"

#include <stdexcept>
#include <string>

namespace convoy::gpu {

const Module& module_named(std::string_view name) {
  for (const Module& module : embedded_modules()) {
    if (module.name == name) return module;
  }
  throw std::logic_error("this build has no kernel module named " + std::string(name));
}

}  // namespace convoy::gpu
