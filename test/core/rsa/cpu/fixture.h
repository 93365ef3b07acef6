// Runs requests on the RSA code that CONVOY_TEST_CODE names: avx2, which is the default, ifma or ifma_stand_in.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "core/rsa/cpu/code.h"
#include "test/core/rsa/cpu/stand_in.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::test {

inline std::string variable_or(const char* name, const char* usual) {
  const char* value = std::getenv(name);
  return value ? value : usual;
}

class RsaCodeTest : public testing::Test {
 protected:
  static inline const std::string kName = variable_or("CONVOY_TEST_CODE", "avx2");
  static inline const InstructionSet kSet = kName == "avx2" ? InstructionSet::kAvx2 : InstructionSet::kIfma;
  static inline rsa::MakeMultiplier& make = kName == "avx2"   ? rsa::avx2_multiplier
                                            : kName == "ifma" ? rsa::ifma_multiplier
                                                              : ifma_stand_in;

  void SetUp() override {
    if (make != ifma_stand_in && !rsa::code_for(kSet)) GTEST_SKIP() << "this processor lacks the instructions";
  }

  static const rsa::Code& code() {
    static const rsa::Code code(kSet, make);
    return code;
  }

  // Returns how many were declined.
  static std::ptrdiff_t run(Requests& requests) {
    std::vector<engine::Item> items = requests.items();
    code().run(requests.workload(), items);
    return std::ranges::count_if(items, &engine::Item::declined);
  }

  // Runs them all in each of the code's multipliers.
  static void check(Requests& requests) {
    for (const auto& speed : code().speeds(requests.workload())) {
      std::vector<engine::Item> items = requests.items();
      for (const engine::Item& item : items) std::ranges::fill(item.result, 0xEE);
      for (std::size_t first = 0; first < items.size(); first += speed.requests) {
        code().run(requests.workload(),
                   std::span(items).subspan(first, std::min(speed.requests, items.size() - first)));
      }
      EXPECT_EQ(std::ranges::count_if(items, &engine::Item::declined), 0);
      requests.expect_right_answers();
    }
  }

  Random random_;
};

// Cases that take long over the stand-in.
using RsaLarge = RsaCodeTest;

// Makes the bytes an odd number of exactly this many bits.
inline Data as_modulus(Data n, std::size_t bits) {
  n.front() = static_cast<std::uint8_t>((n.front() | 0x80) >> (8 * n.size() - bits));
  n.back() |= 1;
  return n;
}

}  // namespace convoy::test
