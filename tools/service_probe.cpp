#include "tools/service_probe.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>

#include "core/engine/blocking_call.h"

namespace convoy::tools {
namespace {

using service::Failure;

constexpr useconds_t kProbeInterval = 5000;

Problem problem_of(const Failure& failure, const std::string& path) {
  const std::string cause = "the service at " + path + " " + failure.describe();
  const char* const admit = "Add this user to the socket's group, or start the program as root";
  switch (failure.kind) {
    case Failure::Kind::kUnreachable:
      return {"service_unreachable", cause,
              failure.detail == EACCES ? admit : "Start `convoy serve` with that socket, or enable convoy.socket"};
    case Failure::Kind::kUntrusted:
      return {"service_untrusted", cause, "If that user may see this program's keys, name it in service_user"};
    case Failure::Kind::kMismatch:
      return {"service_mismatch", cause, "Restart the service and the program, so that both run the same Convoy"};
    case Failure::Kind::kRefused:
      return {"service_refuses", cause, admit};
    case Failure::Kind::kStopped:
    case Failure::Kind::kLost:
    case Failure::Kind::kSilent:
      break;
  }
  return {"service_failed", cause, "Read the service's log, and restart it"};
}

std::string name_of(engine::Outcome reason) { return std::string(engine::kReasonNames.at(reason.index())); }

}  // namespace

ServiceProbe::ServiceProbe(const runtime::Settings& settings)
    : options_(settings.engine), connection_(settings.service, settings.service_user) {
  options_.log = [](const std::string&) {};
}

std::optional<Problem> ServiceProbe::problem() {
  for (const engine::Seconds end = engine::now() + options_.deadline; !client_.poll_welcome(); usleep(kProbeInterval)) {
    if (const auto failure = client_.failure()) return problem_of(*failure, connection_.path());
    if (engine::now() > end) return problem_of({Failure::Kind::kSilent}, connection_.path());
  }
  return std::nullopt;
}

std::optional<engine::Device::Traits> ServiceProbe::device_for(const engine::Workload& workload) {
  if (workload.traits().stays_on_cpu) return std::nullopt;
  for (const engine::Seconds end = engine::now() + options_.start_deadline; engine::now() < end;
       usleep(kProbeInterval)) {
    const engine::Offer offer = client_.consult(workload, {});
    if (!offer.refusal) return {{offer.device_name, kService, offer.device.shares_cores}};
    if (const auto failure = client_.failure()) throw std::runtime_error("the service " + failure->describe());
    if (offer.refusal == engine::Reason::kNoDevice) return std::nullopt;
    if (offer.refusal == engine::Reason::kFault) throw std::runtime_error("the service's device has failed");
  }
  throw std::runtime_error("the service's device did not start in time");
}

void ServiceProbe::run(const engine::Workload& workload, std::span<engine::Item> items) {
  for (engine::Item& item : items) {
    engine::BlockingCall call;
    const engine::Item sent =
        item.key ? call.requests.add(item.request.size(), item.result.size(), item.key->shared_from_this())
                 : call.requests.add(item.request.size(), item.result.size());
    std::ranges::copy(item.request, sent.request.begin());
    if (auto exchange = client_.send(workload, call)) call.wait_for(std::move(exchange));
    if (!call.outcomes[0].is_offloaded()) {
      const auto failure = client_.failure();
      throw std::runtime_error("the service " +
                               (failure ? failure->describe() : "handed a call back: " + name_of(call.outcomes[0])));
    }
    std::ranges::copy(sent.result, item.result.begin());
  }
}

}  // namespace convoy::tools
