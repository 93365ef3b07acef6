#include "core/service/messages.h"

#include <algorithm>
#include <initializer_list>

#include "core/algorithms.h"
#include "core/operations.h"

namespace convoy::service {
namespace {

using engine::Outcome;
using engine::Reason;

constexpr std::uint64_t kMostCallers = 1 << 30;

// False for a NaN.
bool are_in_range(std::initializer_list<double> figures) {
  return std::ranges::all_of(figures, [](double figure) { return figure >= 0 && figure <= 1e12; });
}

Status status_of(Outcome outcome) { return outcome.is_offloaded() ? 0 : static_cast<Status>(outcome.index() + 1); }
bool is_status(Status status) { return status <= engine::kReasonNames.size(); }

// What the service cannot or may not do is, to its client, the lack of a device.
Reason reason_of(Status status) {
  const auto reason = static_cast<Reason>(status - 1);
  const bool is_lack = reason == Reason::kUnsupported || reason == Reason::kDisabled || reason == Reason::kForked;
  return is_lack ? Reason::kNoDevice : reason;
}

// Takes so many bytes off the front, if there are that many.
std::optional<Bytes> take(Bytes& rest, std::size_t size) {
  if (size > rest.size()) return std::nullopt;
  const Bytes taken = rest.first(size);
  rest = rest.subspan(size);
  return taken;
}

template <class Plain>
std::optional<Plain> take_plain(Bytes& rest) {
  return read_plain<Plain>(take(rest, sizeof(Plain)).value_or(Bytes()));
}

void append(Message& out, Bytes bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); }

}  // namespace

std::optional<Greeting> read_greeting(Bytes message) {
  const auto greeting = take_plain<Greeting>(message);
  return greeting && greeting->magic == Greeting().magic ? greeting : std::nullopt;
}

std::optional<Notice> read_notice(Bytes message) {
  const auto notice = read_plain<Notice>(message);
  if (!notice || notice->kind == Notice::Kind::kChannel || notice->kind == Notice::Kind::kForgetKey) return notice;
  const bool is_report =
      notice->kind == Notice::Kind::kReport && workload_with_id(notice->workload) &&
      are_in_range({notice->calls_per_second, notice->saved_cores, notice->interval, notice->used_cores});
  return is_report ? notice : std::nullopt;
}

OfferMessage write_offer(const engine::Workload& workload, const engine::Offer& offer) {
  OfferMessage message{.workload = static_cast<std::uint32_t>(workload.id()),
                       .status = offer.refusal ? status_of(*offer.refusal) : Status{0},
                       .shares_cores = offer.device.shares_cores,
                       .capacity = offer.device.capacity,
                       .callers = offer.host.callers,
                       .fixed_cost = offer.device.cost.fixed,
                       .cost_per_request = offer.device.cost.per_request,
                       .load_limit = offer.device.load_limit,
                       .wait = offer.device.wait,
                       .core_time = offer.core_time,
                       .calls_per_second = offer.host.calls_per_second,
                       .used_cores = offer.host.used_cores,
                       .utilisation = offer.host.utilisation};
  offer.device_name.copy(message.device_name.data(), message.device_name.size());
  return message;
}

std::optional<engine::Offer> read_offer(const OfferMessage& message) {
  if (!is_status(message.status) || message.workload >= engine::kMostWorkloads) return std::nullopt;
  if (message.status != 0) return engine::Offer{.refusal = reason_of(message.status)};
  const bool is_sound = are_in_range({message.fixed_cost, message.cost_per_request, message.wait, message.core_time,
                                      message.calls_per_second, message.used_cores, message.utilisation}) &&
                        message.cost_per_request >= 1e-15 && message.load_limit >= 0.01 && message.load_limit <= 1 &&
                        message.capacity > 0 && message.capacity <= kMostCallers && message.callers <= kMostCallers;
  if (!is_sound) return std::nullopt;
  const auto is_printable = [](unsigned char letter) { return letter >= ' ' && letter <= '~'; };
  return engine::Offer{
      .refusal = std::nullopt,
      .device_name = {message.device_name.begin(), std::ranges::find_if_not(message.device_name, is_printable)},
      .device = {{message.fixed_cost, message.cost_per_request},
                 message.capacity,
                 message.shares_cores != 0,
                 message.load_limit,
                 message.wait},
      .core_time = message.core_time,
      .host = {message.callers, message.calls_per_second, message.used_cores, message.utilisation}};
}

std::size_t most_requests(const engine::Workload& workload) {
  const std::size_t bytes = sizeof(ItemHead) + workload.key_bytes() + workload.traits().item_bytes;
  const auto by_work = static_cast<std::size_t>(kMostMessageWork / workload.traits().cpu_seconds);
  return std::max<std::size_t>(std::min((kMostMessageBytes - sizeof(RequestsHead)) / bytes, by_work), 1);
}

bool write_requests(const engine::Workload& workload, engine::RequestBuffer& requests, bool is_array_piece,
                    Message& out) {
  if (requests.size() > most_requests(workload)) return false;
  const RequestsHead head{static_cast<std::uint16_t>(workload.id()), is_array_piece,
                          static_cast<std::uint32_t>(requests.size())};
  append(out, bytes_of_message(head));
  const engine::Key* last_key = nullptr;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const engine::Item item = requests[i];
    const ItemHead item_head{static_cast<std::uint32_t>(item.request.size()),
                             static_cast<std::uint32_t>(item.result.size()), item.key ? item.key->serial() : 0};
    append(out, bytes_of_message(item_head));
    if (item.key && item.key != last_key) {
      out.resize(out.size() + workload.key_bytes());
      workload.write_key(*item.key, std::span(out).last(workload.key_bytes()));
      last_key = item.key;
    }
    append(out, item.request);
  }
  return out.size() <= kMostMessageBytes;
}

std::optional<ReadHead> read_head(Bytes message) {
  const auto head = take_plain<RequestsHead>(message);
  const engine::Workload* workload = head ? workload_with_id(head->workload) : nullptr;
  if (!workload || head->count == 0 || head->count > (head->is_array_piece ? most_requests(*workload) : 1)) {
    return std::nullopt;
  }
  return ReadHead{workload, head->count, head->is_array_piece != 0};
}

std::optional<ReadRequests> read_requests(Bytes message, const KeyFinder& find_key, engine::RequestBuffer& requests) {
  const auto head = read_head(message);
  if (!head) return std::nullopt;
  message = message.subspan(sizeof(RequestsHead));
  const engine::Workload* workload = head->workload;
  bool are_admitted = true;
  std::optional<std::uint64_t> serial;
  std::shared_ptr<const engine::Key> key;
  while (requests.size() < head->count) {
    const auto item = take_plain<ItemHead>(message);
    if (!item || std::uint64_t{item->request_size} + item->result_size > workload->traits().item_bytes) {
      return std::nullopt;
    }
    if (workload->key_bytes() > 0 && item->key_serial != serial) {
      const auto written = take(message, workload->key_bytes());
      if (!written) return std::nullopt;
      serial = item->key_serial;
      key = are_admitted ? find_key(*workload, *serial, *written) : nullptr;
    }
    const auto request = take(message, item->request_size);
    if (!request || request->empty()) return std::nullopt;
    const engine::Item copy =
        key ? requests.add(request->size(), item->result_size, key) : requests.add(request->size(), item->result_size);
    std::ranges::copy(*request, copy.request.begin());
    are_admitted = are_admitted && workload->admit(copy);
  }
  if (!message.empty()) return std::nullopt;
  return ReadRequests{workload, head->is_array_piece, are_admitted};
}

std::size_t most_answer_bytes(engine::RequestBuffer& requests) {
  std::size_t size = requests.size() + sizeof(engine::Seconds);
  for (std::size_t i = 0; i < requests.size(); ++i) size += requests[i].result.size();
  return size;
}

void write_answer(engine::RequestBuffer& requests, std::span<const Outcome> outcomes, Message& out) {
  for (const Outcome outcome : outcomes) out.push_back(status_of(outcome));
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].is_offloaded()) append(out, requests[i].result);
  }
  append(out, bytes_of_message(engine::now()));
}

Message write_refusal(std::size_t count, Reason reason) {
  Message out(count, status_of(reason));
  append(out, bytes_of_message(engine::now()));
  return out;
}

std::optional<engine::Seconds> read_answer(Bytes message, engine::RequestBuffer& requests,
                                           std::span<Outcome> outcomes) {
  const auto statuses = take(message, requests.size());
  if (!statuses || !std::ranges::all_of(*statuses, is_status)) return std::nullopt;
  std::size_t size = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) size += (*statuses)[i] == 0 ? requests[i].result.size() : 0;
  const auto sent_at = size <= message.size() ? read_plain<engine::Seconds>(message.subspan(size)) : std::nullopt;
  if (!sent_at || !are_in_range({*sent_at})) return std::nullopt;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Status status = (*statuses)[i];
    outcomes[i] = status == 0 ? Outcome::route(kService) : reason_of(status);
    if (status != 0) continue;
    const MutableBytes result = requests[i].result;
    std::ranges::copy(message.first(result.size()), result.begin());
    message = message.subspan(result.size());
  }
  return sent_at;
}

}  // namespace convoy::service
