// The count of cores under pinned threads and nested cgroups, and the team that uses them.
#include "core/base/cores.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/base/team.h"

namespace convoy::test {
namespace {

int cores_of_this_thread() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

TEST(Cores, PinnedThreadCountsThoseOfTheProcessAndItsTeamIsNotPinned) {
  const int all = cores_of_this_thread();
  std::size_t counted = 0;
  std::atomic<int> widest = 0;
  std::thread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    counted = available_cores();
    run_team(2, [&] { widest += cores_of_this_thread(); });
  }).join();
  EXPECT_EQ(counted, cores_within_reach());
  EXPECT_EQ(widest, 1 + all);
}

TEST(Cores, QuotaIsTheTightestOnTheWayUpFromTheProcesssOwnCgroup) {
  const std::filesystem::path mount = testing::TempDir() + "convoy-cgroups-" + std::to_string(getpid());
  const auto put = [&](const char* file, const char* text) {
    create_directories((mount / file).parent_path());
    std::ofstream(mount / file) << text << "\n";
  };
  put("system.slice/cpu.max", "250000 100000");
  put("system.slice/web.service/cpu.max", "max 100000");
  put("system.slice/small.service/cpu.max", "5000 100000");
  put("cpu,cpuacct/cpu.cfs_quota_us", "400000");
  put("cpu,cpuacct/cpu.cfs_period_us", "100000");

  EXPECT_EQ(cgroup_quota("0::/system.slice/web.service\n", mount), 3U);
  EXPECT_EQ(cgroup_quota("0::/system.slice/small.service\n", mount), 1U);
  EXPECT_EQ(cgroup_quota("5:cpuset:/\n4:cpu,cpuacct:/docker/unseen\n", mount), 4U);
  for (const char* unlimited : {"0::/user.slice\n", "0::/\n", "3:cpuset:/system.slice\n", "", "junk\n"}) {
    EXPECT_EQ(cgroup_quota(unlimited, mount), SIZE_MAX) << unlimited;
  }
  remove_all(mount);
}

TEST(Team, ExceptionOfAnyMemberReachesTheCaller) {
  const std::thread::id caller = std::this_thread::get_id();
  const auto fail_elsewhere = [&] {
    if (std::this_thread::get_id() != caller) throw std::bad_alloc();
  };
  EXPECT_THROW(run_team(3, fail_elsewhere), std::bad_alloc);
}

}  // namespace
}  // namespace convoy::test
