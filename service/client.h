// One process's use of the service: its session, its channels, and what it does when they fail.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "batch/backoff.h"
#include "batch/counters.h"
#include "batch/options.h"
#include "batch/service.h"
#include "service/channel.h"
#include "service/connection.h"

namespace convoy::service {

// Must not be used in the child of a fork, which makes its own over the same connection.
class Client final : public batch::Service {
 public:
  struct Hooks {
    std::function<void(const std::string&)> warn;  // Of trouble that needs an operator. Without it, the log is told.
    std::function<void(const batch::Workload&, batch::Call&)> after_answer;
  };

  Client(Connection& connection, const batch::Options& options, batch::Counters& counters, Hooks hooks = {});

  batch::Offer consult(const batch::Workload& workload, const batch::Demand& demand) override;
  std::size_t most_requests(const batch::Workload& workload) const override { return service::most_requests(workload); }
  std::unique_ptr<batch::Exchange> send(const batch::Workload& workload, batch::Call& call) override;
  void forget_key(std::uint64_t serial) noexcept override;

  // Opens a session if there is none, and returns whether the service has answered it yet.
  bool is_welcomed();

  // The latest, unless a session has been welcomed since.
  std::optional<Trouble> trouble() const;

 private:
  class ChannelExchange;

  // The last report on a workload, and the last offer.
  struct Consultation {
    batch::Seconds reported_at = 0;
    batch::Seconds process_time = 0;
    bool is_unanswered = false;
    batch::Offer offer;
    batch::Seconds offered_at = 0;
  };

  struct Session {
    std::unique_ptr<PrivateSocket> socket;
    bool is_welcomed = false;
    bool has_sent_keys = false;
    std::size_t channels = 0;
    std::vector<std::unique_ptr<Channel>> idle_channels;
    std::map<std::size_t, Consultation> consultations;  // By workload id.
  };

  // All of these need the lock.
  bool ensure_session();
  void read_session();
  std::optional<Trouble> take_message(Bytes message);
  void lose_session(Trouble trouble) noexcept;
  void report_trouble(Trouble trouble) noexcept;
  batch::Reason why_unavailable() const;
  std::unique_ptr<Channel> take_channel(batch::Reason& refusal);

  // These take the lock. A channel that is not reusable is closed. One that is lost takes its session with it, and the
  // reason is for its call.
  void return_channel(std::uint64_t session_number, std::unique_ptr<Channel> channel, bool is_reusable) noexcept;
  batch::Reason lose_channel(std::uint64_t session_number, Trouble trouble) noexcept;

  Connection& connection_;
  const batch::Options& options_;
  batch::Counters& counters_;
  const Hooks hooks_;

  mutable std::mutex mutex_;
  std::optional<Session> session_;
  std::uint64_t session_number_ = 0;
  std::optional<Trouble> trouble_;
  batch::Seconds retry_at_ = 0;
  batch::Backoff after_silence_;
};

}  // namespace convoy::service
