// Random bytes for blinding, drawn from OpenSSL 4 KB at a time, since a draw costs nearly the same whatever its size.
#pragma once

#include <openssl/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/bytes.h"

namespace convoy::api {

// Thread-safe, and never waits. No byte is given out twice, in this process or in a fork of it, and each is wiped here
// as it leaves.
class BlindingPool {
 public:
  BlindingPool() = default;
  BlindingPool(const BlindingPool&) = delete;
  ~BlindingPool() { wipe(bytes_); }

  // Fills `out` from the library's private generator. Returns false if that fails.
  bool draw(MutableBytes out, OSSL_LIB_CTX* library) const;

 private:
  bool draw_pooled(MutableBytes out, OSSL_LIB_CTX* library) const;

  mutable std::atomic_flag is_busy_;  // Guards the rest. A fork may leave it set, and the child then draws directly.
  mutable OSSL_LIB_CTX* library_ = nullptr;
  mutable std::uint64_t process_ = 0;
  mutable std::size_t left_ = 0;
  mutable std::array<std::uint8_t, 4096> bytes_;
};

}  // namespace convoy::api
