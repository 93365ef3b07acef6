#include "tools/bench/report.h"

#include <algorithm>

#include "tools/text.h"

namespace convoy::tools::bench {

std::uint64_t Row::items() const {
  std::uint64_t sum = 0;
  for (const auto& [route, count] : routes) sum += count;
  return sum;
}

std::uint64_t Row::offloaded() const { return items() - (routes.contains("cpu") ? routes.at("cpu") : 0); }

std::vector<std::string> Report::operations() const {
  std::vector<std::string> names;
  for (const Row& row : rows) {
    if (std::ranges::count(names, row.operation) == 0) names.push_back(row.operation);
  }
  return names;
}

std::vector<const Row*> Report::rows_of(const std::string& operation, Path path) const {
  std::vector<const Row*> found;
  for (const Row& row : rows) {
    if (row.operation == operation && row.path == path) found.push_back(&row);
  }
  return found;
}

const Row* Report::baseline_for(const std::string& operation, Path path) const {
  const std::vector<const Row*> baselines = rows_of(operation, Path::kBaseline);
  const auto baseline = std::ranges::find(baselines, path == Path::kJobs ? 1 : machine.cores, &Row::size);
  return baseline == baselines.end() ? nullptr : *baseline;
}

std::optional<Crossover> Report::crossover(const std::string& operation, Path path) const {
  const Row* baseline = baseline_for(operation, path);
  if (!baseline) return std::nullopt;
  std::optional<Crossover> found;
  for (const Row* row : rows_of(operation, path)) {
    if (!row->is_mostly_offloaded() || row->rate <= baseline->rate) {
      found.reset();
    } else if (!found) {
      found = {row, baseline};
    }
  }
  return found;
}

std::string describe_baseline(const Row& baseline) {
  return formatted("%s, %zu core%s", baseline.by.c_str(), baseline.size, baseline.size == 1 ? "" : "s");
}

std::string describe(const Machine& machine) {
  std::string text =
      formatted("%s, %zu core%s; ", machine.processor.c_str(), machine.cores, machine.cores == 1 ? "" : "s");
  for (const Device& device : machine.devices) {
    text += device.name + (device.hardware == Hardware::kStandIn ? " (NOT A GPU); " : "; ");
  }
  return text + (machine.devices.empty() ? "no device; " : "") + machine.openssl;
}

}  // namespace convoy::tools::bench
