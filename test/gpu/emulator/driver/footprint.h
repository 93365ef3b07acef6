// What a real driver takes from the process that loads it: descriptors and a thread. The emulator needs neither, and
// takes them so that tests meet them.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <thread>
#include <vector>

namespace convoy::emulator {

// Held from cuInit until the process ends. Most are of a device, and a few are for events, as NVIDIA's are.
class HeldDescriptors {
 public:
  // Throws a Failure, and holds none, unless it gets them all.
  void open();

  // Throws a Failure if the application has closed one of the device's, or put something else in its place.
  void check() const;

  std::size_t count() const { return descriptors_.size(); }

 private:
  std::vector<int> descriptors_;
  dev_t device_ = 0;
};

// A thread that wakes ten times a second, until it is destroyed. Throws a Failure if it cannot start.
std::jthread start_event_thread();

}  // namespace convoy::emulator
