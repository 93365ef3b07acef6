#include "core/algorithms.h"

#include <algorithm>

#include "core/base/lasting.h"
#include "core/estate/algorithm.h"
#include "core/p256/algorithm.h"
#include "core/rsa/algorithm.h"

namespace convoy::workloads {
namespace {

struct List {
  std::vector<const batch::Workload*> all;
  std::vector<const batch::Workload*> typical;
};

List make_list() {
  List list;
  for (const auto family : {estate_family, p256_family, rsa_family}) {
    for (const FamilyMember& member : family()) {
      list.all.push_back(member.workload);
      if (member.is_typical) list.typical.push_back(member.workload);
    }
  }
  std::ranges::sort(list.all, {}, &batch::Workload::id);
  std::ranges::sort(list.typical, {}, &batch::Workload::id);
  return list;
}

const List& list() {
  static Lasting<List> lasting;
  return lasting.get(make_list);
}

}  // namespace

std::span<const batch::Workload* const> all_workloads() { return list().all; }

const batch::Workload* workload_with_id(std::size_t id) {
  const auto found = std::ranges::find(list().all, id, &batch::Workload::id);
  return found == list().all.end() ? nullptr : *found;
}

std::vector<const batch::Workload*> typical_workloads() { return list().typical; }

}  // namespace convoy::workloads
