// What the service reads from its clients. A message is refused whole, or gives items that no back end fails on.
#include <algorithm>

#include "core/algorithms.h"
#include "core/estate/workload.h"
#include "core/p256/workload.h"
#include "core/rsa/workload.h"
#include "core/service/messages.h"
#include "test/fuzz/fuzz.h"

namespace convoy::test {
namespace {

using rsa::RsaKind;
using rsa::RsaWorkload;

std::vector<service::Message> make_valid_messages() {
  const engine::Workload* const workloads[] = {
      &p256::p256_verify(), RsaWorkload::of(RsaKind::kPublic, 1024), RsaWorkload::of(RsaKind::kPrivate, 1024),
      RsaWorkload::of(RsaKind::kProductCheck, 2048), &estate::EstateWorkload::of({CONVOY_ESTATE_TWEAES_128, true}, 0)};
  std::vector<service::Message> messages;
  for (const engine::Workload* workload : workloads) {
    engine::RequestBuffer requests;
    while (requests.size() < std::min<std::size_t>(service::most_requests(*workload), 2)) {
      workload->add_known_request(0, requests);
      service::write_requests(*workload, requests, requests.size() > 1, messages.emplace_back());
    }
  }
  return messages;
}

service::Message nearly_valid(Input& input) {
  static const std::vector<service::Message> valid = make_valid_messages();
  service::Message message = input.choice(valid);
  input.spoil(std::span(message).first(sizeof(service::RequestsHead) + sizeof(service::ItemHead) + 16));
  input.spoil(message);
  if (input.byte() % 8 == 7) message.resize(input.byte() * (message.size() + 8) / 255);
  return message;
}

void fuzz_notice(Input& input) {
  service::Message message(sizeof(service::Notice));
  message[0] = input.byte() % 4;
  input.spoil(message);
  const auto notice = service::read_notice(message);
  if (!notice || notice->kind != service::Notice::Kind::kReport) return;
  check(notice->workload < engine::kMostWorkloads && notice->used_cores >= 0, "a report's figures are in range");
}

}  // namespace

void fuzz(Input input) {
  fuzz_notice(input);
  const auto message =
      input.byte() % 8 == 7 ? service::Message(input.rest().begin(), input.rest().end()) : nearly_valid(input);
  engine::RequestBuffer requests;
  const auto read_key = [](const engine::Workload& workload, std::uint64_t, Bytes key) {
    return workload.read_key(key);
  };
  const auto read = service::read_requests(message, read_key, requests);
  if (!read) return;
  check(service::most_answer_bytes(requests) <= 3 * service::kMostMessageBytes, "an answer's size is bounded");
  if (!read->are_admitted) return;

  std::vector<engine::Item> items(requests.size());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  const engine::Workload& workload = *read->workload;
  check(std::ranges::all_of(items, [&](const auto& item) { return workload.is_well_formed(item); }),
        "it is well formed");
  for (const engine::VectorCode* code : vector_codes()) {
    if (!code->takes(workload) || items.empty()) continue;
    code->run(workload, std::span(items).first(std::min(items.size(), code->speeds(workload).back().requests)));
  }
}

}  // namespace convoy::test
