// The two loops in which an RSA private operation spends nearly all of its time.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>

#include "test/gpu/sass/machine_code.h"

namespace convoy::test {
namespace {

struct RsaLoop {
  const char* module;
  const char* name;
  std::size_t limb_products;  // In one pass, the quotients' included.
  std::size_t instructions;
};

constexpr RsaLoop kRsaLoops[] = {
    {"rsa_2", "square", 32, 160},   {"rsa_2", "multiply", 36, 160},  {"rsa_4", "square", 56, 200},
    {"rsa_4", "multiply", 68, 195}, {"rsa_6", "square", 60, 185},    {"rsa_6", "multiply", 75, 185},
    {"rsa_8", "square", 100, 255},  {"rsa_8", "multiply", 128, 265},
};

// A loop is known by its count of the instruction that each product starts with.
void expect_within_budget(const RsaLoop& loop, const std::string& opcode) {
  std::size_t longest = 0;
  for (const auto& block : sm90_code(loop.module).at("rsa_private").blocks) {
    const std::size_t products = std::ranges::count_if(
        block, [&](const MachineInstruction& instruction) { return instruction.opcode.starts_with(opcode); });
    if (products == loop.limb_products) longest = std::max(longest, block.size());
  }
  std::printf("%s %-8s %3zu limb products in %3zu instructions\n", loop.module, loop.name, loop.limb_products, longest);
  EXPECT_GT(longest, 0) << loop.module << " has no loop to " << loop.name << " with that many " << opcode;
  EXPECT_LE(longest, loop.instructions) << loop.module << " " << loop.name;
}

TEST(Sm90Code, EachLimbProductOfRsaIsOneInstructionInALoopThatKeepsToItsBudget) {
  for (const RsaLoop& loop : kRsaLoops) expect_within_budget(loop, "IMAD.WIDE");
}

// Each product of digits takes two DFMA, a DADD and two IADD3.
constexpr RsaLoop kFp64Loops[] = {
    {"rsa_fp64_8", "square", 40, 325},     {"rsa_fp64_8", "multiply", 50, 350},  {"rsa_fp64_12", "square", 100, 705},
    {"rsa_fp64_12", "multiply", 128, 800}, {"rsa_fp64_16", "square", 155, 1040}, {"rsa_fp64_16", "multiply", 200, 1200},
};

TEST(Sm90Code, TheFp64LoopsOfRsaKeepToTheirBudgets) {
  for (const RsaLoop& loop : kFp64Loops) expect_within_budget(loop, "DFMA.RZ");
}

}  // namespace
}  // namespace convoy::test
