// The heap stays flat under long use. It includes the pinned and device memory of PoCL and of the emulator.
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "convoy/estate.h"
#include "core/base/cores.h"
#include "core/engine/system.h"
#include "test/provider/robustness/child.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// Buffers grow to fit the largest batch so far, so some rounds may grow. A leak makes every round grow by an allocation
// for each call or key.
void expect_flat(const std::string& operation, std::size_t calls, std::size_t keys,
                 const std::function<void(std::size_t first)>& round) {
  constexpr std::size_t kRounds = 10;
  const Counted counted;
  std::vector<std::ptrdiff_t> growths(kRounds);
  for (std::size_t i = 0; i < kRounds; ++i) {
    const std::size_t before = heap_bytes();
    round(i * calls);
    growths[i] = static_cast<std::ptrdiff_t>(heap_bytes() - before);
  }
  EXPECT_TRUE(counted.offloaded(operation, kRounds * calls));
  const std::string story = testing::PrintToString(growths);
  std::ranges::sort(growths);
  EXPECT_LT(growths[kRounds / 2], static_cast<std::ptrdiff_t>(16 * keys)) << story;
  std::printf("the rounds grew by %s\n", story.c_str());
}

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

// Calls go on meanwhile, so it is not the closing of an idle device that frees the memory.
TEST(SlowMemory, ThatABurstOfLongMessagesTookIsGivenBack) {
  in_child([] {
    constexpr std::size_t kCallers = 100;
    constexpr std::size_t kEach = 100;
    constexpr std::size_t kSize = 8192;
    const Data key(16);
    std::vector<Data> texts(kCallers * kEach, Data(kSize + 16));
    const auto seal = [&](std::size_t caller, std::size_t count) {
      std::vector<convoy_estate_message> messages;
      for (Data& text : std::span(texts).subspan(caller * kEach, count)) {
        messages.push_back({key.data(), key.data(), nullptr, 0, text.data(), text.data(), kSize, &text[kSize]});
      }
      std::vector<convoy_status> results(count);
      EXPECT_EQ(convoy_estate_seal(CONVOY_ESTATE_TWEAES_128, messages.data(), count, results.data()), CONVOY_OK);
    };
    const Counted counted;
    seal(0, 1);
    // Each stream may keep 2 MiB on each side, and malloc what the cores could use at once.
    const std::size_t most_heap = heap_bytes() + (10 << 20);
    const std::size_t most_resident = resident_bytes() + ((40 + 8 * available_cores()) << 20);
    in_threads(
        kCallers, [&](std::size_t caller) { seal(caller, kEach); }, kCallers);
    EXPECT_GT(counted["estate." + route()], 2000U);
    EXPECT_TRUE(eventually([&] { return seal(0, 1), heap_bytes() < most_heap; }));
    EXPECT_LT(resident_bytes(), most_resident);
    EXPECT_EQ(counted["device_faults"], 0U);
  });
}

// ESTATE is the one operation cheap enough for a million calls. They cover the engine, the runner and the cipher.
TEST(SlowMemory, IsFlatOverAMillionCallsWithAKeyEach) {
  in_child([] {
    const auto traffic = Traffic::of("estate_seal");
    expect_flat("estate", 100'000, 10'000, [&](std::size_t first) {
      in_jobs(100'000, [&](std::size_t i) { ASSERT_TRUE(traffic->call(first + i)); });
    });
  });
}

// These cover key management and the devices' caches of keys. The callers are few, since the engine's lists grow with
// the largest batch so far, and with many one such step is as large as a round's leak would be.
TEST(SlowMemory, IsFlatWhileEcAndRsaKeysComeAndGo) {
  constexpr std::size_t kCallers = 8;
  for (const char* kind : {"ecdsa_verify", "rsa_public", "rsa_private"}) {
    const auto use_new_key = [&](std::size_t /*key*/) {
      const auto traffic = Traffic::of(kind);
      EXPECT_TRUE(traffic->call(0) && traffic->call(1) && traffic->call(2) && traffic->call(3));
    };
    in_child([&] {
      const auto lasting = Traffic::of(kind);
      expect_flat(kind, 402, 100, [&](std::size_t /*first*/) {
        in_jobs(100, use_new_key, kCallers);
        // A device holds a little of each dead key until it has wiped it, which it does ahead of further batches.
        EXPECT_TRUE(lasting->call(0) && lasting->call(1));
      });
    });
  }
}

TEST(SlowMemory, IsFlatAtTenTimesTheUsualNumberOfCallers) {
  in_child({{"WAIT_DESCRIPTOR", "shared"}}, [] {
    const auto traffic = Traffic::of("estate_open");
    expect_flat("estate", 25'000, 10'000, [&](std::size_t first) {
      const auto call = [&](std::size_t i) { ASSERT_TRUE(traffic->call(first + i)); };
      in_jobs(20'000, call, 10'000);
      in_threads(5000, call, 640);
    });
  });
}

}  // namespace
}  // namespace convoy::test
