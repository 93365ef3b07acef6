#include "base/errors.h"

#include <openssl/err.h>

namespace convoy {
namespace {

constexpr unsigned long code(Error error) { return ERR_PACK(0, 0, static_cast<int>(error)); }

// Registered with libcrypto directly rather than as a provider's strings, so that they also serve the C API and a load
// that fails.
int error_library() {
  static ERR_STRING_DATA strings[] = {
      {code(Error::kBadSetting), "bad setting"},
      {code(Error::kInternal), "internal error"},
      {code(Error::kWrongUse), "wrong use"},
      {code(Error::kBadLength), "bad length"},
      {code(Error::kBadSignature), "bad signature"},
      {code(Error::kAuthenticationFailed), "authentication failed"},
      {code(Error::kBadKey), "bad key"},
      {0, nullptr},
  };
  static ERR_STRING_DATA name[] = {{0, "convoy"}, {0, nullptr}};
  static const int library = [] {
    const int next = ERR_get_next_error_library();
    name[0].error = ERR_PACK(next, 0, 0);
    ERR_load_strings(next, name);
    ERR_load_strings(next, strings);
    return next;
  }();
  return library;
}

}  // namespace

int raise(Error error, std::string_view detail, const char* file, int line) noexcept {
  const int library = error_library();
  ERR_new();
  ERR_set_debug(file, line, nullptr);
  ERR_set_error(library, static_cast<int>(error), detail.empty() ? nullptr : "%.*s", static_cast<int>(detail.size()),
                detail.data());
  return 0;
}

}  // namespace convoy
