// Adds up the clients' reports into the load of the whole host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "core/engine/offer.h"
#include "core/service/protocol.h"

namespace convoy::tools::serve {

class HostSurvey {
 public:
  explicit HostSurvey(std::size_t cores) : cores_(static_cast<double>(cores)) {}

  void add(std::uint64_t session, const service::Notice& report, batch::Seconds now);
  void remove(std::uint64_t session) { sessions_.erase(session); }

  batch::HostLoad load_of(std::size_t workload, batch::Seconds now);

 private:
  struct Report {
    batch::Demand demand;
    batch::Seconds lapses_at;
  };

  struct Session {
    double used_cores = 0;
    std::map<std::size_t, Report> reports;  // By workload id.
  };

  void add_up(batch::Seconds now);

  const double cores_;
  std::map<std::uint64_t, Session> sessions_;
  std::map<std::size_t, batch::HostLoad> loads_;
  batch::Seconds added_up_at_ = 0;
};

}  // namespace convoy::tools::serve
