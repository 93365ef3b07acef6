#include "provider/runtime/service.h"

#include <algorithm>
#include <exception>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/lasting.h"
#include "core/engine/vector_device.h"
#include "core/p256/cpu/table_store.h"
#include "core/p256/workload.h"
#include "core/service/client.h"
#include "provider/runtime/key_tables.h"

namespace convoy::runtime {
namespace {

service::Connection& connection(const Settings& settings) {
  static Lasting<std::unique_ptr<service::Connection>> lasting;
  return *lasting.get([&] { return std::make_unique<service::Connection>(settings.service, settings.service_user); });
}

// A key earns its table here as it would on any other route, and its calls then stay in this process.
void credit_key_tables(const batch::Workload& workload, batch::Call& call) noexcept try {
  cpu::p256::TableStore& tables = cpu::p256::table_store();
  if (!workloads::is_p256(workload) || !tables.has_room()) return;
  std::vector<const workloads::P256Request*> without_table;
  for (std::size_t i = 0; i < call.requests.size(); ++i) {
    const batch::Item item = call.requests[i];
    const auto& request = item.request_as<workloads::P256Request>();
    const bool has_valid_key = call.outcomes[i].is_offloaded() &&
                               item.result_as<workloads::P256Result>().verdict != workloads::P256Verdict::kInvalidKey;
    if (has_valid_key && !tables.has_table(request)) without_table.push_back(&request);
  }
  if (!without_table.empty()) tables.credit(without_table);
} catch (const std::exception&) {
  // The keys carry on as new ones.
}

}  // namespace

bool is_client(const Settings& settings) {
  return !settings.service.empty() && settings.engine.enabled_operations != 0;
}

// Only now is it safe to write to stderr, which a server may later close or leave unread.
void connect_to_service(const Settings& settings) {
  const auto& failure = connection(settings).first_failure();
  if (!failure || failure->kind != service::Failure::Kind::kUntrusted) return;
  log_to_stderr("the service at " + settings.service + " " + failure->describe() + ", so nothing is sent to it");
}

void use_service(batch::Backends& backends, const Settings& settings) {
  backends.make_service = [&settings](const batch::Options& options, batch::Counters& counters) {
    return std::make_unique<service::Client>(connection(settings), options, counters, credit_key_tables);
  };
}

// A driver that fails is passed over if another has a GPU. If none has, the search fails, and is repeated.
void become_service(batch::Backends& backends, const Settings& settings) {
  const auto find = [&settings, finders = std::exchange(backends.finders, {}),
                     codes = std::exchange(backends.vector_codes, {})] {
    std::vector<std::unique_ptr<batch::Device>> devices;
    std::exception_ptr failure;
    for (const batch::Finder& finder : finders) {
      try {
        std::ranges::move(finder.find(), std::back_inserter(devices));
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
    }
    if (devices.empty() && failure) std::rethrow_exception(failure);
    if (!devices.empty() || codes.empty()) return devices;
    give_room_to_cpu_tables(settings);
    devices.push_back(batch::make_vector_device(codes, workloads::kVector));
    return devices;
  };
  backends.finders = {{.find = find, .survives_fork = false}};
}

}  // namespace convoy::runtime
