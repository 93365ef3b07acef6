// The fork detector, under each way of making a child.
#include "core/base/fork.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <latch>
#include <thread>

namespace convoy::test {
namespace {

struct Way {
  const char* name;
  pid_t (*make_child)();
};

pid_t raw_clone() { return static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)); }

bool holds_in_child(pid_t (*make_child)(), const std::function<bool()>& claim) {
  const pid_t child = make_child();
  if (child == 0) syscall(SYS_exit_group, claim() ? 0 : 1);
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

class Child : public testing::TestWithParam<Way> {};
INSTANTIATE_TEST_SUITE_P(, Child, testing::Values(Way{"Fork", fork}, Way{"NoHandlers", _Fork}, Way{"Clone", raw_clone}),
                         [](const auto& way) { return way.param.name; });

TEST_P(Child, HasALaterGenerationThanItsAncestorsAndKnowsItsId) {
  const unsigned parent = process_generation();
  EXPECT_GT(parent, 0U);
  EXPECT_TRUE(holds_in_child(GetParam().make_child, [&] {
    const unsigned child = confirmed_process_generation();
    const auto is_later = [&] { return confirmed_process_generation() > child && process_id() == getpid(); };
    return child > parent && process_id() == getpid() && holds_in_child(GetParam().make_child, is_later) &&
           process_generation() == child;
  }));
  EXPECT_EQ(process_generation(), parent);
  EXPECT_EQ(process_id(), getpid());
}

TEST_P(Child, ReleasesWhatItInheritedOnce) {
  static int releases = 0;
  release_in_children([] { ++releases; });
  EXPECT_TRUE(holds_in_child(GetParam().make_child, [] {
    const int before_asking = releases;
    confirmed_process_generation();
    confirmed_process_generation();
    return releases == 1 && before_asking == (GetParam().make_child == fork ? 1 : 0);
  }));
  EXPECT_EQ(releases, 0);
  release_in_children(nullptr);
}

TEST(ForkDeferred, HoldsAForkBackUntilItEnds) {
  std::latch is_inside(1);
  std::atomic<bool> has_finished = false;
  const std::jthread busy([&] {
    const ForkDeferred deferred;
    is_inside.count_down();
    usleep(50'000);
    has_finished = true;
  });
  is_inside.wait();
  EXPECT_TRUE(holds_in_child(fork, [&] { return ForkDeferred::wait_for_all(), has_finished.load(); }));
}

TEST(ForkDeferred, OfAThreadThatWasLostHoldsNothingBackInTheChild) {
  const ForkDeferred deferred;
  EXPECT_TRUE(holds_in_child(_Fork, [] {
    alarm(60);
    confirmed_process_generation();
    return ForkDeferred::wait_for_all(), true;
  }));
}

}  // namespace
}  // namespace convoy::test
