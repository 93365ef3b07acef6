// Names the hardware and the settings that figures come from.
#include <openssl/crypto.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "core/algorithms.h"
#include "core/base/cores.h"
#include "core/engine/vector_device.h"
#include "provider/runtime/backends.h"
#include "provider/runtime/service.h"
#include "tools/bench/session.h"
#include "tools/hardware.h"
#include "tools/service_probe.h"

namespace convoy::tools::bench {
namespace {

// Arm's kernel names no model.
std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(": ") + 2);
  }
  utsname system{};
  uname(&system);
  return system.machine;
}

// All its workloads go to devices of one kind.
Device describe_service(const runtime::Settings& settings) {
  ServiceProbe service(settings);
  if (const auto problem = service.problem()) throw std::runtime_error(problem->cause + ". " + problem->cure);
  for (const engine::Workload* workload : typical_workloads()) {
    if (const auto device = service.device_for(*workload)) return describe_device(*device);
  }
  throw std::runtime_error("the service has no device");
}

}  // namespace

Device describe_device(const engine::Device::Traits& traits) {
  const bool is_cpu_code = traits.route == kVector || traits.name == engine::kVectorDeviceName;
  const Hardware otherwise = is_cpu_code ? Hardware::kCpu : Hardware::kStandIn;
  return {traits.name, std::string(kRouteNames[traits.route]), is_gpu(traits) ? Hardware::kGpu : otherwise};
}

Machine describe_machine(const runtime::Settings& settings) {
  Machine machine{processor_name(), available_cores(), OpenSSL_version(OPENSSL_VERSION)};
  if (runtime::is_client(settings)) machine.devices.push_back(describe_service(settings));
  if (const engine::Finder finder = runtime::finder_for(settings)) {
    for (const auto& device : finder()) machine.devices.push_back(describe_device(device->traits()));
  }
  for (const engine::VectorCode* code : runtime::vector_codes_for(settings)) {
    if (std::ranges::count(machine.devices, code->name(), &Device::name) > 0) continue;
    machine.devices.push_back(describe_device(traits_of(*code)));
  }
  for (char** entry = environ; *entry; ++entry) {
    if (std::string_view(*entry).starts_with("CONVOY_")) machine.variables.emplace_back(*entry);
  }
  return machine;
}

}  // namespace convoy::tools::bench
