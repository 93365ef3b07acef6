#include "core/service/server/host_survey.h"

#include <algorithm>

namespace convoy::server {

using engine::Seconds;

// A client reports only as it makes calls, so one that has missed a few turns has stopped. Its figures cannot be
// checked, but they are bounded, so that no sum of them is one that other clients would refuse.
void HostSurvey::add(std::uint64_t session, const service::Notice& report, Seconds now) {
  const engine::Demand demand{std::min<std::uint64_t>(report.callers, service::kMostChannels),
                              std::min(report.calls_per_second, 1e6), std::min(report.saved_cores, 100.0)};
  Session& reporter = sessions_[session];
  reporter.used_cores = std::min(report.used_cores, cores_);
  reporter.reports[report.workload] = {demand, now + std::clamp(3 * report.interval, 0.25, 2.0)};
}

engine::HostLoad HostSurvey::load_of(std::size_t workload, Seconds now) {
  constexpr Seconds kFreshFor = 0.02;
  if (now >= added_up_at_ + kFreshFor) add_up(now);
  const auto found = loads_.find(workload);
  return found == loads_.end() ? engine::HostLoad() : found->second;
}

void HostSurvey::add_up(Seconds now) {
  added_up_at_ = now;
  loads_.clear();
  double all_used_cores = 0;
  for (auto& [number, session] : sessions_) {
    std::erase_if(session.reports, [&](const auto& report) { return now >= report.second.lapses_at; });
    if (session.reports.empty()) continue;
    double used_cores = session.used_cores;
    for (const auto& [workload, report] : session.reports) used_cores += report.demand.saved_cores;
    all_used_cores += used_cores;
    for (const auto& [workload, report] : session.reports) {
      engine::HostLoad& load = loads_[workload];
      load.callers += report.demand.callers;
      load.calls_per_second += report.demand.calls_per_second;
      load.used_cores += used_cores;
    }
  }
  for (auto& [workload, load] : loads_) load.utilisation = all_used_cores / cores_;
}

}  // namespace convoy::server
