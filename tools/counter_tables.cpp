#include "tools/counter_tables.h"

#include <map>
#include <string_view>

#include "core/operations.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

std::string meaning_of(const std::string& reason) {
  const std::map<std::string_view, const char*> meanings = {
      {"below_crossover", "too few calls were in flight at once for a batch to pay"},
      {"unsupported", "a curve, size or mode that is not offloaded"},
      {"disabled", "the settings keep it on the host"},
      {"no_device", "there is no device, or no service, to offload to"},
      {"forked", "the process was forked after its parent had used the GPU"},
      {"overloaded", "the devices had more work than they could finish in time"},
      {"fault", "a device or the service failed; the settings `log` and `live_stats` say how"},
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

}  // namespace

std::string table_of_routes(const Counters& counters) {
  Cells headings(kRouteNames.begin(), kRouteNames.end());
  headings.insert(headings.end(), {"cpu", "batches"});
  std::vector<Cells> rows;
  for (const std::string_view operation : kOperationNames) {
    Cells row = {std::string(operation)};
    std::uint64_t total = 0;
    for (const std::string& heading : headings) {
      total += count_of(counters, operation, heading);
      row.push_back(with_commas(count_of(counters, operation, heading)));
    }
    if (total > 0) rows.push_back(std::move(row));
  }
  if (rows.empty()) {
    return "  There was no call of a kind that Convoy offloads. Old functions such as ECDSA_verify never reach it.\n";
  }
  headings.insert(headings.begin(), "calls");
  rows.insert(rows.begin(), headings);
  return columns(rows, "l" + std::string(headings.size() - 1, 'r'));
}

std::string table_of_reasons(const Counters& counters) {
  constexpr std::string_view kPrefix = "cpu_because.";
  std::vector<Cells> rows;
  for (const auto& [name, count] : counters) {
    if (count > 0 && name == "device_faults") rows.push_back({name, with_commas(count), "batches were thrown away"});
    if (count == 0 || !name.starts_with(kPrefix)) continue;
    const std::string reason = name.substr(kPrefix.size());
    rows.push_back({reason, with_commas(count), meaning_of(reason)});
  }
  return columns(rows, "lrl");
}

std::string count_of_processes(std::uint64_t count) {
  return with_commas(count) + (count == 1 ? " process" : " processes");
}

}  // namespace convoy::tools
