#include "tools/counter_tables.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "core/operations.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

struct Explanation {
  const char* meaning = "";
  const char* advice = nullptr;  // What would let more calls gain, if anything would.
};

Explanation explain(std::string_view reason) {
  const std::map<std::string_view, Explanation> explanations = {
      {"below_crossover",
       {"there were too few calls so far, or at once, for Convoy's code to pay",
        "More calls would gain if each process made more of them, reused its keys, or made several at once."}},
      {"unsupported",
       {"Convoy does not speed up this curve, key size or padding",
        "More calls would gain with P-256 keys, or RSA keys of 2,048 to 4,096 bits."}},
      {"disabled",
       {"the settings keep it on the host",
        "More calls would gain if the settings `operations` and `backend` allowed them."}},
      {"no_device",
       {"there is no device, or no service, to offload to",
        "More calls may gain with a GPU. `convoy doctor` says which it finds."}},
      {"forked",
       {"the process was forked after its parent had used the GPU",
        "More calls would gain if the program forked before its first calls, or used `convoy serve`."}},
      {"overloaded", {"the devices had more work than they could finish in time"}},
      {"fault",
       {"a device or the service failed",
        "More calls would gain if that were fixed. `CONVOY_LOG=stderr` says how it failed."}},
      {"starting", {"the device was still starting", "More calls would gain in a process that runs for longer."}},
      {"shared_load", {"free cores worked beside the device"}},
      {"confirmation", {"a rare case was left to OpenSSL"}},
      {"no_resources",
       {"the process was out of threads, descriptors or memory",
        "More calls would gain if the process were allowed more of those."}},
  };
  return explanations.contains(reason) ? explanations.at(reason) : Explanation();
}

std::uint64_t count_of(const Counters& counters, std::string_view group, std::string_view name) {
  const auto found = counters.find(std::string(group).append(".").append(name));
  return found == counters.end() ? 0 : found->second;
}

std::uint64_t calls_on(const Counters& counters, std::string_view route) {
  std::uint64_t calls = 0;
  for (const std::string_view operation : kOperationNames) calls += count_of(counters, operation, route);
  return calls;
}

std::uint64_t count_of_all_calls(const Counters& counters) {
  std::uint64_t calls = calls_on(counters, "cpu");
  for (const std::string_view route : kRouteNames) calls += calls_on(counters, route);
  return calls;
}

std::string summary_of(const Counters& counters) {
  const std::uint64_t all = count_of_all_calls(counters);
  const bool has_vector = calls_on(counters, kRouteNames[kVector]) > 0;
  return "  Convoy answered " + with_commas(all - calls_on(counters, "cpu")) + " of " + with_commas(all) +
         (all == 1 ? " call." : " calls.") + (has_vector ? " The column `vector` is its own CPU code.\n" : "\n");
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
    return "  Convoy saw no P-256, RSA or ESTATE call. If the program made some, they bypassed the providers: it uses\n"
           "  older functions such as ECDSA_verify or RSA_sign, or has its own copy of libcrypto. No setting changes\n"
           "  that. But if it went on in the background, as a daemon does, run it in the foreground.\n";
  }
  std::ranges::replace(headings, std::string("cpu"), std::string("OpenSSL"));
  headings.insert(headings.begin(), "calls");
  rows.insert(rows.begin(), headings);
  return columns(rows, "l" + std::string(headings.size() - 1, 'r')) + summary_of(counters);
}

std::string table_of_reasons(const Counters& counters) {
  constexpr std::string_view kPrefix = "cpu_because.";
  std::vector<Cells> rows;
  std::string advice;
  std::uint64_t most = 0;
  for (const auto& [name, count] : counters) {
    if (count > 0 && name == "device_faults") rows.push_back({name, with_commas(count), "batches were thrown away"});
    if (count == 0 || !name.starts_with(kPrefix)) continue;
    const std::string reason = name.substr(kPrefix.size());
    const Explanation explanation = explain(reason);
    rows.push_back({reason, with_commas(count), explanation.meaning});
    if (count <= most || !explanation.advice) continue;
    most = count;
    advice = formatted("  %s\n", explanation.advice);
  }
  return columns(rows, "lrl") + (10 * most > count_of_all_calls(counters) ? advice : "");
}

std::string count_of_processes(std::uint64_t count) {
  return with_commas(count) + (count == 1 ? " process" : " processes");
}

}  // namespace convoy::tools
