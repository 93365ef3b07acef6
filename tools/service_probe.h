// Asks the service that the settings name what it can do, as a client would.
#pragma once

#include <optional>
#include <span>

#include "core/engine/device.h"
#include "core/service/client.h"
#include "provider/runtime/settings.h"
#include "tools/extension.h"

namespace convoy::tools {

class ServiceProbe {
 public:
  explicit ServiceProbe(const runtime::Settings& settings);

  // Why this user's programs cannot use the service. Waits for its welcome, until the deadline.
  std::optional<Problem> problem();

  // The device that takes the workload, if there is one. Waits for it to start, and throws if it fails to.
  std::optional<engine::Device::Traits> device_for(const engine::Workload& workload);

  // Throws unless the service answers them all.
  void run(const engine::Workload& workload, std::span<engine::Item> items);

 private:
  engine::Options options_;
  engine::Counters counters_{options_};
  service::Connection connection_;
  service::Client client_{connection_, options_, counters_};
};

}  // namespace convoy::tools
