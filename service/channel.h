// The client's end of a channel: it sends one message of requests, and waits for the answer until a deadline.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "batch/call.h"
#include "service/connection.h"
#include "service/messages.h"

namespace convoy::service {

class Channel {
 public:
  explicit Channel(std::unique_ptr<PrivateSocket> socket) : socket_(std::move(socket)) {}

  // The call must have an outcome for each request.
  enum class Sent { kYes, kTooLarge, kLost };
  Sent send(const batch::Workload& workload, batch::Call& call, batch::Seconds deadline);

  // Returns false if there is no answer yet, and still time for one. Otherwise the call has it, or there is trouble.
  bool try_receive(batch::Call& call, std::optional<Trouble>& trouble) noexcept;

  // Until `try_receive` is due.
  void wait() const noexcept;
  std::optional<batch::Exchange::Descriptors> descriptors() noexcept;

 private:
  void set_timer() noexcept;
  void wipe_message() noexcept;

  const std::unique_ptr<PrivateSocket> socket_;
  Message message_;
  bool is_secret_ = false;
  batch::Seconds deadline_ = 0;
  batch::Seconds timer_ends_ = 0;
};

}  // namespace convoy::service
