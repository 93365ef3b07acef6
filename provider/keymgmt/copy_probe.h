// Learns how the host's libcrypto copies a key from one provider to another, by making it do so between two toy
// providers in a library context of their own. stale_copies.h says why.
#pragma once

#include <openssl/core.h>

namespace convoy::provider {

// Each is null if it could not be learnt.
struct CopyingHabits {
  // What a key is exported to when another provider is to import it.
  OSSL_CALLBACK* importer = nullptr;
  // Where a key manager's `free` returns to when a fresh copy is discarded for the cached one, and on no ordinary
  // occasion.
  const void* discarding_site = nullptr;
};

// The first call takes about a millisecond. Throws if memory is short.
const CopyingHabits& copying_habits();

}  // namespace convoy::provider
