// Lists the devices, and runs the known answers of each operation on those that the settings choose.
#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "batch/self_test.h"
#include "gpu/gpu_device.h"
#include "runtime/backends.h"
#include "tools/doctor/doctor.h"
#include "tools/hardware.h"
#include "workloads/estate/workload.h"
#include "workloads/p256/workload.h"
#include "workloads/rsa/workload.h"

namespace convoy::tools {
namespace {

using runtime::Backend;

// A driver may hang, so `work` runs on a thread of its own, and must own all that it uses.
template <class Work>
auto before_deadline(const runtime::Settings& settings, Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  if (result.wait_for(std::chrono::duration<double>(settings.engine.start_deadline)) != std::future_status::ready) {
    throw std::runtime_error("the driver does not answer");
  }
  return result.get();
}

// The usual size of each operation. The provider tests any other before its first batch.
std::vector<const batch::Workload*> typical_workloads(const runtime::Settings& settings) {
  using namespace workloads;
  std::vector<const batch::Workload*> all = {&p256_verify(), RsaWorkload::of(RsaKind::kPublic, 2048),
                                             RsaWorkload::of(RsaKind::kPrivate, 2048)};
  for (std::size_t variant = 0; variant < estate::kVariantCount; ++variant) {
    all.push_back(&EstateWorkload::of({static_cast<estate::Variant>(variant), false}, 0));
  }
  std::erase_if(all, [&](const batch::Workload* workload) {
    return (settings.engine.enabled_operations >> workload->traits().operation & 1) == 0;
  });
  return all;
}

DeviceFinding finding_for(const batch::Device::Traits& device, bool is_chosen) {
  return {device.name, std::string(workloads::kRouteNames[device.route]), is_gpu(device), is_chosen};
}

void test_device(const runtime::Settings& settings, const std::shared_ptr<batch::Device>& device,
                 Diagnosis& diagnosis) {
  DeviceFinding& finding = diagnosis.devices.emplace_back(finding_for(device->traits(), true));
  const auto streams = std::make_shared<std::vector<std::unique_ptr<batch::Stream>>>();
  for (const batch::Workload* workload : typical_workloads(settings)) {
    if (device->capacity(*workload) == 0) continue;
    SelfTest& test = finding.self_tests.emplace_back(SelfTest{workload->traits().name});
    try {
      before_deadline(settings, [device, streams, workload] {
        if (streams->empty()) *streams = device->open();
        batch::self_test(device->traits(), *streams->front(), *workload, device->capacity(*workload));
      });
    } catch (const std::exception& problem) {
      test.failure = problem.what();
      diagnosis.problems.push_back({"self_test_failed", finding.name + " failed its self-test: " + test.failure,
                                    "Check the card and its driver. Meanwhile the CPU answers in its place"});
      return;
    }
  }
}

void list_others(const runtime::Settings& settings, Backend backend, Diagnosis& diagnosis) {
  const std::vector<DeviceFinding> listed = diagnosis.devices;
  try {
    for (const gpu::Adapter& adapter : before_deadline(settings, [=] { return runtime::gpu_adapters(backend); })) {
      DeviceFinding other = finding_for(gpu::GpuDevice(adapter).traits(), false);
      const auto is_same = [&](const auto& known) { return known.name == other.name && known.route == other.route; };
      if (std::ranges::none_of(listed, is_same)) diagnosis.devices.push_back(std::move(other));
    }
  } catch (const std::exception&) {
    // If the settings need this driver, its failure has been reported.
  }
}

}  // namespace

void check_devices(const runtime::Settings& settings, Diagnosis& diagnosis) {
  bool drivers_work = true;
  for (const batch::Finder& finder : runtime::finders_for(settings)) {
    try {
      for (auto& device : before_deadline(settings, finder.find)) test_device(settings, std::move(device), diagnosis);
    } catch (const std::exception& problem) {
      drivers_work = false;
      diagnosis.problems.push_back({"driver_failed", std::string("a GPU driver failed: ") + problem.what(),
                                    "Repair or remove the driver. Meanwhile the CPU answers"});
    }
  }
  const bool names_devices =
      settings.backend != Backend::kNone && (settings.backend != Backend::kAuto || !settings.devices.empty());
  if (names_devices && drivers_work && diagnosis.devices.empty()) {
    diagnosis.problems.push_back({"no_device", "no device matches the settings `backend` and `devices`",
                                  "Install the device's driver, or leave both settings out"});
  }
  for (const Backend backend : {Backend::kCuda, Backend::kOpenCl}) list_others(settings, backend, diagnosis);
}

}  // namespace convoy::tools
