// The default provider's verdict on a P-256 request.
#pragma once

#include "core/p256/workload.h"

namespace convoy::api {

// Thread-safe, and leaves OpenSSL's error queue as it was. Throws if OpenSSL fails, as when it is short of memory.
workloads::P256Verdict verify_by_default(const workloads::P256Request& request);

}  // namespace convoy::api
