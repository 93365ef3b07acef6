// Live counters for people.
#include <cmath>
#include <ctime>

#include "tools/counter_tables.h"
#include "tools/stats/totals.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

std::string table_of_batches(const ProgramTotals& program) {
  const auto size = [](double bound) {
    return std::isinf(bound) ? "huge" : with_commas(static_cast<std::uint64_t>(bound));
  };
  const auto time = [](double microseconds) {
    return std::isinf(microseconds) ? "long" : with_prefix(microseconds / 1e6, "s");
  };
  std::vector<Cells> rows = {{"batches", "", "count", "mean size", "p99 size", "mean wait", "p99 wait"}};
  for (const auto& [operation, route, sizes, waits] : program.batches()) {
    Cells& row = rows.emplace_back(Cells{operation, route, with_commas(sizes.count()), formatted("%.1f", sizes.mean()),
                                         size(sizes.bound_for(0.99))});
    if (waits.count() > 0) row.insert(row.end(), {time(waits.mean()), time(waits.bound_for(0.99))});
  }
  return rows.size() > 1 ? columns(rows, "llrrrrr") : "";
}

std::string in_utc(std::uint64_t unix_time) {
  const auto moment = static_cast<std::time_t>(unix_time);
  std::tm parts{};
  char text[32] = {};
  if (gmtime_r(&moment, &parts)) std::strftime(text, sizeof text, "%F %T UTC", &parts);
  return text;
}

std::string line_of_device(const std::string& name, const DeviceTotals& device) {
  std::string states;
  for (const auto& [phase, processes] : device.processes) {
    states.append(states.empty() ? "" : ", ").append(phase).append(" in ").append(count_of_processes(processes));
  }
  std::string text = "  " + name + ": " + (states.empty() ? "not in use" : states) + "\n";
  if (device.errors > 0)
    text += "    last error, at " + in_utc(device.last_error_time) + ": " + device.last_error + "\n";
  return text;
}

std::string line_of_growth(const ProgramTotals& program, const ProgramTotals& earlier) {
  std::uint64_t all = 0, offloaded = 0;
  for (std::size_t operation = 0; operation < program.calls.size(); ++operation) {
    for (std::size_t outcome = 0; outcome < runtime::live::kOutcomes; ++outcome) {
      const std::uint64_t now = program.calls[operation][outcome];
      const std::uint64_t grown = now - std::min(now, earlier.calls[operation][outcome]);
      all += grown;
      if (outcome >= engine::kReasonNames.size()) offloaded += grown;
    }
  }
  return "  in the last second: " + with_commas(all) + " calls, " + with_commas(offloaded) + " answered by Convoy\n";
}

std::string section_of(const std::string& name, const ProgramTotals& program, const Totals* earlier) {
  const Counters counters = program.counters();
  std::string text = name + ", " + count_of_processes(program.processes) + " so far\n";
  if (earlier && earlier->programs.contains(name)) text += line_of_growth(program, earlier->programs.at(name));
  text += table_of_routes(counters) + table_of_reasons(counters) + table_of_batches(program);
  if (program.tables > 0) {
    text +=
        "  key tables: " + with_commas(program.tables) + ", in " + with_commas(program.table_bytes >> 10) + " KiB\n";
  }
  for (const auto& [device, total] : program.devices) text += line_of_device(device, total);
  return text;
}

}  // namespace

std::string to_text(const Totals& totals, const Totals* earlier) {
  std::string text =
      totals.programs.empty() ? "No process has counters here. Its `live_stats` must name this folder.\n" : "";
  for (const auto& [name, program] : totals.programs)
    text += (text.empty() ? "" : "\n") + section_of(name, program, earlier);
  for (const auto& [file, cause] : totals.skipped)
    text += formatted("\nLeft out %s: %s\n", file.c_str(), cause.c_str());
  return text;
}

}  // namespace convoy::tools
