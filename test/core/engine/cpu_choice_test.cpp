// The choice among the default provider, lone code and batch code, with made-up costs and times.
#include "core/engine/cpu_choice.h"

#include <gtest/gtest.h>

#include "test/core/engine/fakes.h"

namespace convoy::test {
namespace {

using engine::CpuChoice;

// The default provider takes 60 us. A lone run takes 20, one of four 30, and one of sixteen 96.
class Choice : public testing::Test {
 protected:
  Choice() { choice.note_arrivals(100); }

  void measure(const CpuChoice::Route& route, engine::Seconds time, engine::Seconds now) const {
    for (int i = 0; i < 50; ++i) choice.learn(route, time, now);
  }

  const SquareWorkload workload{60e-6};
  const FakeLanes lone{{{1, 3}}}, batch{{{4, 8}, {16, 10}}};
  const std::vector<const engine::VectorCode*> codes = {&batch, &lone};
  CpuChoice choice{workload, codes, std::nullopt};
};

TEST_F(Choice, TakesTheRunWithTheLeastTimeForEachRequest) {
  for (const auto& [at_hand, run] : {std::pair(1U, 1U), {2, 4}, {4, 4}, {12, 4}, {13, 16}, {1000, 16}}) {
    EXPECT_EQ(choice.best_for(at_hand).requests, run) << at_hand;
  }
  EXPECT_EQ(&choice.best_for(1).candidate->code, &lone);
}

TEST_F(Choice, CallersWaitOnlyForABatchThatWinsByATenth) {
  EXPECT_EQ(choice.plan({2, 1, 3e-6}).batch, 2U);
  EXPECT_EQ(choice.plan({2, 1, 3.5e-6}).batch, 1U);
  EXPECT_EQ(choice.plan({64, 1, 3.5e-6}).batch, 16U);
}

TEST_F(Choice, EachCoreGathersABatchOfItsOwn) {
  EXPECT_EQ(choice.plan({16, 16, 0}).batch, 1U);
  EXPECT_EQ(choice.plan({16, 4, 0}).batch, 4U);
}

TEST_F(Choice, CandidatesWaitUntilTheirStartUpWouldPayUnlessTheCrossoverIsFixed) {
  CpuChoice fresh(workload, codes, std::nullopt);
  fresh.note_arrivals(16);
  EXPECT_FALSE(fresh.best_for(16).candidate);
  fresh.note_arrivals(1);
  EXPECT_TRUE(fresh.best_for(1).candidate);
  EXPECT_TRUE(CpuChoice(workload, codes, 1).best_for(1).candidate);
}

TEST_F(Choice, FixedCrossoverIsTheSmallestLoadUnlessTheWorkloadIgnoresIt) {
  const CpuChoice fixed(workload, codes, 40);
  EXPECT_FALSE(fixed.best_for(39).candidate);
  EXPECT_EQ(fixed.plan({39, 1, 0}).batch, 1U);
  EXPECT_EQ(fixed.plan({40, 4, 1}).batch, 40U);
  const SquareWorkload with_table({0, "square", 0, 60e-6, 16, false, false, true});
  EXPECT_TRUE(CpuChoice(with_table, codes, 40).best_for(1).candidate);
}

TEST_F(Choice, BrokenCandidateLeavesItsWorkToTheNextBest) {
  choice.best_for(1).candidate->health = CpuChoice::Health::kBroken;
  EXPECT_EQ(choice.best_for(1).requests, 4U);
  choice.best_for(1).candidate->health = CpuChoice::Health::kBroken;
  EXPECT_FALSE(choice.best_for(16).candidate);
  EXPECT_EQ(choice.why_by_default(engine::Reason::kNoDevice), engine::Reason::kFault);
}

TEST_F(Choice, BatchCodeIsTriedOnAMachineThatIsFasterThanEveryGuess) {
  measure(choice.best_for(1), 4e-6, 1);
  EXPECT_EQ(choice.plan({16, 1, 1e-6}).batch, 16U);
}

TEST_F(Choice, CodeThatIsSlowerThanTheDefaultProviderIsLeftAndLaterTriedAgain) {
  measure(choice.best_for(1), 100e-6, 1);
  EXPECT_FALSE(choice.best_for(1).candidate);
  measure(choice.by_default(), 60e-6, 1.1);
  EXPECT_NE(choice.best_for(1).candidate ? &choice.best_for(1).candidate->code : nullptr, &lone);
  measure(choice.by_default(), 60e-6, 2);
  ASSERT_TRUE(choice.best_for(1).candidate);
  EXPECT_EQ(&choice.best_for(1).candidate->code, &lone);
}

TEST_F(Choice, FewCallsThatLoseTheirCoreChangeNothing) {
  const CpuChoice::Route& route = choice.best_for(1);
  for (int i = 0; i < 8; ++i) choice.learn(route, 0.1, 1);
  EXPECT_EQ(&choice.best_for(1), &route);
}

}  // namespace
}  // namespace convoy::test
