// Decides whether a size is worth waiting for. A GPU's time is nearly all latency at small sizes and nearly all work at
// large ones, so no formula gives the one from the other. It has to be tried.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "core/engine/system.h"

namespace convoy::tools::bench {

// The time that a round of `size` would take, if that is over `patience`. `rate` was measured at the smaller size
// `last`. Twice the size takes at most twice the time, so each rate shows a size that is safe to give to `rate_at`.
inline std::optional<engine::Seconds> time_if_too_long(std::size_t size, std::size_t last, double rate,
                                                       engine::Seconds patience,
                                                       const std::function<double(std::size_t)>& rate_at) {
  while (static_cast<double>(size) > rate * patience) {
    const auto safe = static_cast<std::size_t>(rate * patience / 2);
    if (safe < 2 * last) return static_cast<double>(size) / rate;
    last = safe;
    rate = rate_at(safe);
  }
  return std::nullopt;
}

}  // namespace convoy::tools::bench
