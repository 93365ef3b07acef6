// What an offloaded P-256 verification costs the host: the provider and the engine, over a device that answers at once.
// The cost is the CPU time of every thread, OpenSSL's job switches and the application's polling included.
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>

#include "base/owned.h"
#include "convoy/convoy.h"
#include "runtime/backends.h"
#include "workloads/p256/workload.h"

extern "C" OSSL_provider_init_fn OSSL_provider_init;

namespace convoy {
namespace {

constexpr std::size_t kJobs = 1000;
constexpr std::size_t kCallsPerJob = 300;
constexpr std::size_t kArraySize = 1'000'000;

void check(bool has_succeeded, const char* step) {
  if (has_succeeded) return;
  std::fprintf(stderr, "host_cost: cannot %s\n", step);
  std::exit(1);
}

// Calls everything valid, once it has got through its self-test by asking which verdict each known answer has.
class InstantStream final : public batch::Stream {
 public:
  void prepare(const batch::Workload& /*workload*/) override { is_in_self_test_ = true; }

  void run(const batch::Workload& workload, std::span<batch::Item> items) override {
    using workloads::P256Verdict;
    for (batch::Item& item : items) item.result_as<P256Verdict>() = P256Verdict::kValid;
    for (std::size_t i = 0; is_in_self_test_ && i < items.size(); ++i) {
      for (const auto verdict : {P256Verdict::kInvalidSignature, P256Verdict::kInvalidKey}) {
        if (!workload.is_known_answer(i, items[i])) items[i].result_as<P256Verdict>() = verdict;
      }
    }
    is_in_self_test_ = false;
  }

 private:
  bool is_in_self_test_ = false;
};

struct InstantDevice final : batch::Device {
  Traits traits() const override { return {"instant", workloads::kCuda, false}; }
  std::size_t capacity(const batch::Workload& /*workload*/) const override { return 16384; }
  std::vector<std::unique_ptr<batch::Stream>> open() override {
    std::vector<std::unique_ptr<batch::Stream>> streams(4);
    for (auto& stream : streams) stream = std::make_unique<InstantStream>();
    return streams;
  }
};

struct Inputs {
  Owned<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  std::array<std::uint8_t, 32> digest{1};
  std::array<std::uint8_t, 72> signature{};
  std::size_t signature_size = signature.size();
};

struct Job {
  const Inputs* inputs;
  Owned<EVP_PKEY_CTX> verifier;
  Owned<ASYNC_WAIT_CTX> context{ASYNC_WAIT_CTX_new()};
  ASYNC_JOB* paused = nullptr;
  int own_descriptor = -1;  // If there is one, the job only wakes itself through it: the least that any provider costs.

  void call() const {
    if (own_descriptor < 0) {
      check(EVP_PKEY_verify(verifier.get(), inputs->signature.data(), inputs->signature_size, inputs->digest.data(),
                            32) == 1,
            "verify");
      return;
    }
    eventfd_t count = 0;
    check(eventfd_write(own_descriptor, 1) == 0 && ASYNC_pause_job() && eventfd_read(own_descriptor, &count) == 0,
          "pause");
  }

  // Returns whether it has finished.
  bool step() {
    const auto body = [](void* self) {
      const Job& job = **static_cast<Job**>(self);
      for (std::size_t i = 0; i < kCallsPerJob; ++i) job.call();
      return 1;
    };
    int result = 0;
    Job* self = this;
    return ASYNC_start_job(&paused, context.get(), &result, body, static_cast<void*>(&self), sizeof(void*)) ==
           ASYNC_FINISH;
  }
};

void run_jobs(std::vector<Job>& jobs) {
  std::map<int, std::vector<Job*>> by_descriptor;
  for (Job& job : jobs) {
    job.step();
    int descriptor = -1;
    std::size_t count = 0;
    ASYNC_WAIT_CTX_get_all_fds(job.context.get(), &descriptor, &count);
    by_descriptor[descriptor].push_back(&job);
  }
  const int poller = epoll_create1(0);
  for (auto& [descriptor, waiting] : by_descriptor) {
    epoll_event event{EPOLLIN, {.ptr = &waiting}};
    check(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0, "poll");
  }
  std::vector<epoll_event> events(jobs.size());
  for (std::size_t running = jobs.size(); running > 0;) {
    const int ready = epoll_wait(poller, events.data(), static_cast<int>(events.size()), -1);
    for (const epoll_event& event : std::span(events).first(std::max(ready, 0))) {
      for (Job* job : *static_cast<std::vector<Job*>*>(event.data.ptr)) running -= job->paused && job->step() ? 1 : 0;
    }
  }
  close(poller);
}

std::uint64_t offloaded() {
  std::uint64_t calls = 0;
  convoy_counter("ecdsa_verify.cuda", &calls);
  return calls;
}

// Prints the median of five runs.
template <class Run>
void report(const char* name, std::size_t calls, bool is_offloaded, const Run& run) {
  std::array<double, 5> costs{};
  for (double& cost : costs) {
    const std::uint64_t before = offloaded();
    const std::clock_t start = std::clock();
    run();
    cost = 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(calls);
    check(offloaded() - before == (is_offloaded ? calls : 0), "offload every call");
  }
  std::ranges::sort(costs);
  std::printf("%-12s %6.0f ns\n", name, costs[2]);
}

void measure() {
  Inputs inputs;
  const auto context = [&] {
    return Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(nullptr, inputs.key.get(), nullptr));
  };
  const auto signer = context();
  check(EVP_PKEY_sign_init(signer.get()) == 1 &&
            EVP_PKEY_sign(signer.get(), inputs.signature.data(), &inputs.signature_size, inputs.digest.data(), 32) == 1,
        "sign");

  std::vector<Job> jobs;
  while (jobs.size() < kJobs)
    check(EVP_PKEY_verify_init(jobs.emplace_back(Job{&inputs, context()}).verifier.get()) == 1, "verify");
  report("ASYNC call", kJobs * kCallsPerJob, true, [&] { run_jobs(jobs); });

  std::vector<Job> bare_jobs(kJobs);
  for (Job& job : bare_jobs) {
    job.own_descriptor = eventfd(0, 0);
    ASYNC_WAIT_CTX_set_wait_fd(job.context.get(), &job, job.own_descriptor, nullptr, nullptr);
  }
  report("bare pause", kJobs * kCallsPerJob, false, [&] { run_jobs(bare_jobs); });

  const std::vector<std::uint8_t> data(kArraySize * 129, 2);
  std::vector<convoy_p256_item> items;
  for (const std::uint8_t* at = data.data(); items.size() < kArraySize; at += 129)
    items.push_back({at, 32, at + 32, 64, at + 96, 33});
  std::vector<convoy_status> results(kArraySize);
  report("array item", kArraySize, true,
         [&] { convoy_p256_verify(CONVOY_SIGNATURE_RAW, items.data(), kArraySize, results.data()); });
}

}  // namespace

// Takes the place of the provider's own, at link time.
std::vector<batch::Finder> runtime::finders_for(const Settings& /*settings*/) {
  const auto find = [] {
    std::vector<std::unique_ptr<batch::Device>> devices;
    devices.push_back(std::make_unique<InstantDevice>());
    return devices;
  };
  return {{find, true}};
}

}  // namespace convoy

int main() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  setenv("CONVOY_CROSSOVER", "1", 1);
  OSSL_PROVIDER_add_builtin(nullptr, "convoy", OSSL_provider_init);
  convoy::check(OSSL_PROVIDER_load(nullptr, "convoy") && OSSL_PROVIDER_load(nullptr, "default") &&
                    EVP_set_default_properties(nullptr, "?provider=convoy"),
                "load Convoy");
  convoy::measure();
}
