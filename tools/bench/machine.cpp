// Names the hardware and the settings that figures come from.
#include <openssl/crypto.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "runtime/backends.h"
#include "tools/bench/session.h"
#include "tools/hardware.h"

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

}  // namespace

Device describe_device(const batch::Device::Traits& traits) {
  const Hardware otherwise = traits.route == workloads::kVector ? Hardware::kCpu : Hardware::kStandIn;
  return {traits.name, std::string(workloads::kRouteNames[traits.route]), is_gpu(traits) ? Hardware::kGpu : otherwise};
}

Machine describe_machine(const runtime::Settings& settings) {
  Machine machine{processor_name(), batch::available_cores(), OpenSSL_version(OPENSSL_VERSION)};
  for (const batch::Finder& finder : runtime::finders_for(settings)) {
    for (const auto& device : finder.find()) machine.devices.push_back(describe_device(device->traits()));
  }
  for (const batch::VectorCode* code : runtime::vector_codes_for(settings)) {
    if (std::ranges::count(machine.devices, code->name(), &Device::name) > 0) continue;
    machine.devices.push_back(describe_device(traits_of(*code)));
  }
  for (char** entry = environ; *entry; ++entry) {
    if (std::string_view(*entry).starts_with("CONVOY_")) machine.variables.emplace_back(*entry);
  }
  return machine;
}

}  // namespace convoy::tools::bench
