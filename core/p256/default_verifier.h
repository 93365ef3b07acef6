// The default provider's verdict on a P-256 request.
#pragma once

#include "core/p256/workload.h"

namespace convoy::p256 {

// Thread-safe, and leaves OpenSSL's error queue as it was. Throws if OpenSSL fails, as when it is short of memory.
P256Verdict verify_by_default(const P256Request& request);

}  // namespace convoy::p256
