// What the host's ESTATE leaves on its caller's stack.
#include <gtest/gtest.h>
#include <ucontext.h>

#include <algorithm>

#include "test/core/estate/cases.h"

namespace convoy::test {
namespace {

constexpr std::size_t kSize = 53;

// Between runs only the key's bytes change, so whatever else differs on the stack came from them.
class EstateStack : public testing::TestWithParam<EstateVariant> {
 protected:
  Data stack_after(estate::Job job, std::size_t count) {
    std::ranges::copy(random_data(random_, key_.size()), key_.begin());
    std::ranges::fill(stack_, 0);
    job_ = job;
    messages_.assign(count,
                     {key_.data(), input_.data(), input_.data(), 5, input_.data(), output_.data(), kSize, tag_.data()});
    // One context serves every run, so that each starts with the same registers.
    if (!callee_.uc_link) getcontext(&callee_);
    callee_.uc_link = &caller_;
    callee_.uc_stack = {.ss_sp = stack_.data(), .ss_size = stack_.size()};
    makecontext(
        &callee_, [] { estate::crypt(job_, messages_, verdicts_); }, 0);
    swapcontext(&caller_, &callee_);
    return stack_;
  }

 private:
  static inline estate::Job job_;
  static inline std::vector<estate::Message> messages_;
  static inline std::uint8_t verdicts_[estate::kWideLanes];

  Random random_{1};
  Data key_ = Data(estate::kBlockSize), tag_ = key_, input_ = Data(kSize), output_ = input_, stack_ = Data(32 << 10);
  ucontext_t caller_{}, callee_{};
};

TEST_P(EstateStack, KeepsNothingThatDependsOnTheKey) {
  for (const std::size_t count : {estate::kWideLanes, std::size_t{1}}) {
    for (const bool opening : {false, true}) {
      const estate::Job job = {GetParam().id, opening};
      stack_after(job, count);  // A first call may bind symbols.
      EXPECT_TRUE(stack_after(job, count) == stack_after(job, count)) << count << (opening ? " opened" : " sealed");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, EstateStack, testing::ValuesIn(kEstateVariants),
                         [](const auto& test) { return test.param.folder; });

}  // namespace
}  // namespace convoy::test
