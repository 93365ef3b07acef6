// What a client reads from the service. A message is refused, and changes nothing, or gives figures fit to route by.
#include <algorithm>
#include <cmath>

#include "core/operations.h"
#include "core/p256/workload.h"
#include "core/service/messages.h"
#include "test/fuzz/fuzz.h"

namespace convoy::test {
namespace {

using engine::Outcome;
using engine::Reason;

void fuzz_offer(Input& input) {
  const engine::Offer valid{std::nullopt, "a GPU", {{1e-3, 1e-6}, 4096}, 0, {32, 1000, 2, 1}};
  const service::OfferMessage written = service::write_offer(p256::p256_verify(), valid);
  const Bytes bytes = service::bytes_of_message(written);
  service::Message message(bytes.begin(), bytes.end());
  input.spoil(message);
  const auto offer = service::read_offer(service::read_plain<service::OfferMessage>(message).value());
  if (!offer || offer->refusal) return;
  check(std::isfinite(offer->latency()) && offer->latency() > 0, "an offer has a latency");
  check(offer->device_name.find_first_of("\n\033") == std::string::npos, "a device's name can be printed");
}

void fuzz_answer(Input& input) {
  engine::RequestBuffer requests;
  std::vector<Outcome> sent;
  for (int count = 1 + input.byte() % 4; count > 0; --count) {
    requests.add(16, input.byte() % 32);
    sent.push_back(input.byte() % 2 ? Outcome::route(kCuda) : Reason::kOverloaded);
  }
  service::Message message;
  service::write_answer(requests, sent, message);
  input.spoil(message);
  if (input.byte() % 4 == 3) message.resize(input.byte());

  std::vector<Outcome> outcomes(sent.size(), Reason::kForked);
  const bool is_read = service::read_answer(message, requests, outcomes).has_value();
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    check(is_read == (outcomes[i] != Reason::kForked), "every outcome is filled in, or none");
    check(!outcomes[i].is_offloaded() || outcomes[i] == Outcome::route(kService), "the route is the service");
    check(outcomes[i].is_offloaded() || std::ranges::count(requests[i].result, 0) == std::ssize(requests[i].result),
          "only an answered request gets a result");
  }
}

}  // namespace

void fuzz(Input input) {
  fuzz_offer(input);
  fuzz_answer(input);
}

}  // namespace convoy::test
