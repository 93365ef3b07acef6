// The client's end of a channel: it sends one message of requests, and waits for the answer until a deadline.
#pragma once

#include <memory>
#include <optional>

#include "core/engine/call.h"
#include "core/service/connection.h"
#include "core/service/messages.h"
#include "core/service/sockets.h"

namespace convoy::service {

class Channel {
 public:
  // Each answer is due within `patience` of its call.
  Channel(std::unique_ptr<PrivateSocket> socket, engine::Seconds patience);

  // The call must have an outcome for each request.
  enum class Sent { kYes, kTooLarge, kLost };
  Sent send(const engine::Workload& workload, engine::Call& call);

  // Returns false if there is no answer yet, and still time for one. Otherwise the call has it, or there is a failure.
  bool receive(engine::Call& call, bool may_block, std::optional<Failure>& failure) noexcept;

  bool has_timer();                                      // Makes one if it has none, or if the program has closed it.
  engine::Exchange::Descriptors descriptors() noexcept;  // Needs the timer.

 private:
  Received wait_for_answer(engine::Seconds now) noexcept;
  void set_timer() noexcept;
  void wipe_message() noexcept;

  const std::unique_ptr<PrivateSocket> socket_;
  const engine::Seconds patience_;
  bool has_timeout_ = false;
  Message message_;
  bool is_secret_ = false;
  engine::Seconds deadline_ = 0;
  engine::Seconds timer_ends_ = 0;
};

}  // namespace convoy::service
