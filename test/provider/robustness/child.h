// Runs part of a test in a process of its own, since settings, drivers and forks all leave marks that last.
#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace convoy::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

// Variables by their names after CONVOY_.
using Variables = std::map<std::string, std::string>;

// Forks, runs the body and calls exit. Fails the test if the body does, or if the child crashes or hangs. The variables
// take effect only if this process has not loaded Convoy.
void in_child(const Variables& variables, const std::function<void()>& body);
inline void in_child(const std::function<void()>& body) { in_child({}, body); }

// Ends a child from within its body, leaving the body's objects as they are.
[[noreturn]] void exit_child();

// For a process that loses threads or jobs on purpose, and with them the pointers on their stacks.
void forgive_leaks();

// The folders under /proc of Convoy's own threads. A driver's threads are its own affair.
std::set<std::string> convoy_threads();

// The open descriptors, but for those of devices: Convoy opens none, and a driver opens more as it allocates.
std::set<int> open_descriptors();

std::size_t heap_bytes();

// Lowers the limit on descriptors while it lives.
class DescriptorsLeft {
 public:
  explicit DescriptorsLeft(rlim_t count);
  ~DescriptorsLeft() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

// Makes every attempt to start a thread fail while it lives. A limit on processes would not bind root.
class ThreadsForbidden {
 public:
  ThreadsForbidden();
  ~ThreadsForbidden();

 private:
  pthread_attr_t usual_{};
};

}  // namespace convoy::test
