// Random bytes for blinding and salts, drawn from OpenSSL ahead of need, since a draw costs nearly the same whatever
// its size. The first draw is exact, and each later one twice the last, up to 4 KB.
#pragma once

#include <openssl/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/base/bytes.h"

namespace convoy::rsa {

// Thread-safe, and never waits. No byte is given out twice, in this process or in a fork of it, and each is wiped here
// as it leaves.
class RandomPool {
 public:
  using Generator = int(OSSL_LIB_CTX* library, unsigned char* out, std::size_t size, unsigned strength);

  // Takes RAND_bytes_ex or RAND_priv_bytes_ex.
  explicit RandomPool(Generator& generate) : generate_(generate) {}
  RandomPool(const RandomPool&) = delete;
  ~RandomPool() { wipe({bytes_.data(), left_}); }

  // Fills `out` from the library's generator. Returns false if that fails.
  bool draw(MutableBytes out, OSSL_LIB_CTX* library) const;

 private:
  bool draw_pooled(MutableBytes out, OSSL_LIB_CTX* library) const;

  Generator& generate_;
  mutable std::atomic_flag is_busy_;  // Guards the rest. A fork may leave it set, and the child then draws directly.
  mutable OSSL_LIB_CTX* library_ = nullptr;
  mutable unsigned process_ = 0;
  mutable std::size_t last_draw_ = 0;
  mutable std::size_t left_ = 0;
  mutable std::array<std::uint8_t, 4096> bytes_;
};

}  // namespace convoy::rsa
