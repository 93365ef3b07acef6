// The batch API for ESTATE: it checks the messages, and sorts them into the workloads' buckets.
#include "convoy/estate.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "core/estate/task.h"
#include "provider/api/call.h"
#include "provider/runtime/process.h"

namespace convoy::api {
namespace {

using estate::Message;

// Bounds the memory that sorting takes.
constexpr std::size_t kMostSorted = 1 << 20;

bool is_usable(const Message& one) {
  return one.key && one.nonce && one.tag && is_span(one.aad, one.aad_size) && is_span(one.input, one.size) &&
         is_span(one.output, one.size) && (one.aad_size | one.size) <= PTRDIFF_MAX &&
         !estate::overlap_partly(one.output, one.input, one.size);
}

// A counting sort of the usable messages' indexes. It gathers each bucket, gives neighbouring GPU threads like lengths,
// and makes the runs of equal lengths that a CPU takes side by side.
std::vector<std::uint32_t> order_by_length(std::span<const Message> messages, convoy_status* results) {
  constexpr std::size_t kOversized = estate::kEstateBuckets.back() + 1;
  const auto rank = [&](std::size_t i) { return std::min(messages[i].aad_size + messages[i].size, kOversized); };
  std::vector<std::uint32_t> ends(1);
  for (std::size_t i = 0; i < messages.size(); ++i) {
    if (!is_usable(messages[i])) {
      results[i] = CONVOY_BAD_ARGUMENT;
      continue;
    }
    if (rank(i) >= ends.size()) ends.resize(rank(i) + 1);
    ++ends[rank(i)];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::uint32_t> order(ends.back());
  for (auto i = static_cast<std::uint32_t>(messages.size()); i-- > 0;) {
    if (results[i] != CONVOY_BAD_ARGUMENT) order[--ends[rank(i)]] = i;
  }
  return order;
}

void run(estate::Job job, std::span<const Message> messages, convoy_status* results) {
  const auto is_like_first = [&](const Message& one) {
    return estate::have_same_lengths(one, messages[0]) && is_usable(one);
  };
  if (std::ranges::all_of(messages, is_like_first)) {
    return estate::EstateTask(job, messages.data(), results).run_array(runtime::engine(), messages.size());
  }
  const std::vector<std::uint32_t> order = order_by_length(messages, results);
  const auto bucket_at = [&](std::uint32_t index) { return estate::EstateWorkload::bucket_of(messages[index]); };
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::ranges::upper_bound(first, order.end(), bucket_at(*first), {}, bucket_at);
    estate::EstateTask(job, messages.data(), results, &*first).run_array(runtime::engine(), end - first);
    first = end;
  }
}

convoy_status seal_or_open(estate::Job job, const Message* messages, std::size_t count, convoy_status* results) {
  return array_call(messages, count, results, [&] {
    if (static_cast<std::size_t>(job.variant) >= estate::kVariantCount) return CONVOY_BAD_ARGUMENT;
    for (std::size_t first = 0; first < count; first += kMostSorted) {
      run(job, {messages + first, std::min(kMostSorted, count - first)}, results + first);
    }
    return CONVOY_OK;
  });
}

}  // namespace
}  // namespace convoy::api

convoy_status convoy_estate_seal(convoy_estate_variant variant, const convoy_estate_message* messages, size_t count,
                                 convoy_status* results) {
  return convoy::api::seal_or_open({variant, false}, messages, count, results);
}

convoy_status convoy_estate_open(convoy_estate_variant variant, const convoy_estate_message* messages, size_t count,
                                 convoy_status* results) {
  return convoy::api::seal_or_open({variant, true}, messages, count, results);
}
