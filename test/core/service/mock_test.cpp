// What a client makes of what a service tells it, true or not.
#include "core/p256/workload.h"
#include "test/core/service/rig.h"
#include "test/provider/robustness/traffic.h"
#include "test/provider/signer.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using engine::HostLoad;
using engine::Offer;

// 64 processes that keep 4 cores busy, and need 0.2 ms of their time for each call.
constexpr HostLoad kBusyHost{.callers = 64, .calls_per_second = 20'000, .used_cores = 4, .utilisation = 1};

Offer gpu_with_latency(engine::Seconds latency, HostLoad host = {}) {
  return {std::nullopt, "a GPU", {{latency, 1e-8}, 4096}, 0, host};
}

Data say_valid(Bytes message) {
  const auto head = service::read_plain<service::RequestsHead>(message.first(sizeof(service::RequestsHead))).value();
  Data answer(5 * head.count);
  for (std::size_t i = 0; i < head.count; ++i) answer[head.count + 4 * i] = 1;
  return with_the_time(answer);
}

// With Convoy's default settings, but for the key tables and the vector units, which would leave a service no gain.
void with_mock(const MockService::Script& script, const std::function<void(MockService&)>& body,
               const char* table_memory = "0", const char* backend = "auto") {
  in_child({{"BACKEND", backend}, {"TABLE_MEMORY", table_memory}, {"VECTOR_CODE", "words"}, {"DEADLINE_MS", "60000"}},
           [&] {
             MockService mock(script);
             setenv("CONVOY_SERVICE", mock.path().c_str(), 1);
             body(mock);
           });
}

void verify_for_a_while(const Traffic& traffic) {
  for (const engine::Seconds end = engine::now() + 0.2; engine::now() < end;) EXPECT_TRUE(traffic.call(0));
}

TEST(ServiceRouting, LoneCallerOffloadsWhenTheHostAsAWholeHasEnough) {
  with_mock({.offer = gpu_with_latency(1e-3, kBusyHost), .answer = say_valid}, [](MockService&) {
    const auto traffic = Traffic::of("ecdsa_verify");
    EXPECT_TRUE(eventually([&] { return traffic->is_offloaded(); }));
  });
}

TEST(ServiceRouting, LoneCallerKeepsItsCallsWhenWaitingGainsNothing) {
  HostLoad idle = kBusyHost, few_callers = kBusyHost;
  idle.utilisation = 0.3;
  few_callers.callers = 8;
  Offer on_the_same_cores = gpu_with_latency(1e-3, kBusyHost);
  on_the_same_cores.core_time = 0.01;
  for (const Offer& offer : {gpu_with_latency(0.01, idle), gpu_with_latency(0.01, few_callers),
                             gpu_with_latency(0.5, kBusyHost), on_the_same_cores, Offer()}) {
    with_mock({.offer = offer, .answer = say_valid}, [](MockService& mock) {
      verify_for_a_while(*Traffic::of("ecdsa_verify"));
      EXPECT_EQ(mock.calls(), 0);
    });
  }
}

TEST(ServiceRouting, ServiceThatIsSlowerThanItSaysIsLeftAlone) {
  const auto slowly = [](Bytes message) {
    usleep(30'000);
    return say_valid(message);
  };
  with_mock(
      {.offer = gpu_with_latency(1e-3, kBusyHost), .answer = slowly},
      [](MockService&) {
        const auto traffic = Traffic::of("ecdsa_verify");
        EXPECT_TRUE(eventually([&] { return traffic->is_offloaded(); }));
        const Counted counted;
        EXPECT_TRUE(eventually([&] { return !traffic->is_offloaded() && counted["cpu_because.overloaded"] > 0; }));
      },
      "0", "cuda");
}

TEST(ServiceRouting, ManyJobsOfOneProcessOffloadOnAnIdleHost) {
  with_mock({.offer = gpu_with_latency(200e-6), .answer = say_valid}, [](MockService&) {
    const auto traffic = Traffic::of("ecdsa_verify");
    EXPECT_TRUE(eventually([&] {
      const Counted counted;
      in_jobs(
          512, [&](std::size_t) { EXPECT_TRUE(traffic->call(0)); }, 128);
      return counted["ecdsa_verify.service"] > 128;
    }));
  });
}

TEST(ServiceRouting, KeyEarnsItsTableThroughTheServiceAndThenStaysInTheProcess) {
  if (kIsSanitized) GTEST_SKIP() << "sanitizers make frames larger, and tables slower";
  const auto body = [](MockService&) {
    const Data digest(32, 1);
    const auto is_offloaded = [&](const Signer& signer) {
      const Data signature = signer.sign_digest(digest);
      const Counted counted;
      EXPECT_EQ(verify_digest(convoy_library(), signer.ours.get(), signature, digest), 1);
      return counted["ecdsa_verify.service"] == 1;
    };
    EXPECT_TRUE(eventually([&] { return is_offloaded(Signer()); }));
    const Signer frequent;
    EXPECT_TRUE(is_offloaded(frequent));
    for (int i = 0; i < 100; ++i) is_offloaded(frequent);
    const Counted counted;
    EXPECT_TRUE(eventually([&] { return !is_offloaded(frequent) && counted["ecdsa_verify.vector"] > 0; }));
  };
  with_mock({.offer = gpu_with_latency(1e-3, kBusyHost), .answer = say_valid}, body, "64");
}

TEST(ServiceMismatch, ClientFallsBackAndSaysSoOnce) {
  const service::Welcome newer{{.version = service::kVersion + 1}};
  with_mock({.welcome = newer}, [](MockService& mock) {
    for (const auto& [name, value] : mock.forced()) setenv(("CONVOY_" + name).c_str(), value.c_str(), 1);
    setenv("CONVOY_LOG", "stderr", 1);
    const auto traffic = Traffic::of("ecdsa_verify");
    const Counted counted;
    testing::internal::CaptureStderr();
    verify_for_a_while(*traffic);
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "convoy: the service at " + mock.path() +
                  " speaks protocol version 2, but this Convoy speaks version 1, so the CPU answers\n");
    EXPECT_TRUE(counted.on_cpu("ecdsa_verify", counted["ecdsa_verify.cpu"], "no_device"));
  });
}

TEST(ServiceMismatch, WritesNothingToAStderrThatItWasNotGiven) {
  with_mock({.welcome = {{.version = service::kVersion + 1}}}, [](MockService&) {
    const auto traffic = Traffic::of("ecdsa_verify");
    testing::internal::CaptureStderr();
    verify_for_a_while(*traffic);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  });
}

TEST(ServiceMismatch, MalformedAnswerIsAFault) {
  for (const Data& answer :
       {Data{0}, Data{0, 1, 0, 0}, Data{0, 1, 0, 0, 0, 0}, Data{200}, Data{1, 1, 0, 0, 0}, Data(100'000)}) {
    with_mock({.answer = [&](Bytes) { return with_the_time(answer); }}, [](MockService& mock) {
      for (const auto& [name, value] : mock.forced()) setenv(("CONVOY_" + name).c_str(), value.c_str(), 1);
      const auto traffic = Traffic::of("ecdsa_verify");
      const Counted counted;
      EXPECT_TRUE(traffic->call(1));
      EXPECT_TRUE(counted.on_cpu("ecdsa_verify", 1, "fault"));
      EXPECT_EQ(mock.calls(), 1);
    });
  }
}

// A server that spends a third of its time signing, on 16 cores, beside a GPU that takes 3 ms.
TEST(ServiceOffer, ServerGainsOnlyWithEnoughWorkers) {
  const auto gains = [](std::size_t workers, double utilisation) {
    const HostLoad host{workers, 16 * utilisation / 1.5e-3, 16 * utilisation, utilisation};
    return gpu_with_latency(3e-3, host).raises_throughput(0.5e-3, 1.1);
  };
  EXPECT_FALSE(gains(16, 1));
  EXPECT_FALSE(gains(44, 1));
  EXPECT_TRUE(gains(48, 1));
  EXPECT_TRUE(gains(48, 1.1)) << "once it offloads, it goes on";
  EXPECT_FALSE(gains(256, 0.5));
}

TEST(ServiceOffer, CallThatIsASliverOfItsCallersWorkIsNotWorthWaitingFor) {
  const auto gains = [](engine::Seconds turn) {
    return gpu_with_latency(1e-3, {256, 2 / turn, 2, 1}).raises_throughput(0.5e-3, 1.1);
  };
  EXPECT_TRUE(gains(2e-3));
  EXPECT_FALSE(gains(20e-3));
}

}  // namespace
}  // namespace convoy::test
