// The descriptor that an application polls to learn that a paused job can go on.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "batch/system.h"

namespace convoy::batch {

// Readable exactly while some ring has not been answered. Several jobs may share one, and then only the first ring and
// the last answer make a system call.
class WakeFd {
 public:
  // Both return null if the process is out of descriptors.
  static std::shared_ptr<WakeFd> make();
  static std::shared_ptr<WakeFd> of_this_thread();

  explicit WakeFd(int descriptor) : descriptor_(descriptor) {}
  WakeFd(const WakeFd&) = delete;
  ~WakeFd();

  int descriptor() const { return descriptor_; }

  // Whether this process got it by fork, and so shares it with its parent.
  bool is_inherited() const { return generation_ != process_generation(); }

  // Rings, calling `publish` after the ring is counted and before anyone can hear it.
  template <class Publish>
  void ring(const Publish& publish) {
    ++ringers_;
    const bool is_first = unanswered_++ == 0;
    publish();
    if (is_first) sound();
    --ringers_;
  }

  // Once for each ring, after it was published.
  void answer() {
    if (--unanswered_ == 0) silence();
  }

 private:
  void sound() const;
  void silence() const;

  const int descriptor_;
  const unsigned generation_ = process_generation();
  std::atomic<std::size_t> unanswered_{0};
  std::atomic<std::size_t> ringers_{0};
};

}  // namespace convoy::batch
