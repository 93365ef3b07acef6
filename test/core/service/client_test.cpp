// A program whose calls go to a real service: each way of calling, and each way for the service to fail it.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <fstream>
#include <list>

#include "test/core/rsa/calls.h"
#include "test/core/service/rig.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

constexpr const char* kKindsOnLanes[] = {"ecdsa_verify", "rsa_public", "rsa_private"};
constexpr uid_t kNobody = 65534;

bool has_no_other_thread() {
  return kIsSanitized || std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")) == 1;
}

// Each channel that a job has used has one.
std::set<int> open_timers() {
  std::set<int> timers = open_descriptors();
  itimerspec unused{};
  std::erase_if(timers, [&](int number) { return timerfd_gettime(number, &unused) != 0; });
  return timers;
}

class Client : public testing::Test {
 protected:
  RunningService service_;
};

TEST_F(Client, ThreadsJobsAndArraysAllGoToTheService) {
  for (const char* descriptor : {"per_job", "shared"}) {
    in_child(service_.forced({{"WAIT_DESCRIPTOR", descriptor}}), [] {
      for (const char* kind : kKindsOnLanes) {
        const auto traffic = Traffic::of(kind);
        const Counted counted;
        const auto call = [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); };
        in_jobs(200, call, 50);
        EXPECT_TRUE(traffic->array(0, 2000));
        in_threads(200, call, 20);
        EXPECT_TRUE(counted.offloaded(traffic->operation, 2400));
      }
    });
  }
}

TEST_F(Client, StartsNoThreadAndLoadsNoDriver) {
  in_child(service_.forced({{"BACKEND", "auto"}}), [] {
    const auto traffic = Traffic::of("rsa_private");
    const ThreadsForbidden forbidden;
    const Counted counted;
    in_jobs(64, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
    EXPECT_TRUE(traffic->array(0, 500));
    EXPECT_TRUE(counted.offloaded("rsa_private", 564));
    EXPECT_TRUE(has_no_other_thread());
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      EXPECT_TRUE(line.find("libcuda") == std::string::npos && line.find("OpenCL") == std::string::npos) << line;
    }
  });
}

TEST_F(Client, KeepsTheServiceThroughAChrootAChangeOfUserAndForks) {
  if (geteuid() != 0) GTEST_SKIP() << "only root may chroot";
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("rsa_private");
    forgive_leaks();
    ASSERT_EQ(chroot(service_.folder().c_str()), 0);
    ASSERT_EQ(setgid(kNobody), 0);
    ASSERT_EQ(setuid(kNobody), 0);
    EXPECT_TRUE(traffic->is_offloaded());
    in_child([&] {
      EXPECT_TRUE(traffic->is_offloaded(1));
      in_child([&] { EXPECT_TRUE(traffic->is_offloaded(2)); });
    });
    EXPECT_TRUE(traffic->is_offloaded(3));
  });
}

TEST_F(Client, ChildKeepsNoneOfItsParentsChannels) {
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("rsa_private");
    const std::set<int> before = open_descriptors();
    in_jobs(8, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
    EXPECT_NE(open_descriptors(), before);
    in_child([&] { EXPECT_EQ(open_descriptors(), before); });
    EXPECT_TRUE(traffic->is_offloaded());
  });
}

TEST_F(Client, JobThatIsPausedAcrossAForkFinishesOnBothSides) {
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("rsa_private");
    const Counted counted;
    Job job([&] { EXPECT_TRUE(traffic->call(0)); });
    ASSERT_FALSE(job.step());
    in_child([&] { EXPECT_TRUE(job.step()); });
    job.finish();
    EXPECT_TRUE(counted.offloaded("rsa_private", 1));
  });
}

TEST_F(Client, ChildThatRanNoForkHandlersNeverReadsItsParentsVerdict) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' allocators need the handlers";
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    EXPECT_TRUE(traffic->is_offloaded());
    std::array<int, 2> turn{};
    ASSERT_EQ(pipe(turn.data()), 0);
    char token = 0;
    const pid_t child = _Fork();
    if (child == 0) std::_Exit(read(turn[0], &token, 1) == 1 && traffic->call(1) ? 0 : 1);

    const Counted counted;
    Job genuine([&] { EXPECT_TRUE(traffic->call(0)); });
    ASSERT_FALSE(genuine.step());
    ASSERT_EQ(write(turn[1], &token, 1), 1);
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0) << "the child accepted a forgery";
    genuine.finish();
    EXPECT_TRUE(counted.offloaded("ecdsa_verify", 1));
  });
}

TEST_F(Client, GivesBackTheDescriptorsOfABurst) {
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    const std::size_t before = open_descriptors().size();
    const auto burst = [&] { in_jobs(150, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); }); };
    burst();
    EXPECT_TRUE(eventually([&] { return traffic->is_offloaded() && open_descriptors().size() < before + 40; }));

    in_child([&] {
      const rlimit usual{1024, 1024};
      setrlimit(RLIMIT_NOFILE, &usual);
      const Counted counted;
      burst();
      EXPECT_TRUE(counted.offloaded("ecdsa_verify", 150));
      EXPECT_LE(open_descriptors().size(), before + 1 + 1024 / 16);
    });
  });
}

TEST_F(Client, JobWhoseContextIsFreedGivesUpItsChannel) {
  in_child(service_.forced(), [&] {
    forgive_leaks();
    const auto traffic = Traffic::of("ecdsa_verify");
    const auto abandon = [&] {
      Job job([&] { traffic->call(0); });
      EXPECT_FALSE(job.step());
      job.free_context();
    };
    abandon();
    const std::size_t before = open_descriptors().size();
    for (int i = 0; i < 20; ++i) abandon();
    EXPECT_EQ(open_descriptors().size(), before);
    EXPECT_TRUE(traffic->is_offloaded(1));
  });
}

TEST_F(Client, JobThatIsNeverResumedGivesUpItsChannelAndCanStillFinish) {
  for (const char* descriptor : {"per_job", "shared"}) {
    in_child(service_.forced({{"DEADLINE_MS", "500"}, {"WAIT_DESCRIPTOR", descriptor}}), [&] {
      const auto traffic = Traffic::of("ecdsa_verify");
      std::list<Job> jobs;
      ASSERT_TRUE(eventually([&] {
        if (jobs.emplace_back([&] { EXPECT_TRUE(traffic->call(0)); }).step()) jobs.pop_back();
        return jobs.size() == 4;
      }));
      EXPECT_FALSE(open_timers().empty());
      EXPECT_TRUE(eventually([&] { return traffic->is_offloaded(1) && open_timers().empty(); }));
      const Counted counted;
      for (Job& job : jobs) job.finish();
      EXPECT_TRUE(counted.on_cpu("ecdsa_verify", 4, "overloaded"));
      pollfd wake{jobs.front().descriptor(), POLLIN};
      EXPECT_EQ(poll(&wake, 1, 0), 0);
    });
  }
}

TEST_F(Client, NeitherSetsNorClosesATimerThatTheProgramHasTakenOver) {
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    const Counted counted;
    Job job([&] { EXPECT_TRUE(traffic->call(0)); });
    job.finish();
    const std::set<int> taken = open_timers();
    ASSERT_EQ(taken.size(), 1U);
    const int number = dup2(timerfd_create(CLOCK_MONOTONIC, 0), *taken.begin());
    in_child([&] { EXPECT_NE(fcntl(number, F_GETFD), -1); });
    in_jobs(1, [&](std::size_t) { EXPECT_TRUE(traffic->call(1)); });
    itimerspec setting{};
    EXPECT_EQ(timerfd_gettime(number, &setting), 0);
    EXPECT_EQ(setting.it_value.tv_sec + setting.it_value.tv_nsec, 0);
    EXPECT_TRUE(counted.offloaded("ecdsa_verify", 2));
  });
}

TEST_F(Client, JobThatExpectsACallbackBlocksInstead) {
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    const Counted counted;
    Job job([&] { EXPECT_TRUE(traffic->call(0)); });
    const auto never = [](void*) -> int { std::abort(); };
    ASYNC_WAIT_CTX_set_callback(job.context(), never, nullptr);
    EXPECT_TRUE(job.step());
    EXPECT_TRUE(counted.offloaded("ecdsa_verify", 1));
  });
}

TEST_F(Client, SendsNothingToADescriptorThatTheProgramHasTakenOver) {
  in_child(service_.forced(), [&] {
    const std::set<int> before = open_descriptors();
    const auto traffic = Traffic::of("rsa_private");
    EXPECT_TRUE(traffic->is_offloaded());
    std::set<int> taken = open_descriptors();
    std::erase_if(taken, [&](int number) { return before.contains(number); });
    std::array<int, 2> pair{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair.data()), 0);
    for (const int number : taken) dup2(pair[0], number);

    EXPECT_TRUE(traffic->comes_back());
    EXPECT_FALSE(is_readable(Descriptor(pair[1])));
    for (const int number : taken) EXPECT_NE(fcntl(number, F_GETFD), -1);
  });
}

TEST_F(Client, ReadsNothingFromADescriptorThatWasTakenOverDuringAPause) {
  in_child(service_.forced(), [&] {
    const std::set<int> before = open_descriptors();
    const auto traffic = Traffic::of("rsa_private");
    Job job([&] { EXPECT_TRUE(traffic->call(0)); });
    ASSERT_FALSE(job.step());
    std::set<int> taken = open_descriptors();
    std::erase_if(taken, [&](int number) { return before.contains(number); });
    std::array<int, 2> pair{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair.data()), 0);
    for (const int number : taken) dup2(pair[0], number);
    ASSERT_EQ(service::send_message(pair[1], Data{1}), 0);

    EXPECT_TRUE(job.step());
    job.free_context();
    EXPECT_TRUE(is_readable(Descriptor(pair[0])));
    for (const int number : taken) EXPECT_NE(fcntl(number, F_GETFD), -1);
  });
}

TEST_F(Client, AnswersEveryCallWhenItHasNoDescriptorsLeft) {
  if (kIsSanitized) GTEST_SKIP() << "UBSan needs descriptors";
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    for (rlim_t left = 0; left < 24; ++left) {
      const DescriptorsLeft limit(left);
      in_jobs(4, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
    }
    EXPECT_TRUE(traffic->comes_back());
  });
}

TEST_F(Client, SendsOnlyTheOperationsThatItsSettingsAllow) {
  if (geteuid() != 0 || kIsSanitized) GTEST_SKIP() << "only root may read a plain service's memory";
  in_child(service_.forced({{"OPERATIONS", "rsa_public"}}), [&] {
    const RsaTestKey key = rsa_key(2048, 65537, 1);
    const Keys keys(key);
    const Counted counted;
    expect_cross_checks({{Action::kSign, keys, {"pkcs1", "SHA256"}, Data(32, 1)}});
    EXPECT_TRUE(counted.offloaded("rsa_public", 1));
    EXPECT_TRUE(counted.on_cpu("rsa_private", 1, "disabled"));
    Data prime(128);
    BN_bn2lebinpad(key.p.get(), prime.data(), 128);
    EXPECT_FALSE(service_.memory_holds(Bytes(prime).first(32)));
  });
}

TEST_F(Client, KeyIsWipedFromTheServiceWhenItIsFreedOrItsOwnerGoes) {
  if (geteuid() != 0 || kIsSanitized) GTEST_SKIP() << "only root may read a plain service's memory";
  const RsaTestKey key = rsa_key(2048, 65537, 1);
  const auto holds_a_secret = [&] {
    return std::ranges::any_of(std::array{&key.p, &key.q, &key.dp, &key.dq, &key.qinv}, [&](const auto* number) {
      Data limbs(128);
      BN_bn2lebinpad(number->get(), limbs.data(), 128);
      return service_.memory_holds(Bytes(limbs).subspan(32, 32));
    });
  };
  for (const bool is_freed : {true, false}) {
    in_child(service_.forced(), [&] {
      std::optional<Keys> keys(key);
      const Counted counted;
      expect_same_answers({{Action::kSign, *keys, {"pkcs1", "SHA256"}, Data(32, 1)}});
      EXPECT_TRUE(counted.offloaded("rsa_private", 1));
      EXPECT_TRUE(holds_a_secret());
      if (!is_freed) std::_Exit(HasFailure());
      keys.reset();
      EXPECT_TRUE(eventually([&] { return !holds_a_secret(); }));
    });
    EXPECT_TRUE(eventually([&] { return !holds_a_secret(); }));
  }
}

// ---- A service that fails ----

TEST_F(Client, FindsAServiceThatStartsLater) {
  service_.kill();
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    const Counted counted;
    EXPECT_TRUE(traffic->call(0));
    EXPECT_TRUE(traffic->array(0, 9));
    EXPECT_TRUE(counted.on_cpu("ecdsa_verify", 10, "no_device"));
    service_.start();
    EXPECT_TRUE(traffic->comes_back());
    service_.kill();
  });
}

TEST_F(Client, ServiceThatStopsCleanlyIsNoFault) {
  service_.kill();
  in_child(service_.forced(), [&] {
    const auto traffic = Traffic::of("rsa_private");
    const Counted since_the_start;
    for (const bool has_calls_in_flight : {false, true}) {
      service_.start();
      EXPECT_TRUE(traffic->comes_back());
      std::list<Job> jobs;
      if (has_calls_in_flight) service_.suspend();
      while (has_calls_in_flight && jobs.size() < 8) jobs.emplace_back([&] { EXPECT_TRUE(traffic->call(0)); }).step();
      service_.stop();
      for (Job& job : jobs) job.finish();
      const Counted counted;
      EXPECT_TRUE(traffic->call(0));
      EXPECT_TRUE(counted.on_cpu("rsa_private", 1, "no_device"));
    }
    EXPECT_EQ(since_the_start["device_faults"] + since_the_start["cpu_because.fault"], 0);
  });
}

TEST_F(Client, OnlyTheCallsInFlightWaitForAStoppedService) {
  const std::function<bool(const Traffic&)> ways[] = {
      [](const Traffic& traffic) { return traffic.call(0); },
      [](const Traffic& traffic) { return traffic.array(0, 20); },
      [](const Traffic& traffic) {
        bool is_right = true;
        in_jobs(20, [&](std::size_t number) { is_right = traffic.call(number) && is_right; });
        return is_right;
      }};
  for (const auto& way : ways) {
    in_child(service_.forced({{"DEADLINE_MS", "200"}}), [&] {
      const auto traffic = Traffic::of("rsa_private");
      EXPECT_TRUE(traffic->comes_back());
      service_.suspend();
      const Counted counted;
      EXPECT_TRUE(way(*traffic));
      // A job that is answered in one step has not waited.
      for (const engine::Seconds end = engine::now() + 0.3; engine::now() < end;) {
        EXPECT_TRUE(Job([&] { EXPECT_TRUE(traffic->call(1)); }).step());
      }
      EXPECT_TRUE(counted.on_cpu("rsa_private", counted["rsa_private.cpu"], "fault"));
      EXPECT_EQ(counted["device_faults"], 1);
      service_.resume();
      EXPECT_TRUE(traffic->comes_back());
    });
  }
}

// The kernel's limit on descriptors in flight does not bind root.
TEST_F(Client, LeavesItsUserRoomToPassDescriptorsWhileTheServiceIsStopped) {
  service_.suspend();
  in_child(service_.forced({{"DEADLINE_MS", "100"}}), [&] {
    const auto traffic = Traffic::of("ecdsa_verify");
    forgive_leaks();
    if (geteuid() == 0) {
      ASSERT_EQ(setuid(kNobody), 0);
    }
    in_jobs(200, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
    std::array<int, 2> pair{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair.data()), 0);
    const rlimit few{100, 100};
    setrlimit(RLIMIT_NOFILE, &few);
    EXPECT_EQ(service::send_message(pair[0], Data{1}, STDERR_FILENO), 0);
  });
}

TEST_F(Client, PausedJobIsWokenByTheServicesDeath) {
  service_.kill();
  in_child(service_.forced({{"DEADLINE_MS", "3600000"}}), [&] {
    service_.start();
    const auto traffic = Traffic::of("rsa_private");
    EXPECT_TRUE(traffic->is_offloaded());
    service_.suspend();
    const Counted counted;
    Job job([&] { EXPECT_TRUE(traffic->call(0)); });
    EXPECT_FALSE(job.step());
    pollfd wake{job.descriptor(), POLLIN};
    EXPECT_EQ(poll(&wake, 1, 20), 0);
    service_.kill();
    job.finish();
    EXPECT_TRUE(counted.on_cpu("rsa_private", 1, "fault"));
    EXPECT_EQ(poll(&wake, 1, 0), 0);
  });
}

TEST_F(Client, NoCallFailsAndNothingLeaksWhileTheServiceIsKilledAndRestarted) {
  const char* asked = std::getenv("CONVOY_TEST_RESTARTS");
  const int restarts = asked ? std::stoi(asked) : 5;
  service_.kill();
  in_child(service_.forced(), [&] {
    const auto signing = Traffic::of("rsa_private"), verifying = Traffic::of("ecdsa_verify");
    const auto restart_under_load = [&](int times) {
      std::atomic<bool> is_done = false;
      const auto load = [&](const std::function<void(std::size_t)>& step) {
        return std::jthread([&is_done, step] {
          for (std::size_t number = 0; !is_done; ++number) step(number);
        });
      };
      const auto verify = [&](std::size_t number) { EXPECT_TRUE(verifying->call(number)); };
      const std::jthread callers[] = {load([&](std::size_t number) { EXPECT_TRUE(signing->call(number)); }),
                                      load([&](std::size_t number) { EXPECT_TRUE(signing->array(number, 24)); }),
                                      load([&](std::size_t) { in_jobs(16, verify, 8); })};
      for (int i = 0; i < times; ++i) {
        const Counted counted;
        service_.start();
        EXPECT_TRUE(eventually([&] { return counted["rsa_private.service"] * counted["ecdsa_verify.service"] > 0; }));
        service_.kill();
      }
      is_done = true;
    };
    const auto use_at_rest = [&] {
      EXPECT_TRUE(signing->call(0));
      return std::pair(open_descriptors().size(), heap_bytes());
    };
    restart_under_load(2);
    const auto [descriptors, heap] = use_at_rest();
    restart_under_load(restarts);
    const auto [descriptors_after, heap_after] = use_at_rest();
    EXPECT_EQ(descriptors_after, descriptors);
    EXPECT_LT(heap_after, heap + 16'384);
  });
}

}  // namespace
}  // namespace convoy::test
