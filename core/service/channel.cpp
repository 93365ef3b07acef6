#include "core/service/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/base/descriptor.h"

namespace convoy::service {
namespace {

timespec timespec_of(engine::Seconds time) {
  const auto whole = static_cast<time_t>(time);
  return {whole, static_cast<long>((time - static_cast<engine::Seconds>(whole)) * 1e9)};
}

}  // namespace

// The socket's own timeout costs less than a poll, but it may run over by an eighth, and by a tick of the clock. So it
// covers only the first half of a wait, and no short one.
Channel::Channel(std::unique_ptr<PrivateSocket> socket, engine::Seconds patience)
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

Channel::Sent Channel::send(const engine::Workload& workload, engine::Call& call) {
  is_secret_ = workload.traits().secret;
  deadline_ = engine::now() + patience_;
  message_.reserve(most_answer_bytes(call.requests));
  Sent sent = Sent::kTooLarge;
  if (write_requests(workload, call.requests, call.is_array_piece, message_)) {
    const int error = socket_->identity().is_intact() ? send_message(socket_->descriptor(), message_) : EPIPE;
    sent = error == 0 ? Sent::kYes : error == EMSGSIZE || error == ENOBUFS ? Sent::kTooLarge : Sent::kLost;
  }
  wipe_message();
  return sent;
}

bool Channel::receive(engine::Call& call, bool may_block, std::optional<Failure>& failure) noexcept {
  const engine::Seconds now = engine::now();  // First, since the thread may be held up after it has looked.
  message_.resize(most_answer_bytes(call.requests));
  // While a job was paused, the program may have closed the socket and used its number again.
  const Received received = may_block                         ? wait_for_answer(now)
                            : socket_->identity().is_intact() ? receive_message(socket_->descriptor(), message_)
                                                              : Received{Received::Kind::kClosed};
  const bool is_whole = received.kind == Received::Kind::kMessage && received.size <= message_.size();
  const auto answered_at =
      is_whole ? read_answer(Bytes(message_).first(received.size), call.requests, call.outcomes) : std::nullopt;
  wipe_message();
  if (received.kind != Received::Kind::kNothingYet) {
    if (!answered_at) failure = {Failure::Kind::kLost};
    const engine::Seconds sent_at = deadline_ - patience_;
    call.time_with_service = std::clamp(answered_at.value_or(0), sent_at, std::max(engine::now(), sent_at)) - sent_at;
  } else if (now >= deadline_) {
    failure = {Failure::Kind::kSilent};
  } else {
    if (timer_ends_ > 0 && now >= timer_ends_) set_timer();
    return false;
  }
  return true;
}

Received Channel::wait_for_answer(engine::Seconds now) noexcept {
  const engine::Seconds left = std::max(deadline_ - now, 0.0);
  if (has_timeout_ && left > 0.8 * patience_) return wait_for_message(socket_->descriptor(), message_);
  pollfd readable{socket_->descriptor(), POLLIN};
  const timespec timeout = timespec_of(left);
  ppoll(&readable, 1, &timeout, nullptr);
  return receive_message(socket_->descriptor(), message_);
}

bool Channel::has_timer() {
  std::optional<MarkedDescriptor>& timer = socket_->timer();
  if (timer && timer->is_intact()) return true;
  timer_ends_ = 0;
  return timer.emplace(move_out_of_the_way(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC))).number() >= 0;
}

// The timer of an earlier call is left running if this one should be over long before it ends. That saves a system
// call.
engine::Exchange::Descriptors Channel::descriptors() noexcept {
  if (timer_ends_ < deadline_ - patience_ / 2) set_timer();
  return {socket_->descriptor(), socket_->timer()->number()};
}

void Channel::set_timer() noexcept {
  timer_ends_ = deadline_;
  const itimerspec once{.it_value = timespec_of(deadline_ + 1e-6)};
  if (socket_->timer()->is_intact()) timerfd_settime(socket_->timer()->number(), TFD_TIMER_ABSTIME, &once, nullptr);
}

}  // namespace convoy::service
