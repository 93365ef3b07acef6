#include "core/base/errors.h"

#include <openssl/crypto.h>
#include <openssl/err.h>

#include <atomic>

namespace convoy {
namespace {

constexpr unsigned long code(Error error) { return ERR_PACK(0, 0, static_cast<int>(error)); }

// Registered with libcrypto directly rather than as a provider's strings, so that they also serve the C API and a load
// that fails. It takes no lock, which a fork could leave held.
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
  static std::atomic<int> library{0};
  int known = library;
  if (known != 0) return known;
  const int next = ERR_get_next_error_library();
  if (next == 0 || !library.compare_exchange_strong(known, next)) return known;
  name[0].error = ERR_PACK(next, 0, 0);
  ERR_load_strings(next, name);
  ERR_load_strings(next, strings);
  return next;
}

}  // namespace

int raise(Error error, std::string_view detail, const char* file, int line) noexcept {
  if (!OPENSSL_init_crypto(0, nullptr)) return 0;  // It has been cleaned up, and so has its table of errors.
  const int library = error_library();
  ERR_new();
  ERR_set_debug(file, line, nullptr);
  ERR_set_error(library, static_cast<int>(error), detail.empty() ? nullptr : "%.*s", static_cast<int>(detail.size()),
                detail.data());
  return 0;
}

}  // namespace convoy
