// Keeps the converted form of the batch API's keys from one call to the next.
//
// An entry is found by its EVP_PKEY's address, and used only if the key still has the very numbers that it was made
// from. So a key that has changed, or a new one at an old address, never gets another's form. OpenSSL reports each
// EVP_PKEY that is freed, and its entries are wiped then. The key itself is never written to, since other threads may
// be reading it.
#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <memory>

#include "core/rsa/workload.h"

namespace convoy::rsa {

using SharedRsaKey = std::shared_ptr<const RsaKey>;

// Beyond this many, counting a key's public and private forms apart, new entries displace old ones.
inline constexpr std::size_t kMostCachedKeys = 4096;

// Whether a key that this thread frees is reported. OpenSSL looks for callbacks in the thread's default library
// context, and only the global one has Convoy's. A key that is cached, and then freed under another default, stays here
// until it is displaced or its address is used again.
bool thread_reports_frees();

// The next two are thread-safe, and need the caller to hold a reference to the key. The table has no lock, but dropping
// a private entry tells the devices, which takes the engine's lock. `kind` is kPublic or kPrivate, and `numbers` is all
// that the conversion reads.

// Null if there is none.
SharedRsaKey find_converted(const EVP_PKEY* key, RsaKind kind, Bytes numbers);

// May do nothing.
void keep_converted(const EVP_PKEY* key, RsaKind kind, Bytes numbers, SharedRsaKey converted);

}  // namespace convoy::rsa
