// Elliptic-curve keys.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/derived.h"
#include "provider/keymgmt/key.h"
#include "provider/keymgmt/stale_copies.h"
#include "provider/stand_ins.h"

namespace convoy::provider {

class EcKey final : public Key {
 public:
  using Key::Key;

  bool is_p256() const;

  // The public key in SEC 1's encoding, or empty if there is none. For P-256 keys only.
  Bytes public_point() const;

  // For an importer that has just set this point on P-256. Asking the key would cost a field inversion, and every
  // verification needs the point, to look for its table.
  void set_p256_point(Bytes point) {
    is_p256_.get([] { return true; });
    public_point_.get([&] { return std::vector(point.begin(), point.end()); });
  }

  ExportHistory& exports() { return exports_; }

  void changed() override {
    exports_.note_change();
    is_p256_.reset();
    public_point_.reset();
  }

 private:
  // Apart, because signing needs only the first, which is much cheaper.
  Derived<bool> is_p256_;
  Derived<std::vector<std::uint8_t>> public_point_;
  ExportHistory exports_;
};

void add_ec_key_management(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
