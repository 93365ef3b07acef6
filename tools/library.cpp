#include "tools/library.h"

#include <dlfcn.h>
#include <openssl/crypto.h>

#include <cstdlib>
#include <filesystem>

#include "convoy/convoy.h"
#include "tools/text.h"

namespace convoy::tools {

std::string module_path() {
  Dl_info library{};
  dladdr(convoy_version(), &library);
  const std::filesystem::path path = library.dli_fname;
  return std::filesystem::canonical(path.parent_path()) / path.filename();  // The versioned link outlives an upgrade.
}

std::string modules_folder() {
  const char* folder = secure_getenv("OPENSSL_MODULES");
  return folder ? folder : OPENSSL_info(OPENSSL_INFO_MODULES_DIR);
}

Counters read_counters() {
  Counters counters;
  for (std::size_t index = 0; const char* name = convoy_counter_name(index); ++index) {
    require(convoy_counter(name, &counters[name]) == CONVOY_OK, "cannot read the counters");
  }
  return counters;
}

}  // namespace convoy::tools
