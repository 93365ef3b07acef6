#include "service/client.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <new>
#include <utility>

#include "base/cancellation.h"
#include "service/sockets.h"

namespace convoy::service {
namespace {

using batch::Reason;
using batch::Seconds;
using Phase = batch::Monitor::DevicePhase;

constexpr batch::Monitor::DeviceName kDeviceName = {"service"};

// Looking for a service that has gone costs a few system calls. One that turns this client away is asked less often.
constexpr Seconds kRetryWhenAbsent = 0.05;
constexpr Seconds kRetryWhenRefused = 1;

constexpr Seconds kOfferIsFreshFor = 2;

Seconds process_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<Seconds>(time.tv_sec) + 1e-9 * static_cast<Seconds>(time.tv_nsec);
}

// A system call that fails here is no failure of the caller's, and no place for its thread to be cancelled.
struct Unnoticed {
  ~Unnoticed() { errno = error; }

  const int error = errno;
  const CancellationDeferred deferred;
};

}  // namespace

class Client::ChannelExchange final : public batch::Exchange {
 public:
  ChannelExchange(Client& client, const batch::Workload& workload, batch::Call& call)
      : client_(client), workload_(workload), call_(call) {}

  ~ChannelExchange() override {
    if (!channel_ || generation_ != batch::process_generation()) return;
    const Unnoticed unnoticed;
    client_.return_channel(session_number_, std::move(channel_), is_reusable_);
  }

  // Returns why the call was not sent.
  std::optional<Reason> start() {
    Reason refusal = Reason::kFault;
    std::unique_lock lock(client_.mutex_);
    channel_ = client_.take_channel(refusal);
    if (!channel_) return refusal;
    session_number_ = client_.session_number_;
    client_.session_->has_sent_keys |= workload_.key_bytes() > 0;
    lock.unlock();

    const Channel::Sent sent = channel_->send(workload_, call_);
    if (sent == Channel::Sent::kYes) return std::nullopt;
    is_reusable_ = sent == Channel::Sent::kTooLarge;
    return is_reusable_ ? Reason::kOverloaded : client_.lose_channel(session_number_, {Trouble::Kind::kLost});
  }

  void finish() noexcept override {
    const Unnoticed unnoticed;
    while (!is_over_) receive(true);
  }

  bool try_finish() noexcept override {
    const Unnoticed unnoticed;
    if (!is_over_) receive(false);
    return is_over_;
  }

  std::optional<Descriptors> descriptors() noexcept override {
    const Unnoticed unnoticed;
    return channel_->descriptors();
  }

 private:
  void receive(bool may_block) noexcept {
    std::optional<Trouble> trouble;
    is_over_ = channel_->receive(call_, may_block, trouble);
    is_reusable_ = is_over_ && !trouble;
    if (trouble) std::ranges::fill(call_.outcomes, client_.lose_channel(session_number_, *trouble));
    if (is_reusable_ && client_.hooks_.after_answer) client_.hooks_.after_answer(workload_, call_);
  }

  Client& client_;
  const batch::Workload& workload_;
  batch::Call& call_;
  std::unique_ptr<Channel> channel_;
  std::uint64_t session_number_ = 0;
  bool is_over_ = false;
  bool is_reusable_ = false;  // Whether the channel has no answer still to come.
  const unsigned generation_ = batch::process_generation();
};

Client::Client(Connection& connection, const batch::Options& options, batch::Counters& counters, Hooks hooks)
    : connection_(connection), options_(options), counters_(counters), hooks_(std::move(hooks)) {}

// ---- Calls ----

std::unique_ptr<batch::Exchange> Client::send(const batch::Workload& workload, batch::Call& call) {
  const Unnoticed unnoticed;
  call.outcomes.assign(call.requests.size(), Reason::kFault);
  std::optional<Reason> refusal = Reason::kNoResources;
  try {
    auto exchange = std::make_unique<ChannelExchange>(*this, workload, call);
    refusal = exchange->start();
    if (!refusal) return exchange;
  } catch (const std::bad_alloc&) {
    // The CPU answers.
  }
  call.outcomes.assign(call.requests.size(), *refusal);
  return nullptr;
}

// After trouble, no call waits for the service until it has shown that it answers.
std::unique_ptr<Channel> Client::take_channel(Reason& refusal) {
  if (ensure_session() && trouble_) read_session();
  refusal = why_unavailable();
  if (!session_ || trouble_) return nullptr;
  if (auto& idle = session_->idle_channels; !idle.empty()) {
    std::unique_ptr<Channel> channel = std::move(idle.back());
    idle.pop_back();
    return channel;
  }
  refusal = Reason::kOverloaded;
  if (session_->channels == kMostChannels) return nullptr;
  session_->idle_channels.reserve(2 * session_->channels + 1);  // So that returning one cannot fail.
  int error = 0;
  const Notice notice{.kind = Notice::Kind::kChannel};
  auto socket = PrivateSocket::open(session_->socket->identity(), bytes_of_message(notice), error);
  if (!socket) {
    if (error == EPIPE || error == ECONNRESET) lose_session({Trouble::Kind::kLost});
    refusal = !session_ ? why_unavailable() : error == EAGAIN ? Reason::kOverloaded : Reason::kNoResources;
    return nullptr;
  }
  auto channel = std::make_unique<Channel>(std::move(socket), options_.deadline);
  ++session_->channels;
  return channel;
}

void Client::return_channel(std::uint64_t session_number, std::unique_ptr<Channel> channel, bool is_reusable) noexcept {
  const std::lock_guard lock(mutex_);
  if (!session_ || session_number != session_number_) return;
  if (is_reusable) return session_->idle_channels.push_back(std::move(channel));
  --session_->channels;
}

Reason Client::lose_channel(std::uint64_t session_number, Trouble trouble) noexcept {
  const std::lock_guard lock(mutex_);
  if (!session_ || session_number != session_number_) return Reason::kFault;
  lose_session(trouble);
  return why_unavailable();
}

// A service that cannot be told wipes all the session's keys when it sees the session close.
void Client::forget_key(std::uint64_t serial) noexcept {
  const Unnoticed unnoticed;
  const std::lock_guard lock(mutex_);
  if (!session_ || !session_->has_sent_keys) return;
  const Notice notice{.kind = Notice::Kind::kForgetKey, .key_serial = serial};
  const SocketIdentity& socket = session_->socket->identity();
  if (!socket.is_intact() || send_message(socket.descriptor, bytes_of_message(notice)) != 0) {
    lose_session({Trouble::Kind::kLost});
  }
}

// ---- Reports and offers ----

batch::Offer Client::consult(const batch::Workload& workload, const batch::Demand& demand) {
  const Unnoticed unnoticed;
  const std::lock_guard lock(mutex_);
  if (ensure_session()) read_session();
  if (!session_ || trouble_) return {.refusal = why_unavailable()};

  const Seconds now = batch::now();
  Consultation& last = session_->consultations[workload.id()];
  if (!last.is_unanswered) {
    const Seconds interval = now - std::exchange(last.reported_at, now);
    const Seconds time_before = std::exchange(last.process_time, process_cpu_time());
    const Notice report{.kind = Notice::Kind::kReport,
                        .workload = static_cast<std::uint32_t>(workload.id()),
                        .callers = demand.callers,
                        .calls_per_second = demand.calls_per_second,
                        .saved_cores = demand.saved_cores,
                        .interval = interval,
                        .used_cores = (last.process_time - time_before) / std::max(interval, 1e-3)};
    last.is_unanswered = send_message(session_->socket->descriptor(), bytes_of_message(report)) == 0;
  }
  if (now < last.offered_at + kOfferIsFreshFor) return last.offer;
  return {.refusal = last.offered_at > 0 ? Reason::kBelowCrossover : Reason::kStarting};
}

// ---- The session ----

bool Client::ensure_session() {
  if (session_ || batch::now() < retry_at_) return session_.has_value();
  Trouble trouble{};
  if (auto socket = connection_.open_session(trouble)) {
    session_.emplace().socket = std::move(socket);
    ++session_number_;
    return true;
  }
  report_trouble(trouble);
  return false;
}

void Client::read_session() {
  if (!session_->socket->identity().is_intact()) return lose_session({Trouble::Kind::kLost});
  // A service has no reason to send more than a Welcome and an offer for each report.
  for (std::size_t most = session_->consultations.size() + 2; most > 0; --most) {
    std::array<std::uint8_t, sizeof(OfferMessage) + 1> buffer{};
    const Received received = receive_message(session_->socket->descriptor(), buffer);
    if (received.kind == Received::Kind::kNothingYet) return;
    const auto trouble = take_message(Bytes(buffer).first(std::min(received.size, buffer.size())));
    if (!trouble) continue;
    session_.reset();
    return report_trouble(*trouble);
  }
}

// An empty message stands for the end of the session.
std::optional<Trouble> Client::take_message(Bytes message) {
  constexpr Trouble kLost{Trouble::Kind::kLost};
  if (!session_->is_welcomed) {
    const auto greeting = read_plain<Greeting>(message.first(std::min(message.size(), sizeof(Greeting))));
    if (!greeting || !greeting->is_convoys()) return kLost;
    if (greeting->version != kVersion) return Trouble{Trouble::Kind::kMismatch, greeting->version};
    const auto welcome = read_plain<Welcome>(message);
    if (!welcome || !welcome->is_admitted) return Trouble{Trouble::Kind::kRefused};
    session_->is_welcomed = true;
    trouble_.reset();
    counters_.note_phase(kDeviceName, Phase::kOpen);
    options_.say({"connected to the service at ", connection_.path()});
    return std::nullopt;
  }
  const auto written = read_plain<OfferMessage>(message);
  auto offer = written ? read_offer(*written) : std::nullopt;
  const auto asked = offer ? session_->consultations.find(written->workload) : session_->consultations.end();
  if (asked == session_->consultations.end()) return kLost;
  Consultation& last = asked->second;
  last.is_unanswered = false;
  last.offer = std::move(*offer);
  last.offered_at = last.reported_at;
  return std::nullopt;
}

// A service that has turned the session away has said why in its Welcome, which may not have been read yet.
void Client::lose_session(Trouble trouble) noexcept {
  try {
    if (!session_->is_welcomed && session_->socket->identity().is_intact()) read_session();
  } catch (const std::bad_alloc&) {
    // It is lost all the same.
  }
  if (!session_) return;
  session_.reset();
  report_trouble(trouble);
}

void Client::report_trouble(Trouble trouble) noexcept {
  const Seconds now = batch::now();
  const bool is_absent = trouble.kind == Trouble::Kind::kUnreachable || trouble.kind == Trouble::Kind::kLost;
  retry_at_ = trouble.kind == Trouble::Kind::kSilent ? after_silence_.after_failure(now)
                                                     : now + (is_absent ? kRetryWhenAbsent : kRetryWhenRefused);
  if (std::exchange(trouble_, trouble) == trouble) return;
  counters_.note_phase(kDeviceName, Phase::kSetAside);
  try {
    const std::string problem = trouble.describe();
    counters_.count_faults(why_unavailable() == Reason::kFault ? 1 : 0, kDeviceName, problem);
    const std::string line = "the service at " + connection_.path() + " " + problem + ", so the CPU answers";
    trouble.needs_an_operator() && hooks_.warn ? hooks_.warn(line) : options_.say({line});
  } catch (const std::bad_alloc&) {
    // The calls are still counted.
  }
}

Reason Client::why_unavailable() const {
  const bool has_failed =
      trouble_ && (trouble_->kind == Trouble::Kind::kLost || trouble_->kind == Trouble::Kind::kSilent);
  return has_failed ? Reason::kFault : Reason::kNoDevice;
}

bool Client::is_welcomed() {
  const std::lock_guard lock(mutex_);
  if (ensure_session()) read_session();
  return session_ && session_->is_welcomed;
}

std::optional<Trouble> Client::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

}  // namespace convoy::service
