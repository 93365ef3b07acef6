// The report as text.
#include <algorithm>

#include "tools/bench/report.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

std::string label_of(const Row& row) {
  switch (row.path) {
    case Path::kJobs:
      return "through EVP, ASYNC jobs";
    case Path::kThreads:
      return "through EVP, threads";
    case Path::kArray:
      return "batch API, host to host";
    case Path::kKernel:
      return "kernel alone";
    default:
      return row.by;
  }
}

std::string routes_of(const Row& row) {
  std::string text;
  for (const auto& [route, count] : row.routes) {
    const double share = 100 * static_cast<double>(count) / static_cast<double>(row.items());
    text += formatted("%s%s %.0f%%", text.empty() ? "" : ", ", route.c_str(), share);
  }
  return text + (row.hardware == Hardware::kStandIn ? " (not a GPU figure)" : "");
}

std::string table_of(const Report& report, const std::string& operation) {
  const bool has_ratios = std::ranges::any_of(report.rows, [](const Row& row) { return row.ratio.has_value(); });
  std::vector<Cells> cells = {
      {"", "at once", "per second", has_ratios ? "times one core" : "", "p50", "p99", "mean batch", "route"}};
  for (const Row& row : report.rows) {
    if (row.operation != operation) continue;
    cells.push_back({label_of(row), with_commas(row.size), with_prefix(row.rate),
                     row.ratio ? formatted("%.2f", *row.ratio) : "", with_prefix(row.p50, "s"),
                     with_prefix(row.p99, "s"), row.batches > 0 ? with_commas(row.offloaded() / row.batches) : "",
                     routes_of(row)});
  }
  std::string text = "\n" + operation + "\n" + columns(cells, "lrrrrrrl");
  for (const Path path : kCallersPaths) {
    const auto crossover = report.crossover(operation, path);
    if (!crossover) continue;
    text += "  Crossover " + (label_of(*crossover->row) + ": from " + with_commas(crossover->row->size)) +
            " at once, ahead of " + describe_baseline(*crossover->baseline) + "\n";
  }
  return text;
}

std::string table_of(const std::vector<Comparison>& comparisons) {
  std::vector<Cells> cells = {{"", "without Convoy", "with", "median ratio", "rounds"}};
  for (const auto& [operation, without, with, ratio, rounds] : comparisons) {
    cells.push_back(
        {operation, with_prefix(without), with_prefix(with), formatted("%.3f", ratio), with_commas(rounds)});
  }
  return comparisons.empty() ? "" : "\nOne caller alone, per second\n" + columns(cells, "lrrrr");
}

std::string list_of(const char* title, const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : formatted("\n%s\n", title);
  for (const std::string& line : lines) text.append("  ").append(line).append("\n");
  return text;
}

}  // namespace

std::string to_text(const Report& report) {
  std::string text = describe(report.machine) + "\n" + list_of("Settings", report.machine.variables);
  for (const std::string& operation : report.operations()) text += table_of(report, operation);
  return text + table_of(report.comparisons) + list_of("Beside published figures", report.published) +
         list_of("Left out", report.notes) + list_of("WARNING: the machine was busy", report.warnings) +
         list_of("FAILED", report.failures);
}

}  // namespace convoy::tools::bench
