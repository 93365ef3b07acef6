#include "workloads/list.h"

#include <algorithm>

#include "base/lasting.h"
#include "workloads/estate/workload.h"
#include "workloads/p256/workload.h"
#include "workloads/rsa/workload.h"

namespace convoy::workloads {
namespace {

struct List {
  void add(const batch::Workload* workload, bool is_typical) {
    if (!workload) return;
    all.push_back(workload);
    if (is_typical) typical.push_back(workload);
  }

  std::vector<const batch::Workload*> all;
  std::vector<const batch::Workload*> typical;
};

List make_list() {
  List list;
  list.add(&p256_verify(), true);
  list.add(&p256_verify_frequent(), true);
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
    const bool is_power = kind == RsaKind::kPublic || kind == RsaKind::kPrivate;
    for (const std::size_t bits : kRsaClassBits) list.add(RsaWorkload::of(kind, bits), is_power && bits == 2048);
  }
  for (std::size_t variant = 0; variant < estate::kVariantCount; ++variant) {
    for (const bool opening : {false, true}) {
      for (std::size_t bucket = 0; bucket < kEstateBuckets.size(); ++bucket) {
        list.add(&EstateWorkload::of({static_cast<estate::Variant>(variant), opening}, bucket),
                 !opening && bucket == 0);
      }
    }
  }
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
