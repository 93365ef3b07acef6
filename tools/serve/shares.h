// What one process, and all the processes of one user, may have of the service.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "batch/system.h"

namespace convoy::tools::serve {

// Requests that have been read and not yet answered. While it is full, further ones wait in their sockets, so that a
// client who floods the service holds up only itself.
class Backlog {
 public:
  struct Amount {
    std::int64_t microseconds;  // By the workloads' rough costs on one core.
    std::int64_t bytes;
  };

  explicit Backlog(Amount limit) : limit_(limit) {}

  bool is_full() const { return microseconds_ >= limit_.microseconds || bytes_ >= limit_.bytes; }

  void add(Amount amount) {
    microseconds_ += amount.microseconds;
    bytes_ += amount.bytes;
  }
  void remove(Amount amount) { add({-amount.microseconds, -amount.bytes}); }

 private:
  const Amount limit_;
  std::atomic<std::int64_t> microseconds_{0};
  std::atomic<std::int64_t> bytes_{0};
};

inline constexpr Backlog::Amount kSessionBacklog = {500'000, 16 << 20};
inline constexpr Backlog::Amount kUserBacklog = {2'000'000, 64 << 20};
inline constexpr std::size_t kSessionKeys = 256;
inline constexpr std::size_t kUserKeys = 16'384;
inline constexpr std::size_t kUserSockets = 16'384;

// Keys are made on the one thread that reads every client's requests. A user gets half of its time for that, and may
// run this far ahead.
inline constexpr double kKeyMakingShare = 0.5;
inline constexpr batch::Seconds kKeyMakingBurst = 0.2;

struct UserShare {
  bool is_used_up(batch::Seconds now) const { return backlog.is_full() || keys_paid_at > now + kKeyMakingBurst; }

  Backlog backlog{kUserBacklog};
  std::atomic<std::size_t> sockets{0};
  std::size_t keys = 0;
  batch::Seconds keys_paid_at = 0;
};

}  // namespace convoy::tools::serve
