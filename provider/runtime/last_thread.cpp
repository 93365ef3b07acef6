#include "provider/runtime/last_thread.h"

#include <dirent.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "core/base/threads.h"
#include "core/engine/system.h"

namespace convoy::runtime {
namespace {

// The thread that loaded the library, which is usually the main one, announces its end. Until then nothing is polled.
class FirstThread {
 public:
  static void watch() {
    has_key = pthread_key_create(&key, announce_end) == 0;
    watch_this_one();
    pthread_atfork(nullptr, nullptr, watch_this_one);
  }

  static void wait_for_end() {
    std::uint32_t alive = kAlive;
    state.compare_exchange_strong(alive, kAwaited);
    while (state == kAwaited) engine::sleep_on(state, kAwaited);
  }

 private:
  enum : std::uint32_t { kEnded, kAlive, kAwaited };

  static void watch_this_one() { state = has_key && pthread_setspecific(key, &key) == 0 ? kAlive : kEnded; }
  static void announce_end(void* /*value*/) {
    if (state.exchange(kEnded) == kAwaited) engine::wake_sleepers(state, 1);
  }

  static inline pthread_key_t key = 0;
  static inline bool has_key = false;
  static inline engine::Futex state{kEnded};
};

[[gnu::constructor]] void watch_loading_thread() { FirstThread::watch(); }

// An ended main thread still takes signals and is still listed, but cannot own a lock. Asking so takes no descriptor.
bool has_main_thread_ended() {
  auto lock = static_cast<std::uint32_t>(getpid());
  return syscall(SYS_futex, &lock, FUTEX_TRYLOCK_PI_PRIVATE) != 0 && errno == ESRCH;
}

// A driver's thread inherits the name and the blocked signals of the worker that started it, but NVIDIA's renames its
// own. A thread that is in any doubt counts as the application's.
bool is_ours_or_ended(pid_t thread) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/status", thread);
  const std::unique_ptr<FILE, int (*)(FILE*)> status(std::fopen(path.data(), "re"), std::fclose);
  bool has_our_name = false;
  for (std::array<char, 256> line{}; status && std::fgets(line.data(), line.size(), status.get());) {
    const std::string_view text(line.data(), std::strcspn(line.data(), "\n"));
    const std::string_view value = text.substr(text.find('\t') + 1);
    if (text.starts_with("Name:")) {
      has_our_name = value == Thread::kName || value == "cuda-EvtHandlr" || value.starts_with("cuda0000");
    } else if (text.starts_with("State:") && value.starts_with('Z')) {
      return true;
    } else if (text.starts_with("SigBlk:")) {
      return has_our_name && (std::strtoull(value.data(), nullptr, 16) >> (SIGTERM - 1) & 1) != 0;
    }
  }
  return false;
}

bool may_have_application_threads() {
  if (!has_main_thread_ended()) return true;
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  if (!threads) return true;
  while (const dirent* entry = readdir(threads.get())) {
    const auto thread = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (thread != 0 && !is_ours_or_ended(thread)) return true;
  }
  return false;
}

}  // namespace

void wait_for_application_threads() {
  constexpr useconds_t kShortestPause = 5'000;
  constexpr useconds_t kLongestPause = 500'000;
  FirstThread::wait_for_end();
  // A listing may miss a thread if another ends meanwhile, so several in a row must agree.
  useconds_t pause = kShortestPause;
  for (int empty_listings = 0; empty_listings < 3;) {
    usleep(empty_listings > 0 ? kShortestPause : pause);
    empty_listings = may_have_application_threads() ? 0 : empty_listings + 1;
    pause = std::min(2 * pause, kLongestPause);
  }
}

}  // namespace convoy::runtime
