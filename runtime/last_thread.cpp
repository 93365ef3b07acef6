#include "runtime/last_thread.h"

#include <dirent.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <memory>
#include <optional>
#include <string_view>

#include "batch/system.h"

namespace convoy::runtime {
namespace {

// Returns whether the thread has ended. Linux hands over a priority-inheriting lock when its owner ends, so waiting for
// one that names the thread needs no polling, and no help from the thread.
bool wait_for_end(pid_t thread, const timespec* until) {
  auto lock = static_cast<std::uint32_t>(thread);
  if (syscall(SYS_futex, &lock, FUTEX_LOCK_PI_PRIVATE, 0, until) == 0 || errno == ESRCH) return true;
  if (errno != ETIMEDOUT) sleep(1);
  return false;
}

// A driver's thread inherits the name and the blocked signals of the worker that started it, but NVIDIA's renames its
// own. A thread that is in any doubt counts as the application's.
bool is_ours(pid_t thread) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/status", thread);
  const std::unique_ptr<FILE, int (*)(FILE*)> status(std::fopen(path.data(), "re"), std::fclose);
  bool has_our_name = false;
  for (std::array<char, 256> line{}; status && std::fgets(line.data(), line.size(), status.get());) {
    const std::string_view text(line.data(), std::strcspn(line.data(), "\n"));
    const std::string_view value = text.substr(text.find('\t') + 1);
    if (text.starts_with("Name:")) {
      has_our_name = value == batch::Thread::kName || value == "cuda-EvtHandlr" || value.starts_with("cuda0000");
    } else if (text.starts_with("SigBlk:")) {
      return has_our_name && (std::strtoull(value.data(), nullptr, 16) >> (SIGTERM - 1) & 1) != 0;
    }
  }
  return false;
}

// Leaves out the main thread, which stays listed after its end. Gives 0 if there is none, and nothing if it cannot
// tell.
std::optional<pid_t> any_application_thread() {
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  if (!threads) return std::nullopt;
  while (const dirent* entry = readdir(threads.get())) {
    const auto thread = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (thread != 0 && thread != getpid() && !is_ours(thread)) return thread;
  }
  return 0;
}

}  // namespace

void wait_for_application_threads() {
  while (!wait_for_end(getpid(), nullptr)) {
  }
  // A listing may miss a thread if another ends meanwhile, so several in a row must agree.
  for (int empty_listings = 0; empty_listings < 3; usleep(10'000)) {
    const std::optional<pid_t> thread = any_application_thread();
    empty_listings = thread == 0 ? empty_listings + 1 : 0;
    if (!thread) {
      sleep(1);
    } else if (*thread != 0) {
      const timespec until{.tv_sec = std::time(nullptr) + 2};  // It may be a worker that is only in a callback.
      wait_for_end(*thread, &until);
    }
  }
}

}  // namespace convoy::runtime
