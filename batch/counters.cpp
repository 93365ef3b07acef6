#include "batch/counters.h"

#include <stdexcept>

namespace convoy::batch {

Counters::Counters(const Options& options) : operations_(options.operation_names), routes_(options.route_names) {
  if (operations_.size() > kMostOperations || kReasonNames.size() + routes_.size() > kMostOutcomes) {
    throw std::length_error("more operations or routes than batch::Counters has room for");
  }
}

std::uint64_t Counters::calls(std::size_t operation, Outcome outcome) const {
  std::uint64_t sum = 0;
  for (const Shard& shard : shards_) sum += shard.calls[operation][outcome.index()].load(std::memory_order_relaxed);
  return sum;
}

std::vector<Counters::Reading> Counters::read() const {
  std::vector<Reading> readings;
  const auto add = [&](std::string_view group, std::string_view name, std::uint64_t value) {
    readings.push_back({std::string(group).append(".").append(name), value});
  };
  std::array<std::uint64_t, kReasonNames.size()> by_reason{};
  for (std::size_t operation = 0; operation < operations_.size(); ++operation) {
    for (std::size_t route = 0; route < routes_.size(); ++route) {
      add(operations_[operation], routes_[route], calls(operation, Outcome::route(route)));
    }
    std::uint64_t on_cpu = 0;
    for (std::size_t reason = 0; reason < by_reason.size(); ++reason) {
      const std::uint64_t count = calls(operation, static_cast<Reason>(reason));
      on_cpu += count;
      by_reason[reason] += count;
    }
    add(operations_[operation], "cpu", on_cpu);
    add(operations_[operation], "batches", batches_[operation]);
  }
  readings.push_back({"device_faults", faults_});
  for (std::size_t reason = 0; reason < by_reason.size(); ++reason) {
    add("cpu_because", kReasonNames[reason], by_reason[reason]);
  }
  return readings;
}

}  // namespace convoy::batch
