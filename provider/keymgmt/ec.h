// Elliptic-curve keys.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/derived.h"
#include "provider/algorithms.h"
#include "provider/keymgmt/key.h"

namespace convoy::provider {

class EcKey final : public Key {
 public:
  using Key::Key;

  static std::shared_ptr<Key> import_quickly(Instance& instance, const Functions& functions, int selection,
                                             const OSSL_PARAM* parameters) {
    return instance.p256_importer().import(functions, instance.default_context(), selection, parameters);
  }

  bool is_p256() const;

  // The public key in SEC 1's encoding, or empty if there is none. For P-256 keys only.
  Bytes public_point() const;

  // For an importer that has just set this point on P-256. Asking the key would cost a field inversion, and every
  // verification needs the point, to look for its table.
  void set_p256_point(Bytes point) {
    is_p256_.get([] { return true; });
    public_point_.get([&] { return std::vector(point.begin(), point.end()); });
  }

  void changed() override {
    is_p256_.reset();
    public_point_.reset();
  }

 private:
  // Apart, because signing needs only the first, which is much cheaper.
  Derived<bool> is_p256_;
  Derived<std::vector<std::uint8_t>> public_point_;
};

void add_ec_key_management(AlgorithmList& list);

}  // namespace convoy::provider
