// A key of ours: the default provider's key, and whatever is derived from it for offloading.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <tuple>

#include "core/base/derived.h"
#include "provider/dispatch.h"

namespace convoy::provider {

class Instance;
struct SignatureStart;

class Key : public Wrapper<CONVOY_SLOT(KEYMGMT_FREE, keymgmt_free)> {
 public:
  Key(const Functions& functions, void* inner, bool has_custom_method)
      : Wrapper(functions, inner), has_custom_method_(has_custom_method) {}
  virtual ~Key() = default;

  // See custom_methods.h.
  bool has_custom_method() const { return has_custom_method_; }

  // Called after the default provider's key may have changed. OpenSSL allows no other use of a key meanwhile.
  void changed() {
    for (auto& start : starts_) start.reset();
    forget_derived();
  }

  // Null if it was not to be kept.
  const Derived<std::shared_ptr<const SignatureStart>>& start(bool is_for_signing) const {
    return starts_[is_for_signing];
  }

  bool has(int selection) const { return forward<CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has)>(selection) == 1; }

  bool get(OSSL_PARAM* wanted) const {
    return forward<CONVOY_SLOT(KEYMGMT_GET_PARAMS, keymgmt_get_params)>(wanted) == 1;
  }

 private:
  virtual void forget_derived() = 0;

  const bool has_custom_method_;
  std::array<Derived<std::shared_ptr<const SignatureStart>>, 2> starts_;
};

// Takes ownership of a key that the default provider has just made, even if it throws. A duplicate has an `original`.
template <class KeyType>
std::shared_ptr<KeyType> make_key(const Functions& functions, void* inner, const Key* original = nullptr) {
  using Free = CONVOY_SLOT(KEYMGMT_FREE, keymgmt_free);
  std::unique_ptr<void, Free::Function*> owned(inner, functions.get<Free>());
  const bool has_custom_method = KeyType::gets_custom_method() || (original && original->has_custom_method());
  auto key = std::make_shared<KeyType>(functions, inner, has_custom_method);
  std::ignore = owned.release();
  return key;
}

// What OpenSSL holds as `keydata`. A context takes a share of the key, since OpenSSL may free the handle first.
struct KeyHandle {
  std::shared_ptr<Key> key;
  Instance* blank_in = nullptr;  // Who made the key, for as long as nothing has been put into it.
  // Not 0 if OpenSSL made it from an EC key that another provider holds. A later copy has a higher number.
  std::uint64_t copy_number = 0;
  bool may_hide_method = false;  // If it is such a copy: the original may be an EC_KEY with a method of its own.

  // These take null, which to OpenSSL often means "the same key as before".
  static void* inner_of(const void* keydata) {
    return keydata ? static_cast<const KeyHandle*>(keydata)->key->inner() : nullptr;
  }
  static void share(const void* keydata, std::shared_ptr<Key>& holder) {
    if (keydata) holder = static_cast<const KeyHandle*>(keydata)->key;
  }
};

}  // namespace convoy::provider
