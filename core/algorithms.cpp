#include "core/algorithms.h"

#include <algorithm>
#include <iterator>

#include "core/base/lasting.h"
#include "core/estate/algorithm.h"
#include "core/p256/algorithm.h"
#include "core/rsa/algorithm.h"

namespace convoy {
namespace {

constexpr Algorithm kAlgorithms[] = {p256::kAlgorithm, rsa::kAlgorithm, estate::kAlgorithm};

struct List {
  std::vector<const engine::Workload*> all;
  std::vector<const engine::Workload*> typical;
};

List make_list() {
  List list;
  for (const Algorithm& algorithm : kAlgorithms) {
    for (const ListedWorkload& member : algorithm.workloads()) {
      list.all.push_back(member.workload);
      if (member.is_typical) list.typical.push_back(member.workload);
    }
  }
  std::ranges::sort(list.all, {}, &engine::Workload::id);
  std::ranges::sort(list.typical, {}, &engine::Workload::id);
  return list;
}

const List& list() {
  static Lasting<List> lasting;
  return lasting.get(make_list);
}

}  // namespace

std::span<const engine::Workload* const> all_workloads() { return list().all; }

const engine::Workload* workload_with_id(std::size_t id) {
  const auto found = std::ranges::find(list().all, id, &engine::Workload::id);
  return found == list().all.end() ? nullptr : *found;
}

std::vector<const engine::Workload*> typical_workloads() { return list().typical; }

VectorCodes vector_codes([[maybe_unused]] InstructionSet limit) {
  VectorCodes codes;
#ifndef CONVOY_NO_VECTOR
  for (const Algorithm& algorithm : kAlgorithms) {
    std::ranges::remove_copy(algorithm.vector_codes(std::min(limit, best_instruction_set())), std::back_inserter(codes),
                             nullptr);
  }
#endif
  return codes;
}

}  // namespace convoy
