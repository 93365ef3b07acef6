// The requests of a session or of a user that have been read and not yet answered. Thread-safe.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/service/server/limits.h"

namespace convoy::server {

class Backlog {
 public:
  struct Amount {
    static Amount of(engine::Seconds time, std::size_t size) {
      return {static_cast<std::int64_t>(1e9 * time), static_cast<std::int64_t>(size)};
    }

    std::int64_t nanoseconds;
    std::int64_t bytes;
  };

  Backlog(BacklogLimit limit, engine::Seconds deadline) : limit_(Amount::of(limit.time * deadline, limit.bytes)) {}

  bool is_empty() const { return bytes_ == 0; }
  bool is_full(int times = 1) const {
    return nanoseconds_ >= times * limit_.nanoseconds || bytes_ >= times * limit_.bytes;
  }

  void add(Amount amount) {
    nanoseconds_ += amount.nanoseconds;
    bytes_ += amount.bytes;
  }
  void remove(Amount amount) { add({-amount.nanoseconds, -amount.bytes}); }

 private:
  const Amount limit_;
  std::atomic<std::int64_t> nanoseconds_{0};
  std::atomic<std::int64_t> bytes_{0};
};

}  // namespace convoy::server
