// One process's use of the service: its session, its channels, and what it does when they fail.
#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/fork.h"
#include "core/engine/backoff.h"
#include "core/engine/counters.h"
#include "core/engine/options.h"
#include "core/engine/service.h"
#include "core/engine/timed_mutex.h"
#include "core/service/channel.h"
#include "core/service/connection.h"

namespace convoy::service {

// A child makes its own over the same connection. It could read its parent's answers through this one's sockets, so in
// any other process this sends and reads nothing.
class Client final : public engine::Service {
 public:
  Client(Connection& connection, const engine::Options& options, engine::Counters& counters);

  engine::Offer consult(const engine::Workload& workload, const engine::Demand& demand) override;
  std::size_t most_requests(const engine::Workload& workload) const override {
    return service::most_requests(workload);
  }
  std::unique_ptr<engine::Exchange> send(const engine::Workload& workload, engine::Call& call) override;
  void forget_key(std::uint64_t serial) noexcept override;

  // Opens a session if there is none, and returns whether the service has answered it yet.
  bool poll_welcome();

  // The latest, unless a session has been welcomed since.
  std::optional<Failure> failure() const;

 private:
  class ChannelExchange;

  // The last report on a workload, and the last offer.
  struct LastReport {
    engine::Seconds reported_at = 0;
    engine::Seconds process_time = 0;
    std::size_t callers = 0;
    bool is_unanswered = false;
    engine::Offer offer;
    engine::Seconds offered_at = 0;
  };

  struct Session {
    std::unique_ptr<PrivateSocket> socket;
    bool is_welcomed = false;
    std::bitset<4096> sent_keys;  // By the remainders of their serials.
    std::size_t most_idle_channels = 0;
    std::size_t channels = 0;
    std::vector<std::unique_ptr<Channel>> idle_channels;
    std::map<std::size_t, LastReport> reports;  // By workload id.
  };

  // Both own nothing if a stopped thread holds the lock. The second is for a change that may not be lost: the next
  // holder then ends the session, which frees its channels and has the service wipe its keys.
  using Lock = engine::TimedMutex::Lock;
  Lock try_to_lock();
  Lock lock_or_end_session();

  // All of these need the lock.
  bool ensure_session();
  void read_session();
  std::optional<Failure> take_message(Bytes message);
  void lose_session(Failure failure) noexcept;
  void note_failure(Failure failure) noexcept;
  engine::Reason why_unavailable() const;
  void report(const engine::Workload& workload, const engine::Demand& demand, LastReport& last);
  void close_idle_channels(std::size_t most_kept);
  std::optional<engine::Reason> take_channel(std::unique_ptr<Channel>& channel);
  std::optional<engine::Reason> open_channel(std::unique_ptr<Channel>& channel);
  bool has_service_caught_up() const;

  // These two take the lock. A channel that is not reusable is closed.
  void return_channel(std::uint64_t session_number, std::unique_ptr<Channel> channel, bool is_reusable) noexcept;

  // Gives up the channel's session, and returns what to count its call under.
  engine::Reason lose_channel(std::uint64_t session_number, Failure failure) noexcept;

  bool is_inherited() const { return generation_ != confirmed_process_generation(); }

  Connection& connection_;
  const engine::Options& options_;
  engine::Counters& counters_;
  const unsigned generation_ = process_generation();

  std::atomic<bool> has_sent_keys_{false};  // Until then, freeing a key makes no system call.
  std::atomic<bool> must_end_session_{false};
  mutable engine::TimedMutex mutex_;
  std::optional<Session> session_;
  std::uint64_t session_number_ = 0;
  std::optional<Failure> failure_;
  engine::Seconds retry_at_ = 0;
  engine::Backoff after_silence_;
};

}  // namespace convoy::service
