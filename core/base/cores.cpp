#include "core/base/cores.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "core/base/cancellation.h"

namespace convoy {
namespace {

std::array<std::atomic<bool>, CPU_SETSIZE> is_known_core;
std::atomic<std::size_t> known_cores{0};
std::atomic<std::size_t> quota{0};  // 0 until the cores have been counted.

void add_core(unsigned core) {
  if (core < is_known_core.size() && !is_known_core[core] && !is_known_core[core].exchange(true)) ++known_cores;
}

// Empty if the system does not say.
cpu_set_t affinity_of(pid_t thread) {
  cpu_set_t cores{};
  sched_getaffinity(thread, sizeof cores, &cores);
  return cores;
}

cpu_set_t with_main_threads(cpu_set_t cores) {
  const cpu_set_t main = affinity_of(getpid());
  CPU_OR(&cores, &cores, &main);
  return cores;
}

// Not an ifstream, whose locale would cost every program that loads Convoy more than all the rest of this file.
std::string read_short_file(const std::string& path) {
  std::string text(4096, '\0');
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  text.resize(file < 0 ? 0 : std::max<ssize_t>(read(file, text.data(), text.size()), 0));
  if (file >= 0) close(file);
  return text;
}

// The text is a quota and then its period. Without a quota, the first word is "max" or "-1".
std::size_t cores_in(const std::string& text) {
  char* rest = nullptr;
  const long long time = std::strtoll(text.c_str(), &rest, 10);
  const long long period = std::strtoll(rest, nullptr, 10);
  return time > 0 && period > 0 ? (time - 1) / period + 1 : SIZE_MAX;
}

}  // namespace

// Each line is "number:controllers:path", with no controllers in version 2. A container may see only the end of its
// path, mounted as the root, which the walk upwards reaches too.
std::size_t cgroup_quota(const std::string& membership, const std::string& mount) {
  std::size_t least = SIZE_MAX;
  for (std::size_t start = 0, end = 0; (end = membership.find('\n', start)) != std::string::npos; start = end + 1) {
    const std::string line = membership.substr(start, end - start);
    const std::size_t names = line.find(':') + 1, path_start = line.find(":/");
    if (path_start == std::string::npos || path_start < names) continue;
    const std::string controllers = line.substr(names, path_start - names);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    for (std::string path = line.substr(path_start + 1) + "/"; !path.empty();) {
      path.resize(path.rfind('/'));
      const std::string prefix = (mount + "/").append(controllers).append(path).append("/cpu.");
      least = std::min(least, cores_in(controllers.empty() ? read_short_file(prefix + "max")
                                                           : read_short_file(prefix + "cfs_quota_us") +
                                                                 read_short_file(prefix + "cfs_period_us")));
    }
  }
  return least;
}

std::size_t available_cores() {
  if (quota == 0) {
    const CancellationDeferred deferred;
    const cpu_set_t cores = with_main_threads(affinity_of(0));
    for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &cores)) add_core(core);
    }
    quota = cgroup_quota(read_short_file("/proc/self/cgroup"), "/sys/fs/cgroup");
  }
  return std::clamp<std::size_t>(known_cores, 1, quota);
}

void note_current_core() { add_core(sched_getcpu()); }

std::size_t cores_within_reach() {
  available_cores();
  const cpu_set_t cores = with_main_threads(affinity_of(0));
  return std::clamp<std::size_t>(CPU_COUNT(&cores), 1, quota);
}

// A process that pins no thread may forbid the last call.
void unpin_this_thread() {
  const cpu_set_t own = affinity_of(0), all = with_main_threads(own);
  if (!CPU_EQUAL(&own, &all)) sched_setaffinity(0, sizeof all, &all);
}

}  // namespace convoy
