// Threads that are cancelled, or that exit, within a call. A cancellation that is already pending acts at the first
// cancellation point, so it finds every one that lies on a call's path.
#include <openssl/async.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <thread>

#include "convoy/convoy.h"
#include "test/provider/robustness/child.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// Returns whether the body ran to its end, and the thread was cancelled afterwards.
bool outlasts_cancellation(const std::function<void()>& body) {
  bool has_finished = false;
  bool has_gone_on = false;
  std::thread([&] {
    pthread_cancel(pthread_self());
    body();
    has_finished = true;
    pthread_testcancel();
    has_gone_on = true;
  }).join();
  return has_finished && !has_gone_on;
}

// The same for calls through EVP, where reading the configuration is a cancellation point of OpenSSL's.
bool finishes_before_it_is_cancelled(const std::function<void()>& body) {
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
  return outlasts_cancellation(body);
}

// Unlike in_jobs, this has no cancellation point of its own.
void in_polled_jobs(const Traffic& traffic, ASYNC_callback_fn callback) {
  std::list<Job> jobs;
  for (std::size_t i = 0; i < 8; ++i) {
    const Job& job = jobs.emplace_back([&, i] { EXPECT_TRUE(traffic.call(i) && traffic.call(i + 1)); });
    if (callback) ASYNC_WAIT_CTX_set_callback(job.context(), callback, nullptr);
  }
  for (; !jobs.empty(); sched_yield()) jobs.remove_if(std::mem_fn(&Job::step));
}

const char* kind_for_route() { return route() == "cpu" ? "ecdsa_verify" : "estate_open"; }

std::uint64_t calls_on_any_route(const Counted& counted, const Traffic& traffic) {
  const std::string operation = traffic.operation + ".";
  return route() == "cpu" ? counted[operation + "cpu"] + counted[operation + "vector"] : counted[operation + route()];
}

// The call reads OpenSSL's configuration and Convoy's settings, and opens the file for its counters.
TEST(Cancellation, WaitsUntilAfterTheCallThatStartsEverything) {
  for (const std::string& configuration : {build_file("convoy.cnf"), std::string("/dev/null")}) {
    in_child({{"STATS", "/dev/null"}}, [&] {
      setenv("OPENSSL_CONF", configuration.c_str(), 1);
      std::uint64_t faults = 0;
      const auto call = [&] { EXPECT_EQ(convoy_counter("device_faults", &faults), CONVOY_OK); };
      EXPECT_TRUE(outlasts_cancellation(call));
    });
  }
}

TEST(Cancellation, WaitsUntilAfterTheFirstCallAndAnArray) {
  in_child({{"LOG", "stderr"}}, [] {
    const auto traffic = Traffic::of(kind_for_route());
    const Counted counted;
    EXPECT_TRUE(finishes_before_it_is_cancelled([&] { EXPECT_TRUE(traffic->call(0)); }));
    EXPECT_TRUE(finishes_before_it_is_cancelled([&] { EXPECT_TRUE(traffic->array(0, 300)); }));
    EXPECT_EQ(calls_on_any_route(counted, *traffic), 301U);
  });
}

TEST(Cancellation, WaitsUntilAfterJobsThatPause) {
  const ASYNC_callback_fn cancellable = [](void*) { return pthread_testcancel(), 1; };
  for (const ASYNC_callback_fn callback : {ASYNC_callback_fn(), cancellable}) {
    in_child([&] {
      const auto traffic = Traffic::of(kind_for_route());
      const Counted counted;
      for (int i = 0; i < 5; ++i)
        EXPECT_TRUE(finishes_before_it_is_cancelled([&] { in_polled_jobs(*traffic, callback); }));
      EXPECT_EQ(calls_on_any_route(counted, *traffic), 5 * 16U);
    });
  }
}

TEST(Cancellation, IsAsTheApplicationLeftItWhileAJobIsPaused) {
  in_child([] {
    const auto traffic = Traffic::of(kind_for_route());
    Job job([&] { EXPECT_TRUE(traffic->call(0)); });
    ASSERT_TRUE(eventually([&] { return !job.step(); }));  // A process's first calls never pause.
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    EXPECT_EQ(state, PTHREAD_CANCEL_ENABLE);
    job.finish();
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
    EXPECT_EQ(state, PTHREAD_CANCEL_DISABLE);
  });
}

// A thread that is woken helps to wake others, and one that fills a batch answers them all.
TEST(Cancellation, OfThreadsLeavesNoJobOfAnotherWaiting) {
  in_child([] {
    const auto traffic = Traffic::of(kind_for_route());
    std::atomic<bool> is_over = false;
    std::thread jobs([&] {
      while (!is_over) in_jobs(20, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
    });
    const auto call = [&](std::size_t number) {
      EXPECT_TRUE(finishes_before_it_is_cancelled([&] { EXPECT_TRUE(traffic->call(number) && traffic->call(0)); }));
    };
    in_threads(100, call, 4);
    is_over = true;
    jobs.join();
  });
}

TEST(Cancellation, ThreadMayExitInACallbackOfKeyGeneration) {
  in_child([] {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(convoy_library(), "RSA", nullptr));
    ASSERT_EQ(EVP_PKEY_keygen_init(context.get()), 1);
    EVP_PKEY_CTX_set_cb(context.get(), [](EVP_PKEY_CTX*) -> int { pthread_exit(nullptr); });
    std::thread([&] {
      EVP_PKEY* key = nullptr;
      EVP_PKEY_generate(context.get(), &key);
      ADD_FAILURE() << "the callback was not called";
    }).join();
  });
}

}  // namespace
}  // namespace convoy::test
