// Tells a process from its ancestors. It notices every child: one made by fork, and one made without the C library's
// handlers, by _Fork or clone. All is set up as the library loads, so that a host may forbid itself system calls later.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace convoy {
namespace fork_detail {

// The generation, and below it the process's id. A child finds 0 here.
extern constinit std::atomic<std::uint64_t>* mark;

std::uint64_t mark_child();

inline std::uint64_t read_mark() {
  const std::uint64_t known = mark->load(std::memory_order_relaxed);
  return known != 0 ? known : mark_child();
}

}  // namespace fork_detail

// Never 0, and larger than in any ancestor. An object from an earlier generation has lost its threads, and its locks
// may be held for ever.
inline unsigned process_generation() { return static_cast<unsigned>(fork_detail::read_mark() >> 32); }

// For what a child must never share with its parent, such as random bytes or a socket. On a kernel that cannot wipe a
// page in a child, only this notices one that ran no handlers, at the price of a getpid.
unsigned confirmed_process_generation();

inline pid_t process_id() { return static_cast<pid_t>(fork_detail::read_mark() & UINT32_MAX); }

// Sets the one function that each child runs: before fork returns, or, if it ran no handlers, when it is first noticed.
void release_in_children(void (*release)());

// A fork waits for every one of these to end. It is for Convoy's own threads, while they may hold a lock that the child
// would need.
class ForkDeferred {
 public:
  ForkDeferred();
  ForkDeferred(const ForkDeferred&) = delete;
  ~ForkDeferred();

  // Waits as a fork does.
  static void wait_for_all();
};

}  // namespace convoy
