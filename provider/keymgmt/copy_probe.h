// Learns how the host's libcrypto copies a key from one provider to another, by making it do so between two toy
// providers in a library context of their own. stale_copies.h says why.
#pragma once

#include <openssl/core.h>

#include <cstddef>
#include <optional>

#include "provider/keymgmt/call_site.h"

namespace convoy::provider {

// How a key manager's `free` is called when a fresh copy is discarded for the cached one, and on no ordinary occasion.
struct Discarding {
  bool is_for(const void* cached, const CallSite& call) const {
    return call.address == address && call.words[place_of_cached] == cached;
  }

  const void* address;
  std::size_t place_of_cached;  // OpenSSL keeps it there, to return it afterwards.
};

// Each is empty if it could not be learnt.
struct CopyingHabits {
  // What a key is exported to when another provider is to import it.
  OSSL_CALLBACK* importer = nullptr;
  std::optional<Discarding> discarding;
};

// The first call takes about a millisecond. Throws if memory is short.
const CopyingHabits& copying_habits();

}  // namespace convoy::provider
