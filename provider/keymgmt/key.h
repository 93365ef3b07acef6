// A key of ours: the default provider's key, and whatever is derived from it for offloading.
#pragma once

#include <memory>

#include "provider/dispatch.h"

namespace convoy::provider {

class Instance;

class Key : public Wrapper<CONVOY_SLOT(KEYMGMT_FREE, keymgmt_free)> {
 public:
  using Wrapper::Wrapper;
  virtual ~Key() = default;

  // Called after the default provider's key may have changed. OpenSSL allows no other use of a key meanwhile.
  virtual void changed() = 0;

  bool get(OSSL_PARAM* wanted) const {
    return forward<CONVOY_SLOT(KEYMGMT_GET_PARAMS, keymgmt_get_params)>(wanted) == 1;
  }
};

// What OpenSSL holds as `keydata`. A context takes a share of the key, since OpenSSL may free the handle first.
struct KeyHandle {
  std::shared_ptr<Key> key;
  Instance* blank_in = nullptr;  // Who made the key, for as long as nothing has been put into it.

  // These take null, which to OpenSSL often means "the same key as before".
  static void* inner_of(const void* keydata) {
    return keydata ? static_cast<const KeyHandle*>(keydata)->key->inner() : nullptr;
  }
  static void share(const void* keydata, std::shared_ptr<Key>& holder) {
    if (keydata) holder = static_cast<const KeyHandle*>(keydata)->key;
  }
};

}  // namespace convoy::provider
