// Descriptors that Convoy keeps to itself, within a program that has plans for its own.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>

namespace convoy {

inline int descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1 << 30));
}

// Takes a descriptor, or -1, and returns its new number, or -1 having closed it. It leaves the program the standard
// streams, the last quarter of its descriptors and, where its limit allows, all those that select can watch.
inline int move_out_of_the_way(int descriptor) {
  if (descriptor < 0) return -1;
  const int end = descriptor_limit() / 4 * 3;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, end > FD_SETSIZE ? FD_SETSIZE : STDERR_FILENO + 1);
  close(descriptor);
  if (moved < end) return moved;
  close(moved);
  return -1;
}

}  // namespace convoy
