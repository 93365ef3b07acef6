// The roadside unit: it verifies messages as they arrive, whether or not it is keeping up, and keeps the score.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "examples/roadside/traffic.h"

namespace roadside {

struct Load {
  double rate = 3500;  // Messages a second, arriving at random.
  double seconds = 5;
  double forged_percent = 2;
  double gather_ms = 1;        // How long a message waits for others to join its batch.
  double warm_up_seconds = 0;  // How long the unit verifies the same traffic, unscored, before the run.
};

struct Score {
  std::uint64_t verified = 0;
  std::uint64_t forged = 0;
  std::uint64_t dropped = 0;  // Not begun within a second of arriving, and by then useless.
  std::uint64_t wrong = 0;
  std::string first_wrong;
  double seconds = 0;
  std::map<std::string, std::uint64_t> routes;
  std::map<std::int64_t, std::uint64_t> latencies;  // How many took each number of ticks from arrival to answer.

  static constexpr double kTickMs = 0.01;

  // The latency that this share of the answers met.
  double latency_ms(double share) const;
};

// Goes through the messages in a shuffled order, again and again.
Score serve(Traffic traffic, const Load& load);

}  // namespace roadside
