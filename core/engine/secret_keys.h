// Tells the process's engine when a secret key has gone, so that its devices wipe their copies.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace convoy::engine {

// Set by whoever owns the process's engine. Until then no device holds a key.
inline constinit std::atomic<void (*)(std::uint64_t serial) noexcept> on_secret_key_gone{nullptr};

// A batch in flight may hold a key for longer than its owner does, so it is the last holder who tells the devices.
template <class Key>
std::shared_ptr<const Key> wiped_after_last_use(std::shared_ptr<const Key> key) {
  if (!key) return nullptr;
  const Key* address = key.get();
  return {address, [key = std::move(key)](const Key* /*address*/) mutable {
            const std::uint64_t serial = key->serial();
            key.reset();
            if (const auto forget = on_secret_key_gone.load()) forget(serial);
          }};
}

}  // namespace convoy::engine
