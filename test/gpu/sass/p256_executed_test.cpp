// Counts the sm_90 instructions that a warp executes to verify P-256 signatures.
//
// The emulator runs real signatures and counts the runs of each line of PTX. The assembler says which line each machine
// instruction came from. A block of machine code runs as a whole, so it runs as often as most of its instructions'
// lines do: the few that were moved in from elsewhere are outvoted. Branches that only some lanes take count in full.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>

#include "gpu/cuda/cuda.h"
#include "test/gpu/emulator/control.h"
#include "test/gpu/p256/rig.h"
#include "test/gpu/sass/machine_code.h"

namespace convoy::test {
namespace {

struct Executed {
  std::uint64_t all = 0;
  std::uint64_t wide_multiplies = 0;  // Each takes twice as long to issue as any other.
};

Executed executed_so_far(const std::string& name) {
  const auto& kernels = sm90_code("p256_with_lines");
  Executed executed;
  for (const auto& block : kernels.at(name).blocks) {
    std::vector<std::uint64_t> runs;
    runs.reserve(block.size());
    for (const auto& instruction : block) {
      runs.push_back(convoy_emulator_runs_of_line(name.c_str(), instruction.ptx_line));
    }
    std::ranges::sort(runs);
    for (const auto& instruction : block) {
      executed.all += runs[runs.size() / 2];
      if (instruction.opcode.starts_with("IMAD.WIDE")) executed.wide_multiplies += runs[runs.size() / 2];
    }
  }
  return executed;
}

struct Scenario {
  const char* name;
  bool key_tables;
  bool compressed;
  int lanes;
  int generator_window;
  std::uint64_t budget;
};

// One warp's work: with the canaries, the cases make 32 threads.
Executed measure(const Scenario& scenario) {
  Rig rig(gpu::cuda_adapters().at(0), {{"KEY_SLOTS", scenario.key_tables ? 1 : 0},
                                       {"KEY_EARN", 1},
                                       {"LANES", scenario.lanes},
                                       {"LANE_THREADS", 1024},
                                       {"WIDEN_AFTER", 0},
                                       {"GENERATOR_WINDOW", scenario.generator_window}});
  Random random(1);
  const p256::P256Request signer = p256_random_cases(random, 2).at(scenario.compressed).request;
  P256Cases cases(32 / scenario.lanes - 2);
  std::ranges::generate(cases, [&] { return p256_case_with_key_of(random, signer); });
  if (scenario.key_tables) rig.earn_tables(cases);

  convoy_emulator_reset();
  EXPECT_EQ(rig.errors(cases), "");
  EXPECT_EQ(rig.launches.back().header.new_keys, scenario.key_tables ? 0 : rig.launches.back().count);
  EXPECT_EQ(rig.launches.back().header.lanes, scenario.lanes);
  return executed_so_far(rig.launches.back().kernel);
}

void expect_within_budget(const Scenario& scenario) {
  const Executed executed = measure(scenario);
  std::printf("%-32s %2d-bit generator table: %6lu instructions, %6lu of them IMAD.WIDE\n", scenario.name,
              scenario.generator_window, executed.all, executed.wide_multiplies);
  EXPECT_LE(executed.all, scenario.budget) << scenario.name;
  EXPECT_GT(executed.all, scenario.budget * 3 / 4) << scenario.name << ": the count or the budget is out of date";
}

TEST(Sm90Code, LineNumbersLeaveTheP256CodeAsItShips) {
  const auto& numbered = sm90_code("p256_with_lines");
  for (const auto& [name, kernel] : sm90_code("p256")) {
    EXPECT_EQ(numbered.at(name).instruction_count(), kernel.instruction_count()) << name;
  }
}

TEST(Sm90Code, P256VerificationKeepsToItsInstructionBudgets) {
  expect_within_budget({"new key", false, false, 1, 8, 570'000});
  expect_within_budget({"new compressed key", false, true, 1, 8, 610'000});
  expect_within_budget({"key table", true, false, 1, 8, 130'000});
  expect_within_budget({"new key, 8 lanes", false, false, 8, 8, 295'000});
  expect_within_budget({"key table, 8 lanes", true, false, 8, 8, 41'000});
}

TEST(Slow, P256VerificationKeepsToItsInstructionBudgetsWithTheWideGeneratorTable) {
  expect_within_budget({"new key", false, false, 1, 16, 540'000});
  expect_within_budget({"key table", true, false, 1, 16, 105'000});
  expect_within_budget({"key table, 8 lanes", true, false, 8, 16, 37'000});
}

}  // namespace
}  // namespace convoy::test
