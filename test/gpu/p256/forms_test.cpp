// Every form of the verification kernel gives every case its verdict.
#include <gtest/gtest.h>

#include <algorithm>
#include <ostream>

#include "core/p256/cpu/keys.h"
#include "test/gpu/p256/host_runner.h"
#include "test/gpu/p256/rig.h"

namespace convoy::test {
namespace {

using p256::P256Verdict;

struct Form {
  bool key_tables;
  P256Schedule schedule;

  std::string name() const {
    return (key_tables ? "KeyTable" : "NewKey") + std::to_string(schedule.key_window) + "Generator" +
           std::to_string(schedule.generator_window) + "Lanes" + std::to_string(schedule.lanes);
  }
  friend std::ostream& operator<<(std::ostream& out, const Form& form) { return out << form.name(); }
};

Tuning tuning_for(const Form& form) {
  const auto [key_window, generator_window, lanes] = form.schedule;
  return {{form.key_tables ? "KEY_WINDOW" : "NEW_KEY_WINDOW", key_window},
          {"GENERATOR_WINDOW", generator_window},
          {"WIDEN_AFTER", 0},
          {"KEY_SLOTS", form.key_tables ? 128 : 0},
          {"KEY_EARN", 1},
          {"KEY_PERIOD", 1},
          {"LANES", lanes},
          {"LANE_THREADS", 1 << 20}};
}

class P256Form : public testing::TestWithParam<Form> {};

TEST_P(P256Form, GivesEveryConstructedAndRandomCaseItsVerdict) {
  const auto [key_tables, schedule] = GetParam();
  const gpu::Adapter adapter = p256_adapter_under_test();
  if (schedule.lanes > 1 && adapter.route != kCuda) GTEST_SKIP() << "only CUDA has a latency form";
  Random random(schedule.lanes);
  P256Cases cases = p256_edge_cases();
  std::ranges::copy(p256_collision_cases(schedule), std::back_inserter(cases));
  std::ranges::copy(p256_random_cases(random, 12), std::back_inserter(cases));
  Rig rig(adapter, tuning_for(GetParam()));
  if (key_tables) rig.earn_tables(cases);

  EXPECT_EQ(rig.errors(cases), "");

  const Rig::Launch& launch = rig.launches.back();
  const auto invalid_keys = std::ranges::count(cases, P256Verdict::kInvalidKey, &P256Case::verdict);
  EXPECT_EQ(launch.kernel, schedule.lanes > 1 ? "p256_verify_lanes" : "p256_verify");
  EXPECT_EQ(launch.header.lanes, schedule.lanes);
  // The generator always has a table, and the second canary goes with it.
  const auto under_generator =
      std::ranges::count_if(cases, [](const P256Case& next) { return p256::has_key(next.request, p256::kGenerator); });
  EXPECT_EQ(launch.header.new_keys, key_tables ? invalid_keys + 1 : launch.count - under_generator - 1);
  EXPECT_EQ(key_tables ? launch.header.slot_window : launch.header.new_key_window, schedule.key_window);
  EXPECT_EQ(launch.header.generator_window, schedule.generator_window);
}

std::string form_name(const testing::TestParamInfo<Form>& info) { return info.param.name(); }

INSTANTIATE_TEST_SUITE_P(Usual, P256Form,
                         testing::Values(Form{false, {4, 8, 1}}, Form{false, {4, 8, 4}}, Form{false, {4, 8, 16}},
                                         Form{false, {5, 11, 1}}, Form{true, {8, 8, 1}}, Form{true, {8, 8, 8}}),
                         form_name);

// The wide generator table, and the ends of the ranges that a sweep may try.
INSTANTIATE_TEST_SUITE_P(Slow, P256Form,
                         testing::Values(Form{false, {4, 16, 1}}, Form{true, {8, 16, 16}}, Form{false, {4, 8, 8}},
                                         Form{false, {2, 2, 1}}, Form{false, {6, 7, 32}}, Form{true, {3, 13, 4}},
                                         Form{true, {9, 5, 1}}),
                         form_name);

TEST(P256Cases, HaveTheDefaultProvidersVerdicts) {
  Random random(1);
  for (const P256Cases& cases : {p256_constructed_cases(), p256_random_cases(random, 60)}) {
    for (const P256Case& next : cases) EXPECT_EQ(default_provider_verdict(next.request), next.verdict) << next.name;
  }
}

TEST(P256Cases, KnownAnswersAreTheDefaultProviders) {
  const engine::Workload& workload = p256::p256_verify();
  engine::RequestBuffer requests;
  for (std::size_t number = 0; number < workload.known_answer_count(); ++number) {
    workload.add_known_request(number, requests);
    const engine::Item item = requests[number];
    EXPECT_FALSE(workload.is_known_answer(number, item));
    item.result_as<p256::P256Result>().verdict = default_provider_verdict(item.request_as<p256::P256Request>());
    EXPECT_TRUE(workload.is_known_answer(number, item)) << number;
  }
}

}  // namespace
}  // namespace convoy::test
