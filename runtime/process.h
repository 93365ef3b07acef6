// The one engine of the process, which every library context and the C API share.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "batch/engine.h"
#include "runtime/settings.h"

namespace convoy::runtime {

// The first call wins.
void configure(Settings settings);

// Without an earlier `configure` this calls `configure_without_provider`, and may throw BadSetting. The child of a fork
// gets an engine of its own, with counters that start at 0. Engines are never destroyed.
batch::Engine& engine();

// In the order of `engine().counters()`. Needs no engine.
const std::vector<std::string>& counter_names();

// These make no engine if this process has none.
void stop_engine();
bool has_started_a_driver();

void forget_key(std::uint64_t serial) noexcept;

// A batch in flight may hold a key for longer than its owner does, so it is the last holder who tells the devices.
template <class Key>
std::shared_ptr<const Key> wiped_after_last_use(std::shared_ptr<const Key> key) {
  if (!key) return nullptr;
  const Key* address = key.get();
  return {address, [key = std::move(key)](const Key* /*address*/) mutable {
            const std::uint64_t serial = key->serial();
            key.reset();
            forget_key(serial);
          }};
}

}  // namespace convoy::runtime
