// Adds up the clients' reports into the load of the whole host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "core/engine/offer.h"
#include "core/service/protocol.h"

namespace convoy::server {

class HostSurvey {
 public:
  explicit HostSurvey(std::size_t cores) : cores_(static_cast<double>(cores)) {}

  void add(std::uint64_t session, const service::Notice& report, engine::Seconds now);
  void remove(std::uint64_t session) { sessions_.erase(session); }

  engine::HostLoad load_of(std::size_t workload, engine::Seconds now);

 private:
  struct Report {
    engine::Demand demand;
    engine::Seconds lapses_at;
  };

  struct Session {
    double used_cores = 0;
    std::map<std::size_t, Report> reports;  // By workload id.
  };

  void add_up(engine::Seconds now);

  const double cores_;
  std::map<std::uint64_t, Session> sessions_;
  std::map<std::size_t, engine::HostLoad> loads_;
  engine::Seconds added_up_at_ = 0;
};

}  // namespace convoy::server
