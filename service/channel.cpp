#include "service/channel.h"

#include <poll.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "service/sockets.h"

namespace convoy::service {
namespace {

timespec timespec_of(batch::Seconds time) {
  return {static_cast<time_t>(time), static_cast<long>((time - std::floor(time)) * 1e9)};
}

}  // namespace

void Channel::wipe_message() noexcept {
  if (is_secret_) wipe(message_);
  message_.clear();
}

Channel::Sent Channel::send(const batch::Workload& workload, batch::Call& call, batch::Seconds deadline) {
  is_secret_ = workload.traits().secret;
  deadline_ = deadline;
  message_.reserve(most_answer_bytes(call.requests));
  Sent sent = Sent::kTooLarge;
  if (write_requests(workload, call.requests, call.is_array_piece, message_)) {
    const int error = socket_->identity().is_intact() ? send_message(socket_->descriptor(), message_) : EPIPE;
    sent = error == 0 ? Sent::kYes : error == EMSGSIZE || error == ENOBUFS ? Sent::kTooLarge : Sent::kLost;
  }
  wipe_message();
  return sent;
}

bool Channel::try_receive(batch::Call& call, std::optional<Trouble>& trouble) noexcept {
  const batch::Seconds now = batch::now();  // First, since the thread may be held up after it has looked.
  message_.resize(most_answer_bytes(call.requests));
  const Received received = receive_message(socket_->descriptor(), message_);
  const bool is_answered = received.kind == Received::Kind::kMessage && received.size <= message_.size() &&
                           read_answer(Bytes(message_).first(received.size), call.requests, call.outcomes);
  wipe_message();
  if (received.kind != Received::Kind::kNothingYet) {
    if (!is_answered) trouble = {Trouble::Kind::kLost};
  } else if (now >= deadline_) {
    trouble = {Trouble::Kind::kSilent};
  } else {
    if (timer_ends_ > 0 && now >= timer_ends_) set_timer();
    return false;
  }
  return true;
}

void Channel::wait() const noexcept {
  pollfd readable{socket_->descriptor(), POLLIN};
  const timespec left = timespec_of(std::max(deadline_ - batch::now(), 0.0));
  ppoll(&readable, 1, &left, nullptr);
}

// The timer of an earlier call is left running if it ends well after this one should. That saves a system call.
std::optional<batch::Exchange::Descriptors> Channel::descriptors() noexcept {
  if (socket_->timer() < 0) return std::nullopt;
  if (2 * timer_ends_ < batch::now() + deadline_) set_timer();
  return {{socket_->descriptor(), socket_->timer()}};
}

void Channel::set_timer() noexcept {
  timer_ends_ = deadline_;
  const itimerspec once{.it_value = timespec_of(deadline_ + 1e-6)};
  timerfd_settime(socket_->timer(), TFD_TIMER_ABSTIME, &once, nullptr);
}

}  // namespace convoy::service
