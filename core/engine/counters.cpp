#include "core/engine/counters.h"

namespace convoy::engine {

Counters::Counters(const Options& options)
    : operations_(options.operation_names),
      routes_(options.route_names),
      monitors_(options.monitors),
      outcomes_(kReasonNames.size() + routes_.size()) {
  constexpr std::size_t kCellsInACacheLine = 8;  // Keeps one shard's cells away from the next one's.
  const std::size_t cells = place_of(operations_.size(), 0) + kCellsInACacheLine;
  for (auto& shard : cells_) shard.value = std::vector<std::atomic<std::uint64_t>>(cells);
}

void Counters::count_faults(std::uint64_t batches, Monitor::DeviceName device, std::string_view error) {
  faults_.fetch_add(batches, std::memory_order_relaxed);
  for (Monitor* monitor : monitors_) {
    monitor->count_faults(batches);
    monitor->note_error(device, error);
  }
}

std::uint64_t Counters::sum(std::size_t operation, std::size_t cell) const {
  std::uint64_t total = 0;
  for (const auto& shard : cells_) total += shard.value[place_of(operation, cell)].load(kRelaxed);
  return total;
}

std::vector<Counters::Reading> Counters::read() const {
  std::vector<Reading> readings;
  const auto list = [&](std::string_view group, std::string_view name, std::uint64_t value) {
    readings.push_back({std::string(group).append(".").append(name), value});
  };
  std::array<std::uint64_t, kReasonNames.size()> by_reason{};
  for (std::size_t operation = 0; operation < operations_.size(); ++operation) {
    for (std::size_t route = 0; route < routes_.size(); ++route) {
      list(operations_[operation], routes_[route], sum(operation, Outcome::route(route).index()));
    }
    std::uint64_t on_cpu = 0;
    for (std::size_t reason = 0; reason < by_reason.size(); ++reason) {
      const std::uint64_t count = sum(operation, reason);
      on_cpu += count;
      by_reason[reason] += count;
    }
    list(operations_[operation], "cpu", on_cpu);
    list(operations_[operation], "batches", sum(operation, outcomes_));
  }
  readings.push_back({"device_faults", faults_});
  for (std::size_t reason = 0; reason < by_reason.size(); ++reason) {
    list("cpu_because", kReasonNames[reason], by_reason[reason]);
  }
  return readings;
}

}  // namespace convoy::engine
