// What the functions of the C API share.
#pragma once

#include <openssl/crypto.h>

#include <algorithm>
#include <cstddef>
#include <stdexcept>

#include "convoy/status.h"
#include "core/base/cancellation.h"
#include "core/base/errors.h"
#include "core/base/refusal.h"
#include "provider/runtime/exit.h"
#include "provider/runtime/settings.h"

namespace convoy::api {

// It may load the provider, whose settings should win over the bare environment.
inline void load_configuration() {
  const CancellationDeferred deferred;
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
}

// Runs the body of a C function, which returns a status. An exception becomes a status, and an error on the queue.
// Like `guarded`, it is not noexcept: a thread may be cancelled within the provider of a caller's key.
template <class Body>
convoy_status api_call(const Body& body) {
  load_configuration();
  try {
    const convoy_status status = body();
    runtime::prepare_thread_for_exit();  // An array may last long enough to start a driver.
    return status;
  } catch (const Refusal& refusal) {
    raise(refusal.status == CONVOY_BAD_KEY ? Error::kBadKey : Error::kWrongUse, refusal.what());
    return refusal.status;
  } catch (const runtime::BadSetting& problem) {
    raise(Error::kBadSetting, problem.what());
    return CONVOY_BAD_SETTING;
  } catch (const std::exception& problem) {
    raise(Error::kInternal, problem.what());
    return CONVOY_INTERNAL_ERROR;
  }
}

// The same for an array function. Checks the arrays, and starts every result as CONVOY_NOT_DONE.
template <class Body>
convoy_status array_call(const void* items, std::size_t count, convoy_status* results, const Body& body) {
  if (count > 0 && !results) return CONVOY_BAD_ARGUMENT;
  std::fill_n(results, count, CONVOY_NOT_DONE);
  return count > 0 && !items ? CONVOY_BAD_ARGUMENT : api_call(body);
}

// For a function that needs OpenSSL, which a late destructor may call after OpenSSL's clean-up.
inline void require_openssl() {
  if (!OPENSSL_init_crypto(0, nullptr)) throw std::runtime_error("OpenSSL has been cleaned up");
}

}  // namespace convoy::api
