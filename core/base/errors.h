// Putting errors on OpenSSL's queue, and keeping exceptions from crossing into C.
#pragma once

#include <openssl/err.h>

#include <exception>
#include <string_view>

namespace convoy {

enum class Error {
  kBadSetting = 1,
  kInternal,
  kWrongUse,
  kBadLength,
  kBadSignature,
  kAuthenticationFailed,
  kBadKey,
};

// `detail` should say what to do about it. Returns 0, which is how OpenSSL's functions fail.
int raise(Error error, std::string_view detail = {}, const char* file = __builtin_FILE(),
          int line = __builtin_LINE()) noexcept;

// Takes off the queue whatever is raised during its life, which must not span a pause of the job.
struct ErrorsDropped {
  ErrorsDropped() { ERR_set_mark(); }
  ~ErrorsDropped() { ERR_pop_to_mark(); }
};

// Runs the body of an entry point. An exception becomes an error on the queue, and 0 or null. It is not noexcept,
// because a thread that is cancelled within OpenSSL, or that exits in a callback, must be able to unwind through it.
template <class Body>
auto guarded(const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    raise(Error::kInternal, error.what());
    return {};
  }
}

}  // namespace convoy
