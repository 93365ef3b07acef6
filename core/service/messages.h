// Writes and reads the protocol's messages. The readers take any bytes at all, and know nothing of sockets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/base/bytes.h"
#include "core/engine/offer.h"
#include "core/engine/outcome.h"
#include "core/engine/request_buffer.h"
#include "core/engine/workload.h"
#include "core/service/protocol.h"

namespace convoy::service {

using Message = SecretVector<std::uint8_t>;

template <class Plain>
Bytes bytes_of_message(const Plain& message) {
  return bytes_of(std::span(&message, 1));
}

// Nothing unless the size is exactly right.
template <class Plain>
std::optional<Plain> read_plain(Bytes message) {
  if (message.size() != sizeof(Plain)) return std::nullopt;
  Plain plain;
  std::memcpy(static_cast<void*>(&plain), message.data(), sizeof plain);
  return plain;
}

// That at the start of a Hello or a Welcome of any version.
std::optional<Greeting> read_greeting(Bytes message);

// Also nothing for a report whose figures are out of range.
std::optional<Notice> read_notice(Bytes message);

OfferMessage write_offer(const engine::Workload& workload, const engine::Offer& offer);
std::optional<engine::Offer> read_offer(const OfferMessage& message);

// The most in one message, whatever their sizes and keys.
std::size_t most_requests(const engine::Workload& workload);

// Returns false if they are too many or too large for one message.
bool write_requests(const engine::Workload& workload, engine::RequestBuffer& requests, bool is_array_piece,
                    Message& out);

// Gives the key with a serial, or null if the bytes are no key.
using KeyFinder = std::function<std::shared_ptr<const engine::Key>(const engine::Workload&, std::uint64_t, Bytes)>;

// Reads no further than the RequestsHead.
struct ReadHead {
  const engine::Workload* workload;
  std::size_t count;
  bool is_array_piece;
};
std::optional<ReadHead> read_head(Bytes message);

struct ReadRequests {
  const engine::Workload* workload;
  bool is_array_piece;
  bool are_admitted;  // If not, they must be given to no back end.
};

// Copies them into the empty buffer, and validates the copy. Nothing if the message breaks the protocol.
std::optional<ReadRequests> read_requests(Bytes message, const KeyFinder& find_key, engine::RequestBuffer& requests);

std::size_t most_answer_bytes(engine::RequestBuffer& requests);
void write_answer(engine::RequestBuffer& requests, std::span<const engine::Outcome> outcomes, Message& out);
Message write_refusal(std::size_t count, engine::Reason reason);

// Fills in the outcomes and the results. Returns when it was sent, by the service's clock. If the message breaks the
// protocol, this returns and changes nothing.
std::optional<engine::Seconds> read_answer(Bytes message, engine::RequestBuffer& requests,
                                           std::span<engine::Outcome> outcomes);

}  // namespace convoy::service
