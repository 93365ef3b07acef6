#include "core/engine/offer.h"

#include <algorithm>

namespace convoy::engine {

// Short of all the cores, since the host's other programs make no reports.
bool HostLoad::is_busy() const { return utilisation >= 0.75 && calls_per_second > 0; }

Seconds HostLoad::time_to_gather(std::size_t size) const {
  constexpr Seconds kLongest = 0.01;
  return std::min(2 * static_cast<double>(size) / calls_per_second, kLongest);
}

// Each caller goes round a loop of its own work and one call. Offloading shortens the work of a turn and lengthens its
// time, so the host is then held back by its cores or by the number of callers, whichever allows fewer turns.
bool Offer::raises_throughput(Seconds own_cost, double factor) const {
  constexpr double kWorthWaitingFor = 0.05;  // The part of a turn's work that must be saved.
  if (!host.is_busy()) return false;
  const Seconds other_work = std::max(host.used_cores / host.calls_per_second - own_cost, 0.0);
  const Seconds saved = own_cost - (core_time + kClientHandOff + kServiceHandOff) * factor;
  if (saved < kWorthWaitingFor * (other_work + own_cost)) return false;
  const double rate_that_callers_allow = static_cast<double>(host.callers) / (other_work + kClientHandOff + latency());
  return rate_that_callers_allow > factor * host.calls_per_second / host.utilisation;
}

}  // namespace convoy::engine
