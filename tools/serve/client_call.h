// One message of a client's requests, from its reading to its answer.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "batch/served_call.h"
#include "service/messages.h"
#include "service/sockets.h"
#include "tools/serve/endpoint.h"

namespace convoy::tools::serve {

class ClientCall final : public batch::ServedCall {
 public:
  explicit ClientCall(std::shared_ptr<Endpoint> channel) : channel_(std::move(channel)) { ++in_flight_; }
  ClientCall(const ClientCall&) = delete;
  ~ClientCall() override {
    leave_backlogs();
    --in_flight_;
  }

  static std::size_t in_flight() { return in_flight_; }

  // Allocates all that the answer needs, and joins the client's backlogs.
  void begin(const service::ReadRequests& read, std::size_t message_size) {
    is_array_piece = read.is_array_piece;
    outcomes.assign(requests.size(), batch::Reason::kUnsupported);
    answer_.reserve(service::most_answer_bytes(requests));
    const double work = 1e6 * read.workload->traits().cpu_seconds * static_cast<double>(requests.size());
    amount_ = {static_cast<std::int64_t>(work), static_cast<std::int64_t>(message_size + answer_.capacity())};
    channel_->parent->backlog.add(amount_);
    channel_->user->backlog.add(amount_);
    channel_->is_unanswered = true;
  }

  // In place of giving it to the engine.
  void refuse() { answer(); }

 private:
  // A client that has left no room for its answer is cut off.
  void answer() noexcept override {
    service::write_answer(requests, outcomes, answer_);
    leave_backlogs();
    channel_->is_unanswered = false;
    if (service::send_message(channel_->socket.get(), answer_) != 0) shutdown(channel_->socket.get(), SHUT_RDWR);
  }

  void leave_backlogs() {
    channel_->parent->backlog.remove(amount_);
    channel_->user->backlog.remove(std::exchange(amount_, {}));
  }

  static inline std::atomic<std::size_t> in_flight_{0};
  const std::shared_ptr<Endpoint> channel_;
  service::Message answer_;
  Backlog::Amount amount_{};
};

}  // namespace convoy::tools::serve
