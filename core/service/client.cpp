#include "core/service/client.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <new>
#include <utility>

#include "core/base/cancellation.h"
#include "core/base/descriptor.h"
#include "core/operations.h"
#include "core/service/sockets.h"

namespace convoy::service {
namespace {

using engine::Reason;
using engine::Seconds;
using Phase = engine::Monitor::DevicePhase;

constexpr engine::Monitor::DeviceName kDeviceName = {"service"};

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
struct SystemCallGuard {
  ~SystemCallGuard() { errno = error; }

  const int error = errno;
  const CancellationDeferred deferred;
};

}  // namespace

class Client::ChannelExchange final : public engine::Exchange {
 public:
  ChannelExchange(Client& client, const engine::Workload& workload, engine::Call& call)
      : client_(client), workload_(workload), call_(call) {}

  ~ChannelExchange() override {
    if (!channel_ || client_.is_inherited()) return;
    const SystemCallGuard guard;
    client_.return_channel(session_number_, std::move(channel_), is_reusable_);
  }

  // Returns why the call was not sent.
  std::optional<Reason> start() {
    Lock lock = client_.try_to_lock();
    if (!lock) return Reason::kOverloaded;
    if (const auto refusal = client_.take_channel(channel_)) return refusal;
    session_number_ = client_.session_number_;
    auto& sent_keys = client_.session_->sent_keys;
    for (std::size_t i = 0; workload_.key_bytes() > 0 && i < call_.requests.size(); ++i) {
      client_.has_sent_keys_.store(true, engine::kRelaxed);
      sent_keys.set(call_.requests[i].key->serial() % sent_keys.size());
    }
    lock.unlock();

    is_reusable_ = call_.waits_on_descriptors() && !channel_->has_timer();
    if (is_reusable_) return Reason::kNoResources;
    const Channel::Sent sent = channel_->send(workload_, call_);
    if (sent == Channel::Sent::kYes) return std::nullopt;
    is_reusable_ = sent == Channel::Sent::kTooLarge;
    return is_reusable_ ? Reason::kOverloaded : client_.lose_channel(session_number_, {Failure::Kind::kLost});
  }

  void finish() noexcept override {
    const SystemCallGuard guard;
    while (!is_over_) receive(true);
  }

  bool try_finish() noexcept override {
    const SystemCallGuard guard;
    if (client_.is_inherited()) {
      std::ranges::fill(call_.outcomes, Reason::kForked);
      return true;
    }
    if (!is_over_) receive(false);
    return is_over_;
  }

  Descriptors descriptors() noexcept override {
    const SystemCallGuard guard;
    return channel_->descriptors();
  }

 private:
  void receive(bool may_block) noexcept {
    std::optional<Failure> failure;
    is_over_ = channel_->receive(call_, may_block, failure);
    is_reusable_ = is_over_ && !failure;
    if (failure) std::ranges::fill(call_.outcomes, client_.lose_channel(session_number_, *failure));
    for (std::size_t i = 0; is_reusable_ && i < call_.requests.size(); ++i) {
      const engine::Item item = call_.requests[i];
      if (call_.outcomes[i].is_offloaded()) workload_.note_answered({&item, 1}, kService);
    }
  }

  Client& client_;
  const engine::Workload& workload_;
  engine::Call& call_;
  std::unique_ptr<Channel> channel_;
  std::uint64_t session_number_ = 0;
  bool is_over_ = false;
  bool is_reusable_ = false;  // Whether the channel has no answer still to come.
};

Client::Client(Connection& connection, const engine::Options& options, engine::Counters& counters)
    : connection_(connection), options_(options), counters_(counters) {}

Client::Lock Client::try_to_lock() {
  Lock lock = mutex_.lock_within(options_.deadline);
  if (lock && must_end_session_.exchange(false)) session_.reset();
  return lock;
}

Client::Lock Client::lock_or_end_session() {
  Lock lock = try_to_lock();
  if (!lock) must_end_session_ = true;
  return lock;
}

// ---- Calls ----

std::unique_ptr<engine::Exchange> Client::send(const engine::Workload& workload, engine::Call& call) {
  const SystemCallGuard guard;
  call.outcomes.assign(call.requests.size(), Reason::kFault);
  std::optional<Reason> refusal;
  try {
    auto exchange = std::make_unique<ChannelExchange>(*this, workload, call);
    refusal = is_inherited() ? Reason::kForked : exchange->start();
    if (!refusal) return exchange;
  } catch (const std::bad_alloc&) {
    refusal = Reason::kNoResources;
  }
  call.outcomes.assign(call.requests.size(), *refusal);
  return nullptr;
}

// Both return why there is none. After a failure, no call waits for the service until it has shown that it answers.
std::optional<Reason> Client::take_channel(std::unique_ptr<Channel>& channel) {
  if (ensure_session() && failure_) read_session();
  if (!session_ || failure_) return why_unavailable();
  if (session_->idle_channels.empty()) return open_channel(channel);
  channel = std::move(session_->idle_channels.back());
  session_->idle_channels.pop_back();
  return std::nullopt;
}

std::optional<Reason> Client::open_channel(std::unique_ptr<Channel>& channel) {
  if (session_->channels == kMostChannels) return Reason::kOverloaded;
  if (!has_service_caught_up()) {
    if (!options_.offloads_every_call()) return Reason::kOverloaded;
    lose_session({Failure::Kind::kSilent});
    return why_unavailable();
  }
  session_->idle_channels.reserve(2 * session_->channels + 1);  // So that returning one cannot fail.
  int error = 0;
  const Notice notice{.kind = Notice::Kind::kChannel};
  if (auto socket = PrivateSocket::open(session_->socket->identity(), bytes_of_message(notice), error)) {
    channel = std::make_unique<Channel>(std::move(socket), options_.deadline);
    ++session_->channels;
    return std::nullopt;
  }
  if (error != EPIPE && error != ECONNRESET) return Reason::kNoResources;
  lose_session({Failure::Kind::kLost});
  return why_unavailable();
}

// Sockets that are on their way to the service count against a limit that all of this user's programs share. So few are
// left unread. A caller who must offload every call waits for that, and any other does not.
bool Client::has_service_caught_up() const {
  constexpr int kMostUnreadBytes = 24 << 10;  // The kernel counts about 800 for each message.
  const Seconds end = engine::now() + (options_.offloads_every_call() ? options_.deadline : 0);
  for (int unread = 0; ioctl(session_->socket->descriptor(), SIOCOUTQ, &unread) == 0 && unread > kMostUnreadBytes;) {
    if (engine::now() >= end) return false;
    usleep(50);
  }
  return true;
}

void Client::close_idle_channels(std::size_t most_kept) {
  for (auto& idle = session_->idle_channels; idle.size() > most_kept; idle.pop_back()) --session_->channels;
}

void Client::return_channel(std::uint64_t session_number, std::unique_ptr<Channel> channel, bool is_reusable) noexcept {
  const Lock lock = lock_or_end_session();
  if (!lock || !session_ || session_number != session_number_) return;
  if (is_reusable && session_->idle_channels.size() < session_->most_idle_channels) {
    session_->idle_channels.push_back(std::move(channel));
  } else {
    --session_->channels;
  }
}

Reason Client::lose_channel(std::uint64_t session_number, Failure failure) noexcept {
  const Lock lock = lock_or_end_session();
  if (!lock) return Reason::kFault;
  if (!session_ || session_number != session_number_) return failure_ ? why_unavailable() : Reason::kFault;
  lose_session(failure);
  return why_unavailable();
}

// A service that cannot be told wipes all the session's keys when it sees the session close.
void Client::forget_key(std::uint64_t serial) noexcept {
  const SystemCallGuard guard;
  if (!has_sent_keys_ || is_inherited()) return;
  const Lock lock = lock_or_end_session();
  if (!lock || !session_ || !session_->sent_keys[serial % session_->sent_keys.size()]) return;
  const Notice notice{.kind = Notice::Kind::kForgetKey, .key_serial = serial};
  const SocketIdentity& socket = session_->socket->identity();
  if (!socket.is_intact() || send_message(socket.descriptor, bytes_of_message(notice)) != 0) {
    lose_session({Failure::Kind::kLost});
  }
}

// ---- Reports and offers ----

engine::Offer Client::consult(const engine::Workload& workload, const engine::Demand& demand) try {
  constexpr std::size_t kSpareChannels = 16;  // For arrays, and for other workloads.
  const SystemCallGuard guard;
  if (is_inherited()) return {.refusal = Reason::kForked};
  const Lock lock = try_to_lock();
  if (!lock) return {.refusal = Reason::kOverloaded};
  if (ensure_session()) read_session();
  if (!session_ || failure_) return {.refusal = why_unavailable()};

  LastReport& last = session_->reports[workload.id()];
  if (!last.is_unanswered) report(workload, demand, last);
  const Seconds now = engine::now();
  std::size_t callers = 0;
  for (const auto& [id, each] : session_->reports)
    callers += now < each.reported_at + kOfferIsFreshFor ? each.callers : 0;
  close_idle_channels(callers + kSpareChannels);

  if (now < last.offered_at + kOfferIsFreshFor) return last.offer;
  return {.refusal = last.offered_at > 0 ? Reason::kBelowCrossover : Reason::kStarting};
} catch (const std::bad_alloc&) {
  return {.refusal = Reason::kNoResources};
}

void Client::report(const engine::Workload& workload, const engine::Demand& demand, LastReport& last) {
  const Seconds now = engine::now();
  const Seconds interval = now - std::exchange(last.reported_at, now);
  const Seconds time_before = std::exchange(last.process_time, process_cpu_time());
  const Notice notice{.kind = Notice::Kind::kReport,
                      .workload = static_cast<std::uint32_t>(workload.id()),
                      .callers = demand.callers,
                      .calls_per_second = demand.calls_per_second,
                      .saved_cores = demand.saved_cores,
                      .interval = interval,
                      .used_cores = (last.process_time - time_before) / std::max(interval, 1e-3)};
  last.callers = demand.callers;
  last.is_unanswered = send_message(session_->socket->descriptor(), bytes_of_message(notice)) == 0;
}

// ---- The session ----

bool Client::ensure_session() {
  if (session_ || engine::now() < retry_at_) return session_.has_value();
  Failure failure{};
  if (auto socket = connection_.open_session(failure)) {
    session_.emplace().socket = std::move(socket);
    session_->most_idle_channels = std::max(descriptor_limit() / 32, 1);  // Each may hold two descriptors.
    ++session_number_;
    return true;
  }
  note_failure(failure);
  return false;
}

void Client::read_session() {
  if (!session_->socket->identity().is_intact()) return lose_session({Failure::Kind::kLost});
  // A service has no reason to send more than a Welcome and an offer for each report.
  for (std::size_t most = session_->reports.size() + 2; most > 0; --most) {
    std::array<std::uint8_t, sizeof(OfferMessage) + 1> buffer{};
    const Received received = receive_message(session_->socket->descriptor(), buffer);
    if (received.kind == Received::Kind::kNothingYet) return;
    const auto failure = take_message(Bytes(buffer).first(std::min(received.size, buffer.size())));
    if (!failure) continue;
    session_.reset();
    return note_failure(*failure);
  }
}

// An empty message stands for the end of the session.
std::optional<Failure> Client::take_message(Bytes message) {
  constexpr Failure kLost{Failure::Kind::kLost};
  if (!session_->is_welcomed) {
    if (message.empty()) return Failure{Failure::Kind::kRefused};
    const auto greeting = read_greeting(message);
    if (!greeting) return kLost;
    if (greeting->version != kVersion) return Failure{Failure::Kind::kMismatch, greeting->version};
    const auto welcome = read_plain<Welcome>(message);
    if (!welcome || !welcome->is_admitted) return Failure{Failure::Kind::kRefused};
    session_->is_welcomed = true;
    failure_.reset();
    counters_.note_phase(kDeviceName, Phase::kOpen);
    options_.say({"connected to the service at ", connection_.path()});
    return std::nullopt;
  }
  if (read_plain<Farewell>(message) && read_greeting(message)) return Failure{Failure::Kind::kStopped};
  const auto written = read_plain<OfferMessage>(message);
  auto offer = written ? read_offer(*written) : std::nullopt;
  const auto asked = offer ? session_->reports.find(written->workload) : session_->reports.end();
  if (asked == session_->reports.end()) return kLost;
  LastReport& last = asked->second;
  last.is_unanswered = false;
  last.offer = std::move(*offer);
  last.offered_at = last.reported_at;
  return std::nullopt;
}

// A service that has turned the session away, or has stopped, has said so in a message that may not have been read yet.
void Client::lose_session(Failure failure) noexcept {
  try {
    if (session_->socket->identity().is_intact()) read_session();
  } catch (const std::bad_alloc&) {
    // It is lost all the same.
  }
  if (!session_) return;
  session_.reset();
  note_failure(failure);
}

void Client::note_failure(Failure failure) noexcept {
  const Seconds now = engine::now();
  const bool is_absent = failure.kind == Failure::Kind::kUnreachable || failure.kind == Failure::Kind::kStopped ||
                         failure.kind == Failure::Kind::kLost;
  retry_at_ = failure.kind == Failure::Kind::kSilent ? after_silence_.after_failure(now)
                                                     : now + (is_absent ? kRetryWhenAbsent : kRetryWhenRefused);
  if (std::exchange(failure_, failure) == failure) return;
  counters_.note_phase(kDeviceName, Phase::kSetAside);
  try {
    const std::string problem = failure.describe();
    counters_.count_faults(why_unavailable() == Reason::kFault ? 1 : 0, kDeviceName, problem);
    options_.say({"the service at ", connection_.path(), " ", problem, ", so the CPU answers"});
  } catch (const std::bad_alloc&) {
    // The calls are still counted.
  }
}

Reason Client::why_unavailable() const {
  const bool has_failed =
      failure_ && (failure_->kind == Failure::Kind::kLost || failure_->kind == Failure::Kind::kSilent);
  return has_failed ? Reason::kFault : Reason::kNoDevice;
}

bool Client::poll_welcome() {
  const std::lock_guard lock(mutex_);
  if (ensure_session()) read_session();
  return session_ && session_->is_welcomed;
}

std::optional<Failure> Client::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

}  // namespace convoy::service
