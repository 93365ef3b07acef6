// Tests the arithmetic tests: with any one carry of the shipped PTX dropped, they must fail.
#include <gtest/gtest.h>

#include "gpu/cuda/cuda.h"
#include "test/gpu/emulator/control.h"
#include "test/gpu/p256/probe.h"

namespace convoy::test {
namespace {

using emulator::Fault;

TEST(P256Mutation, DroppingAnyCarryFailsTheArithmeticTest) {
  const auto runner = gpu::cuda_adapters().at(0).open();
  std::uint64_t mutants = 0;
  for (const std::string& name : probe_names()) {
    if (name == "field_root") continue;  // Its carries are all those of field_mul and field_square.
    Probe probe(*runner, name);
    convoy_emulator_reset();
    ASSERT_EQ(probe.first_error().value_or(""), "") << name;
    const std::string kernel = "probe_" + name;
    for (std::uint64_t carry = 0; carry < convoy_emulator_count_carries(kernel.c_str()); ++carry, ++mutants) {
      convoy_emulator_reset();
      convoy_emulator_inject({.kind = Fault::kDropCarry, .times = emulator::kAlways, .carry = carry});
      EXPECT_TRUE(probe.first_error().has_value())
          << name << " does without its carry " << carry << ", on line "
          << convoy_emulator_carry_line(kernel.c_str(), carry) << " of the PTX";
    }
  }
  EXPECT_GT(mutants, 500);
  std::printf("%lu mutants\n", mutants);
}

}  // namespace
}  // namespace convoy::test
