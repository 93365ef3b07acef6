// How many cores the process has. That is a matter of the process and its cgroup, and never of one pinned thread.
#pragma once

#include <cstddef>
#include <string>

namespace convoy {

// How many the process may keep busy. Only the first call makes system calls, so the runtime makes that one at load.
std::size_t available_cores();

// Adds the calling thread's core to those, for a process that was pinned when it loaded Convoy and has spread since.
void note_current_core();

// How many a team that this thread starts now can use. The process may have been confined since the load.
std::size_t cores_within_reach();

// Lets a new thread, which has inherited its maker's affinity, run wherever the main thread may too.
void unpin_this_thread();

// The tightest CPU quota on the cgroups that `membership` names and on their ancestors, rounded up to whole cores, or
// SIZE_MAX. `membership` is the text of /proc/self/cgroup, and `mount` the folder in which cgroups are mounted.
std::size_t cgroup_quota(const std::string& membership, const std::string& mount);

}  // namespace convoy
