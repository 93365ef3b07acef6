#include "provider/runtime/service.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/lasting.h"
#include "core/engine/vector_device.h"
#include "core/service/client.h"
#include "provider/runtime/key_tables.h"

namespace convoy::runtime {
namespace {

service::Connection& connection(const Settings& settings) {
  static Lasting<std::unique_ptr<service::Connection>> lasting;
  return *lasting.get([&] { return std::make_unique<service::Connection>(settings.service, settings.service_user); });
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

void use_service(engine::Backends& backends, const Settings& settings) {
  backends.make_service = [&settings](const engine::Options& options, engine::Counters& counters) {
    return std::make_unique<service::Client>(connection(settings), options, counters);
  };
}

void become_service(engine::Backends& backends, const Settings& settings) {
  backends.finder = [&settings, gpus = backends.finder, codes = std::exchange(backends.vector_codes, {})] {
    engine::Devices devices = gpus ? gpus() : engine::Devices();
    if (!devices.empty() || codes.empty()) return devices;
    give_room_to_cpu_tables(settings);
    devices.push_back(engine::make_vector_device(codes, kVector));
    return devices;
  };
}

}  // namespace convoy::runtime
