// Runs requests on whichever RSA code the program tests.
#pragma once

#include <gtest/gtest.h>

#include "core/engine/vector_code.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::test {

// Each program defines it. Null if the processor cannot run the code.
const engine::VectorCode* code_under_test();

class RsaCodeTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!code_under_test()) GTEST_SKIP() << "this processor lacks the instructions";
  }

  static const engine::VectorCode& code() { return *code_under_test(); }
  static bool offers(RsaKind kind, std::size_t bits) { return code().takes(*rsa::RsaWorkload::of(kind, bits)); }

  // Returns how many were declined.
  static std::ptrdiff_t run(Requests& requests) {
    std::vector<engine::Item> items = requests.items();
    code().run(requests.workload(), items);
    return std::ranges::count_if(items, &engine::Item::declined);
  }

  static void check(Requests& requests) {
    EXPECT_EQ(run(requests), 0);
    requests.expect_right_answers();
  }

  Random random_;
};

}  // namespace convoy::test
