// What one process, which is a session, and all the programs that one user has started may have of the service.
// core/service/protocol.h has the limits on a message.
#pragma once

#include <cstddef>

#include "core/engine/system.h"
#include "core/service/protocol.h"

namespace convoy::server {

// Of requests that have been read and not yet answered. Their time is the device's, as a part of the deadline.
struct BacklogLimit {
  double time;
  std::size_t bytes;
};
inline constexpr BacklogLimit kSessionBacklog = {0.05, 16 << 20};
inline constexpr BacklogLimit kUserBacklog = {0.125, 64 << 20};

// A message that finds a backlog full waits in its socket for this part of the deadline, and is then handed back.
inline constexpr double kLongestDeferral = 0.125;

inline constexpr std::size_t kSessionKeys = 256;
inline constexpr std::size_t kUserKeys = 16'384;

// A client may replace its channels before the service has seen the old ones close.
inline constexpr std::size_t kSessionChannels = 2 * service::kMostChannels;
inline constexpr std::size_t kUserSockets = 16'384;

// Keys are made on the one thread that reads every client's messages. Each user has a token bucket of that time.
inline constexpr double kKeyMakingRate = 0.5;
inline constexpr engine::Seconds kKeyMakingBurst = 0.1;

}  // namespace convoy::server
