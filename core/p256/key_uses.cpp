#include "core/p256/key_uses.h"

#include <algorithm>
#include <atomic>
#include <exception>

#include "core/operations.h"
#include "core/p256/cpu/table_store.h"
#include "core/p256/encoding.h"
#include "core/p256/key_groups.h"
#include "core/p256/stretches.h"

namespace convoy::p256 {
namespace {

// A GPU has tables of its own, and verifies about as fast as one core can sort. So arrays are not grouped for one.
constinit std::atomic<bool> has_used_a_gpu = false;

}  // namespace

const engine::Workload& workload_for(const P256Request& request) {
  return table_store().has_table(request) ? p256_verify_frequent() : p256_verify();
}

Plan plan_for(std::span<const convoy_p256_item> items, std::size_t done) {
  TableStore& tables = table_store();
  const bool looks_ahead = items.size() >= kFewestToGroup && tables.has_room() && !has_used_a_gpu;
  if (looks_ahead) items = items.first(std::min(items.size(), kMostToGroup));
  const Stretch stretch = first_stretch(tables, items, done);
  if (!looks_ahead) return {stretch.count, stretch.workload};
  items = items.first(stretch.count);
  std::vector<std::uint32_t> order = group_by_key(tables, items);
  return {items.size(), workload_for(tables, items), std::move(order)};
}

void note_answered_by_default(const P256Request& request) noexcept {
  if (is_signature_in_range(request) && !table_store().has_table(request)) table_store().credit(request);
}

// Once a key has its table, its lone calls stay on the CPU.
void note_answered_elsewhere(const engine::Workload& workload, std::span<const engine::Item> items,
                             std::size_t route) noexcept try {
  if (route != kService && !has_used_a_gpu) has_used_a_gpu = true;
  TableStore& tables = table_store();
  if (&workload != &p256_verify() || !tables.has_room()) return;
  std::vector<const P256Request*> without_table;
  for (const engine::Item& item : items.first(std::min(items.size(), FrequentKeys::kMostCredits))) {
    const auto& request = item.request_as<const P256Request>();
    const bool has_valid_key = !item.declined && item.result_as<P256Result>().verdict != P256Verdict::kInvalidKey;
    if (has_valid_key && !tables.has_table(request)) without_table.push_back(&request);
  }
  tables.credit(without_table);
} catch (const std::exception&) {
  // The keys carry on as new ones.
}

}  // namespace convoy::p256
