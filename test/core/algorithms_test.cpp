// What every workload promises: an id that never changes, and a validator that a back end can rely on.
#include "core/algorithms.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

#include "core/operations.h"

namespace convoy {
namespace {

// Add to this, and never change what is there: other processes and releases know a workload by its id.
std::map<std::size_t, std::string> released_ids() {
  std::map<std::size_t, std::string> names = {{0, "p256-verify"}, {1, "p256-verify-frequent"}, {2, "p256-sign"}};
  for (const std::size_t kilobits : {1, 2, 3, 4, 6, 8}) {
    const std::string size = "rsa-" + std::to_string(1024 * kilobits);
    names[64 + kilobits] = size + "-public";
    names[80 + kilobits] = size + "-private";
    if (kilobits == 1) continue;
    names[96 + kilobits] = size + "-product";
    names[112 + kilobits] = size + "-product-check";
  }
  const std::map<std::size_t, std::string> variants = {
      {192, "estate-tweaes-128"}, {208, "sestate-tweaes-128-6"}, {224, "estate-twegift-128"}};
  for (const auto& [first, variant] : variants) {
    for (std::size_t bucket = 0; bucket < 4; ++bucket) {
      names[first + bucket] = variant + "-seal-" + std::to_string(128 << 2 * bucket);
      names[first + 8 + bucket] = variant + "-open-" + std::to_string(128 << 2 * bucket);
    }
  }
  return names;
}

TEST(WorkloadList, IdsAreUniqueAndStayAsTheyAre) {
  std::map<std::size_t, std::string> names;
  for (const engine::Workload* workload : all_workloads()) {
    EXPECT_TRUE(names.emplace(workload->id(), workload->traits().name).second) << workload->traits().name;
    EXPECT_LT(workload->id(), engine::kMostWorkloads);
  }
  EXPECT_EQ(names, released_ids());
}

TEST(WorkloadList, AnIdFindsItsWorkloadOrNone) {
  const auto released = released_ids();
  for (std::size_t id = 0; id <= engine::kMostWorkloads; ++id) {
    const engine::Workload* found = workload_with_id(id);
    EXPECT_EQ(found ? found->traits().name : "", released.contains(id) ? released.at(id) : "") << id;
  }
  EXPECT_EQ(workload_with_id(1 << 16), nullptr);
}

TEST(WorkloadList, TypicalOnesCoverEveryOperation) {
  std::set<std::size_t> operations;
  for (const engine::Workload* workload : typical_workloads()) operations.insert(workload->traits().operation);
  EXPECT_EQ(operations.size(), kOperationNames.size());
}

void expect_damaged_sizes_refused(const engine::Workload& workload, const engine::Item& item) {
  for (const auto part : {&engine::Item::request, &engine::Item::result}) {
    const MutableBytes whole = item.*part;
    std::vector<std::uint8_t> longer(whole.begin(), whole.end());
    longer.resize(whole.size() + workload.traits().item_bytes + 16);
    for (const std::size_t size : {std::size_t{0}, whole.size() - 1, whole.size() - 4, whole.size() + 1,
                                   whole.size() + 16, whole.size() + workload.traits().item_bytes}) {
      engine::Item damaged = item;
      damaged.*part = MutableBytes(longer).first(size);
      EXPECT_FALSE(workload.is_well_formed(damaged)) << size << " bytes in place of " << whole.size();
    }
  }
}

TEST(WorkloadList, ValidatorsAcceptKnownRequestsAndRefuseDamagedOnes) {
  for (const engine::Workload* workload : all_workloads()) {
    ASSERT_GT(workload->known_answer_count(), 0U);
    for (std::size_t number = 0; number < workload->known_answer_count(); ++number) {
      SCOPED_TRACE(workload->traits().name + ", request " + std::to_string(number));
      engine::RequestBuffer requests;
      workload->add_known_request(number, requests);
      const engine::Item item = requests[0];
      EXPECT_TRUE(workload->is_well_formed(item));
      EXPECT_LE(item.request.size() + item.result.size(), workload->traits().item_bytes);
      expect_damaged_sizes_refused(*workload, item);
      EXPECT_EQ(workload->is_well_formed({item.request, item.result}), item.key == nullptr) << "without its key";
    }
  }
}

}  // namespace
}  // namespace convoy
