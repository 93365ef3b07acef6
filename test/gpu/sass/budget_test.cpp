// Budgets for the compiled sm_90 code. A small change in a kernel's source can triple a count without failing any
// other test.
#include <gtest/gtest.h>

#include <cstdio>

#include "test/gpu/sass/machine_code.h"

namespace convoy::test {
namespace {

// Limits for each kernel of a module.
struct Budget {
  const char* module;
  std::size_t registers;     // At 128, 168 and 255, a multiprocessor holds 16, 12 and 8 warps.
  std::size_t instructions;  // 16 bytes each.
};

constexpr Budget kBudgets[] = {
    {"p256", 192, 10'500},        {"rsa_2", 128, 4'000},        {"rsa_4", 168, 5'000},
    {"rsa_6", 255, 6'000},        {"rsa_8", 255, 7'000},        {"rsa_fp64_8", 168, 7'500},
    {"rsa_fp64_12", 168, 11'000}, {"rsa_fp64_16", 200, 15'000}, {"estate", 168, 6'000},
};

TEST(Sm90Code, KernelsSpillNothingAndKeepToTheirRegistersAndSize) {
  for (const Budget& budget : kBudgets) {
    const auto& kernels = sm90_code(budget.module);
    EXPECT_FALSE(kernels.empty()) << budget.module;
    for (const auto& [name, kernel] : kernels) {
      std::printf("%-8s %-20s %3zu registers, %5zu instructions\n", budget.module, name.c_str(), kernel.registers,
                  kernel.instruction_count());
      EXPECT_EQ(kernel.stack_bytes, 0) << name;
      EXPECT_GT(kernel.registers, 0) << name;
      EXPECT_LE(kernel.registers, budget.registers) << name;
      EXPECT_GT(kernel.instruction_count(), 0) << name;
      EXPECT_LE(kernel.instruction_count(), budget.instructions) << name;
    }
  }
}

TEST(Sm90Code, TwelveWarpsOfP256VerificationFitAMultiprocessor) {
  EXPECT_LE(sm90_code("p256").at("p256_verify").registers, 168);
}

// These count the whole probe, so its 20 or so instructions for loading and storing too.
TEST(Sm90Code, P256FieldMultiplicationTakesUnder200Instructions) {
  const auto& probes = sm90_code("p256_probes");
  const std::size_t mul = probes.at("probe_field_mul").instruction_count();
  const std::size_t square = probes.at("probe_field_square").instruction_count();
  std::printf("A probe takes %zu instructions to multiply, and %zu to square\n", mul, square);
  EXPECT_GT(mul, 64);
  EXPECT_LE(mul, 180);
  EXPECT_LE(square, 160);
}

}  // namespace
}  // namespace convoy::test
