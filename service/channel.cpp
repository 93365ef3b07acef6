#include "service/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <utility>

namespace convoy::service {
namespace {

timespec timespec_of(batch::Seconds time) {
  return {static_cast<time_t>(time), static_cast<long>((time - std::floor(time)) * 1e9)};
}

}  // namespace

// The socket's own timeout costs less than a poll, but it may run over by an eighth, and by a tick of the clock. So it
// covers only the first half of a wait, and no short one.
Channel::Channel(std::unique_ptr<PrivateSocket> socket, batch::Seconds patience)
    : socket_(std::move(socket)), patience_(patience) {
  const timespec half = timespec_of(patience / 2);
  const timeval timeout{half.tv_sec, half.tv_nsec / 1000};
  has_timeout_ =
      patience >= 0.1 && setsockopt(socket_->descriptor(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0;
}

void Channel::wipe_message() noexcept {
  if (is_secret_) wipe(message_);
  message_.clear();
}

Channel::Sent Channel::send(const batch::Workload& workload, batch::Call& call) {
  is_secret_ = workload.traits().secret;
  deadline_ = batch::now() + patience_;
  message_.reserve(most_answer_bytes(call.requests));
  Sent sent = Sent::kTooLarge;
  if (write_requests(workload, call.requests, call.is_array_piece, message_)) {
    const int error = socket_->identity().is_intact() ? send_message(socket_->descriptor(), message_) : EPIPE;
    sent = error == 0 ? Sent::kYes : error == EMSGSIZE || error == ENOBUFS ? Sent::kTooLarge : Sent::kLost;
  }
  wipe_message();
  return sent;
}

bool Channel::receive(batch::Call& call, bool may_block, std::optional<Trouble>& trouble) noexcept {
  const batch::Seconds now = batch::now();  // First, since the thread may be held up after it has looked.
  message_.resize(most_answer_bytes(call.requests));
  const Received received = may_block ? wait_for_answer(now) : receive_message(socket_->descriptor(), message_);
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

Received Channel::wait_for_answer(batch::Seconds now) noexcept {
  const batch::Seconds left = std::max(deadline_ - now, 0.0);
  if (has_timeout_ && left > 0.8 * patience_) return wait_for_message(socket_->descriptor(), message_);
  pollfd readable{socket_->descriptor(), POLLIN};
  const timespec timeout = timespec_of(left);
  ppoll(&readable, 1, &timeout, nullptr);
  return receive_message(socket_->descriptor(), message_);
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
