// Elliptic-curve keys.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/derived.h"
#include "provider/keymgmt/custom_methods.h"
#include "provider/keymgmt/key.h"
#include "provider/keymgmt/stale_copies.h"
#include "provider/stand_ins.h"

namespace convoy::provider {

class EcKey final : public Key {
 public:
  using Key::Key;

  static bool gets_custom_method() { return new_ec_keys_get_a_custom_method(); }

  // False too for a key with a custom method, which only the default provider may use.
  bool is_p256() const;

  // The public key in SEC 1's encoding, or empty if there is none. For P-256 keys only.
  Bytes public_point() const;

  // For P-256 keys only. Writes it big-endian, in constant time, and the caller wipes it. It need not lie in [1, n).
  // False if there is none.
  bool read_private_scalar(std::span<std::uint8_t, 32> scalar) const;

  // For an importer that has just set this point on P-256. Asking the key would cost a field inversion, and every
  // verification needs the point, to look for its table.
  void set_p256_point(Bytes point) {
    is_p256_.get([] { return true; });
    public_point_.get([&] { return std::vector(point.begin(), point.end()); });
  }

  ExportHistory& exports() { return exports_; }

 private:
  void forget_derived() override {
    is_p256_.reset();
    public_point_.reset();
    private_scalar_.reset();
  }

  // Apart, because signing needs only the first, which is much cheaper.
  Derived<bool> is_p256_;
  Derived<std::vector<std::uint8_t>> public_point_;
  Derived<SecretVector<std::uint8_t>> private_scalar_;  // Empty where the host keeps such things in a secure heap.
  ExportHistory exports_;
};

// Whether Convoy must leave every EC key to the default provider, because it could not tell those that have a method of
// their own. OpenSSL would give such a key to the default provider only if that were the one to make all EC keys.
bool ec_keys_may_hide_methods(const HostProvider& default_provider);

// For an operation with a key's private half. Throws if such a method may have come since then. Takes null.
void refuse_hidden_method(const void* keydata);

void add_ec_key_management(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
