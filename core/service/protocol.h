// The messages between `convoy serve` and its clients, and the limits that both keep to.
//
// They cross Unix sockets of the type SOCK_SEQPACKET, in the host's own byte order. A client has three kinds:
//
//   connection  Made when the provider loads, and inherited by forks. Carries a Hello with the socket of each session.
//   session     One for each process, and the owner of its keys. Carries a Welcome, then Notices and OfferMessages.
//   channel     One for each call in flight, and used again afterwards. Carries requests, and then their answers.
//
// A client makes the last two with socketpair, which needs neither a path nor a privilege.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/engine/system.h"

namespace convoy::service {

// Goes up with any change to a message, to a workload's requests or keys, or to engine::Reason.
inline constexpr std::uint32_t kVersion = 1;

inline constexpr std::size_t kMostMessageBytes = 128 << 10;
inline constexpr engine::Seconds kMostMessageWork = 0.05;  // By the workload's rough cost on one core.
inline constexpr std::size_t kMostChannels = 512;          // Of one session.

// Every version's Hello and Welcome start with this.
struct Greeting {
  std::array<char, 4> magic = {'C', 'n', 'v', 'y'};
  std::uint32_t version = kVersion;
};

using Hello = Greeting;

// A session that is not admitted is closed.
struct Welcome {
  Greeting greeting;
  std::uint32_t is_admitted = 0;
};

// The last message on each session of a service that has been told to stop. A client that does not know it takes it for
// a breach of the protocol, and so ends the session too.
using Farewell = Greeting;

struct Notice {
  enum class Kind : std::uint32_t {
    kChannel = 1,  // Comes with the channel's socket.
    kForgetKey,
    kReport,  // Is answered with an OfferMessage.
  };

  Kind kind{};
  std::uint32_t workload = 0;
  std::uint64_t key_serial = 0;

  // A engine::Demand, the time that it covers, and the cores that the whole process used meanwhile.
  std::uint64_t callers = 0;
  double calls_per_second = 0;
  double saved_cores = 0;
  engine::Seconds interval = 0;
  double used_cores = 0;
};

// 0 for success, or one more than a engine::Reason.
using Status = std::uint8_t;

// A engine::Offer.
struct OfferMessage {
  std::uint32_t workload;
  Status status;
  std::uint8_t shares_cores;
  std::uint16_t unused;
  std::uint64_t capacity;
  std::uint64_t callers;
  double fixed_cost, cost_per_request, load_limit, wait, core_time, calls_per_second, used_cores, utilisation;
  std::array<char, 96> device_name;
};

// A channel's message is a RequestsHead and then, for each request, an ItemHead, its key and the request itself. The
// key is left out if the workload has none, or if it is that of the request before. So a request can use no key but
// one that its sender holds.
//
// The answer has a Status for each request, then the results of those that succeeded, and then the time on
// CLOCK_MONOTONIC at which it was sent, as a double.
struct RequestsHead {
  std::uint16_t workload;
  std::uint16_t is_array_piece;
  std::uint32_t count;
};

struct ItemHead {
  std::uint32_t request_size;
  std::uint32_t result_size;
  std::uint64_t key_serial;  // The client's name for the key, under which the service keeps what it makes of it.
};

}  // namespace convoy::service
