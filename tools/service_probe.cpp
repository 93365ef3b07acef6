#include "tools/service_probe.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>

#include "batch/blocking_call.h"

namespace convoy::tools {
namespace {

using service::Trouble;

constexpr useconds_t kProbeInterval = 5000;

Problem problem_of(const Trouble& trouble, const std::string& path) {
  const std::string cause = "the service at " + path + " " + trouble.describe();
  const char* const admit = "Add this user to the socket's group, or start the program as root";
  switch (trouble.kind) {
    case Trouble::Kind::kUnreachable:
      return {"service_unreachable", cause,
              trouble.detail == EACCES ? admit : "Start `convoy serve` with that socket, or enable convoy.socket"};
    case Trouble::Kind::kUntrusted:
      return {"service_untrusted", cause, "If that user may see this program's keys, name it in service_user"};
    case Trouble::Kind::kMismatch:
      return {"service_mismatch", cause, "Restart the service and the program, so that both run the same Convoy"};
    case Trouble::Kind::kRefused:
      return {"service_refuses", cause, admit};
    case Trouble::Kind::kLost:
    case Trouble::Kind::kSilent:
      break;
  }
  return {"service_failed", cause, "Read the service's log, and restart it"};
}

std::string name_of(batch::Outcome reason) { return std::string(batch::kReasonNames.at(reason.index())); }

}  // namespace

ServiceProbe::ServiceProbe(const runtime::Settings& settings)
    : options_(settings.engine), connection_(settings.service, settings.service_user) {
  options_.log = [](const std::string&) {};
}

std::optional<Problem> ServiceProbe::problem() {
  for (const batch::Seconds end = batch::now() + options_.deadline; !client_.is_welcomed(); usleep(kProbeInterval)) {
    if (const auto trouble = client_.trouble()) return problem_of(*trouble, connection_.path());
    if (batch::now() > end) return problem_of({Trouble::Kind::kSilent}, connection_.path());
  }
  return std::nullopt;
}

std::optional<batch::Device::Traits> ServiceProbe::device_for(const batch::Workload& workload) {
  for (const batch::Seconds end = batch::now() + options_.start_deadline; batch::now() < end; usleep(kProbeInterval)) {
    const batch::Offer offer = client_.consult(workload, {});
    if (!offer.refusal) return {{offer.device_name, workloads::kService, offer.device.shares_cores}};
    if (const auto trouble = client_.trouble()) throw std::runtime_error("the service " + trouble->describe());
    if (offer.refusal == batch::Reason::kNoDevice) return std::nullopt;
    if (offer.refusal == batch::Reason::kFault) throw std::runtime_error("the service's device has failed");
  }
  throw std::runtime_error("the service's device did not start in time");
}

void ServiceProbe::run(const batch::Workload& workload, std::span<batch::Item> items) {
  for (batch::Item& item : items) {
    batch::BlockingCall call;
    const batch::Item sent =
        item.key ? call.requests.add(item.request.size(), item.result.size(), item.key->shared_from_this())
                 : call.requests.add(item.request.size(), item.result.size());
    std::ranges::copy(item.request, sent.request.begin());
    if (auto exchange = client_.send(workload, call)) call.wait_for(std::move(exchange));
    if (!call.outcomes[0].is_offloaded()) {
      const auto trouble = client_.trouble();
      throw std::runtime_error("the service " +
                               (trouble ? trouble->describe() : "handed a call back: " + name_of(call.outcomes[0])));
    }
    std::ranges::copy(sent.result, item.result.begin());
  }
}

}  // namespace convoy::tools
