// Puts a run's counters into words.
#include <map>
#include <string_view>

#include "tools/run/run.h"
#include "tools/text.h"
#include "workloads/names.h"

namespace convoy::tools {
namespace {

std::string meaning_of(const std::string& reason) {
  const std::map<std::string_view, const char*> meanings = {
      {"below_crossover", "too few calls were in flight at once for a batch to pay"},
      {"unsupported", "a curve, size or mode that is not offloaded"},
      {"disabled", "the settings `backend` or `operations` keep it on the host"},
      {"no_device", "there is no device to offload to"},
      {"forked", "the process was forked after its parent had used the GPU"},
      {"overloaded", "the devices had more work than they could finish in time"},
      {"fault", "a device failed; the setting `log = stderr` says how"},
      {"starting", "the device was still starting"},
      {"shared_load", "free cores worked beside the device"},
      {"confirmation", "a rare case was left to the default provider"},
      {"no_resources", "the process was out of threads, descriptors or memory"},
  };
  return meanings.contains(reason) ? meanings.at(reason) : "";
}

std::uint64_t count_of(const Counters& counters, std::string_view group, std::string_view name) {
  const auto found = counters.find(std::string(group).append(".").append(name));
  return found == counters.end() ? 0 : found->second;
}

std::string where(const Counters& counters) {
  Cells headings(workloads::kRouteNames.begin(), workloads::kRouteNames.end());
  headings.insert(headings.end(), {"cpu", "batches"});
  std::vector<Cells> rows;
  for (const std::string_view operation : workloads::kOperationNames) {
    Cells row = {std::string(operation)};
    std::uint64_t total = 0;
    for (const std::string& heading : headings) {
      total += count_of(counters, operation, heading);
      row.push_back(with_commas(count_of(counters, operation, heading)));
    }
    if (total > 0) rows.push_back(std::move(row));
  }
  if (rows.empty()) return "  There was no call of a kind that Convoy offloads.\n";
  headings.insert(headings.begin(), "calls");
  rows.insert(rows.begin(), headings);
  return columns(rows, "l" + std::string(headings.size() - 1, 'r'));
}

std::string why(const Counters& counters) {
  constexpr std::string_view kPrefix = "cpu_because.";
  std::vector<Cells> rows;
  for (const auto& [name, count] : counters) {
    if (count > 0 && name == "device_faults") rows.push_back({name, with_commas(count), "batches were thrown away"});
    if (count == 0 || !name.starts_with(kPrefix)) continue;
    const std::string reason = name.substr(kPrefix.size());
    rows.push_back({reason, with_commas(count), meaning_of(reason)});
  }
  return rows.empty() ? "" : "convoy: why calls stayed on the CPU\n" + columns(rows, "lrl");
}

}  // namespace

std::string to_text(const RunReport& report) {
  std::string text =
      formatted("convoy: what went where, in %zu process%s\n", report.processes, report.processes == 1 ? "" : "es") +
      where(report.counters) + why(report.counters);
  if (report.processes == 0) {
    text =
        "convoy: no process reported. One reports if it reads OPENSSL_CONF with the system's OpenSSL 3, and ends by "
        "exit().\n  `convoy run -- convoy doctor` checks the configuration that it was given.\n";
  }
  if (report.kept_folder.empty()) return text;
  return text + "convoy: some processes are still running, and are not counted. They use " + report.kept_folder +
         ", so remove it after they end.\n";
}

}  // namespace convoy::tools
