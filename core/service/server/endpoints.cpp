#include "core/service/server/endpoints.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/algorithms.h"
#include "core/engine/served_call.h"
#include "core/service/messages.h"
#include "core/service/sockets.h"

namespace convoy::server {
namespace {

using service::bytes_of_message;
using service::Notice;

std::atomic<std::size_t> unanswered_calls{0};

// One message of requests, from its reading to its answer. All that the answer needs is allocated beforehand.
class ChannelCall final : public engine::ServedCall {
 public:
  ChannelCall() = default;
  ChannelCall(const ChannelCall&) = delete;
  ~ChannelCall() override {
    if (channel_) channel_->end_call();
  }

  void begin(std::shared_ptr<Channel> channel, engine::Seconds device_time, std::size_t message_size) {
    answer_.reserve(service::most_answer_bytes(requests));
    channel_ = std::move(channel);
    channel_->begin_call(Backlog::Amount::of(device_time, message_size + answer_.capacity()));
  }

 private:
  // The call ends first, since the client's next one may follow its answer at once.
  void answer() noexcept override {
    const std::shared_ptr<Channel> channel = std::move(channel_);
    service::write_answer(requests, outcomes, answer_);
    channel->end_call();
    channel->send_answer(answer_);
  }

  std::shared_ptr<Channel> channel_;
  service::Message answer_;
};

}  // namespace

std::size_t calls_in_flight() { return unanswered_calls; }

// A message has lost its socket if the service was out of descriptors. Its sender then sees that socket close.
bool Connection::handle(Bytes message, ClientSocket passed) {
  const auto hello = service::read_greeting(message);
  if (!hello) return false;
  if (!passed) return true;
  const bool is_same_version = hello->version == service::kVersion;
  const service::Welcome welcome{.is_admitted = is_same_version && !user()->is_over_its_sockets()};
  service::send_message(passed.get(), bytes_of_message(welcome));
  if (is_same_version) {
    host_.add(std::make_shared<Session>(host_, std::move(passed), keys_), this);
  } else {
    host_.log_rarely("a client speaks protocol version " + std::to_string(hello->version) +
                     ", but this service speaks version " + std::to_string(service::kVersion));
  }
  return true;
}

bool Session::handle(Bytes message, ClientSocket passed) {
  const auto notice = service::read_notice(message);
  if (!notice) return false;
  if (notice->kind == Notice::Kind::kReport) return answer_report(*notice);
  if (notice->kind == Notice::Kind::kForgetKey) {
    keys.forget(notice->key_serial);
    return true;
  }
  if (children.size() >= kSessionChannels) return false;
  const auto session = std::static_pointer_cast<Session>(shared_from_this());
  if (passed) host_.add(std::make_shared<Channel>(host_, std::move(passed), session), this);
  return true;
}

bool Session::answer_report(const Notice& report) {
  const engine::Seconds now = engine::now();
  const engine::Workload& workload = *workload_with_id(report.workload);
  host_.survey.add(number, report, now);
  const engine::Offer offer = host_.engine.make_offer(workload, host_.survey.load_of(workload.id(), now));
  return service::send_message(socket(), bytes_of_message(service::write_offer(workload, offer))) != EAGAIN;
}

void Session::on_stop() { service::send_message(socket(), bytes_of_message(service::Farewell())); }

void Session::on_close() {
  keys.clear();
  host_.survey.remove(number);
}

// A session with no call in flight may take its user to twice the limit, so that a flood does not shut out its
// neighbours.
bool Channel::is_over_a_limit() const {
  return session_->backlog.is_full() || user()->backlog.is_full(session_->backlog.is_empty() ? 2 : 1) ||
         !user()->may_make_keys(engine::now());
}

bool Channel::handle(Bytes message, ClientSocket passed) {
  if (passed || is_unanswered_) return false;
  if (is_over_a_limit()) return hand_back(message, engine::Reason::kOverloaded);
  const auto find_key = [&](const engine::Workload& workload, std::uint64_t serial, Bytes written) {
    const bool is_enabled = host_.options.is_enabled(workload.traits().operation);
    return is_enabled ? session_->keys.find_or_make(workload, serial, written) : nullptr;
  };
  const auto call = std::make_shared<ChannelCall>();
  const auto read = service::read_requests(message, find_key, call->requests);
  if (!read) return false;
  if (!read->are_admitted) return hand_back(message, engine::Reason::kUnsupported);

  call->is_array_piece = read->is_array_piece;
  call->begin(std::static_pointer_cast<Channel>(shared_from_this()),
              host_.engine.device_time(*read->workload, call->requests), message.size());
  host_.engine.serve(*read->workload, call);
  return true;
}

bool Channel::hand_back(Bytes message, engine::Reason reason) {
  const auto head = service::read_head(message);
  if (!head) return false;
  host_.engine.count_handed_back(head->workload->traits().operation, reason, head->count);
  send_answer(service::write_refusal(head->count, reason));
  return true;
}

void Channel::begin_call(Backlog::Amount amount) {
  amount_ = amount;
  session_->backlog.add(amount);
  user()->backlog.add(amount);
  ++unanswered_calls;
  is_unanswered_ = true;
}

void Channel::end_call() {
  session_->backlog.remove(amount_);
  user()->backlog.remove(amount_);
  --unanswered_calls;
  is_unanswered_ = false;
}

void Channel::send_answer(Bytes answer) const {
  if (service::send_message(socket(), answer) != 0) shutdown(socket(), SHUT_RDWR);
}

}  // namespace convoy::server
