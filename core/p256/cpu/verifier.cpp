#include "core/p256/cpu/verifier.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/base/lasting.h"
#include "core/base/sharded.h"

namespace convoy::p256 {
namespace {

struct KnownAnswer {
  const engine::Workload* workload;
  std::size_t number;
};

bool are_answered(TableStore& store, std::span<const KnownAnswer> known) {
  engine::RequestBuffer requests;
  std::vector<engine::Item> items(known.size());
  for (const auto& [workload, number] : known) workload->add_known_request(number, requests);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  verify_var(store, items);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!known[i].workload->is_known_answer(known[i].number, items[i])) return false;
  }
  return true;
}

// The known keys' sums fill eight lanes evenly, where most keys' leave four terms over. These four cancel.
bool sums_leftover_terms(TableStore& store) {
  const TableStore::Reader tables(store, 0);
  const std::size_t rows = tables.generator().layout().rows / 8 * 8 + 4;
  std::vector<Term> terms(tables.generator().layout().rows);
  tables.generator().write_terms_var({1}, terms.data(), 1);
  for (std::size_t i = 0; terms.size() < rows; ++i) terms.push_back({terms[i % 2].bits ^ i / 2});
  return store.curve().match_one_var(terms, number_of(kGenerator.x)) == Match::kYes;
}

constinit Lasting<Verifier> process_verifier;

}  // namespace

// In 64-bit words a new key is no faster than in the default provider's assembly.
std::vector<engine::VectorCode::Speed> Verifier::speeds(const engine::Workload& workload) const {
  const std::size_t lanes = store_.curve().lanes();
  if (&workload == &p256_verify_frequent()) {
    if (lanes == 8) return {{1, 23}, {8, 36}, {16, 40}, {kFullBatch, 43}};
    if (lanes == 4) return {{1, 13}, {4, 15.5}, {8, 17.5}, {kFullBatch, 20}};
    return {{1, 5}, {kFullBatch, 6}};
  }
  if (&workload != &p256_verify()) return {};
  if (lanes == 8) return {{1, 2.7}, {2, 5}, {8, 8}, {kFullBatch, 8.8}};
  if (lanes == 4) return {{1, 2.1}, {4, 3}, {kFullBatch, 3.3}};
  return {};
}

// A key with a table has waited already.
std::size_t Verifier::start_up_cost(const engine::Workload& workload) const {
  return &workload == &p256_verify_frequent() ? 0 : VectorCode::start_up_cost(workload);
}

// So that no call stalls, the batch that has paid for the self-test builds no table.
void Verifier::run(const engine::Workload& /*workload*/, std::span<engine::Item> items) const {
  bool is_after_test = tester_.load(std::memory_order_relaxed) == thread_ordinal() + 1;
  if (is_after_test) tester_ = 0;
  for (; !items.empty(); is_after_test = false) {
    const auto some = items.first(std::min(items.size(), kFullBatch));
    const Uses uses = verify_var(store_, some);
    const bool may_widen =
        uses.without_table.empty() ? !is_after_test : store_.credit(uses.without_table, !is_after_test);
    if (may_widen && uses.busy_key) store_.widen(*uses.busy_key);
    items = items.subspan(some.size());
  }
}

// Either workload may be given any request, so this takes every path: the known answers of both twice in one batch,
// which fills the lanes, and a valid and an invalid one of each, alone and side by side.
void Verifier::self_test(const engine::Workload& /*workload*/) const {
  std::vector<KnownAnswer> all;
  bool is_right = sums_leftover_terms(store_);
  for (const engine::Workload* workload : {&p256_verify_frequent(), &p256_verify()}) {
    const std::size_t count = workload->known_answer_count();
    for (std::size_t i = 0; i < 2 * count; ++i) all.push_back({workload, i % count});
    const KnownAnswer valid = {workload, 0}, invalid = {workload, 1};
    is_right &= are_answered(store_, {{valid}}) && are_answered(store_, {{invalid}}) &&
                are_answered(store_, {{invalid, valid}});
  }
  if (!is_right || !are_answered(store_, all)) {
    throw std::runtime_error("wrong answer in the self-test of P-256 on " + name());
  }
  tester_ = thread_ordinal() + 1;
}

const engine::VectorCode& verifier() {
  return process_verifier.get([] { return Verifier(table_store()); });
}

}  // namespace convoy::p256
