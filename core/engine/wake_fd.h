// The descriptor that an application polls to learn that a paused job can go on.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>

#include "core/base/fork.h"
#include "core/base/marked_descriptor.h"
#include "core/engine/system.h"

namespace convoy::engine {

// Readable exactly while some signal has not been cleared. Several jobs may share one, and then only the first signal
// and the last clearing make a system call. Once the application has closed it, it does nothing.
class WakeFd {
 public:
  struct Kind {
    bool is_shared;  // By the jobs of a thread.
    bool can_watch;  // This costs a second descriptor.
  };

  // Null if the process is out of descriptors or memory.
  static std::shared_ptr<WakeFd> make(Kind kind);

  explicit WakeFd(bool can_watch);

  int descriptor() const { return (epoll_.number() >= 0 ? epoll_ : event_).number(); }

  // Until `unwatch`, it is also readable while one of these is. Returns false if it cannot watch them all.
  bool watch(std::span<const int> others) const;
  void unwatch(std::span<const int> others) const;

  // Whether this process got it by fork, and so shares it with its parent.
  bool is_inherited() const { return generation_ != process_generation(); }

  // Whether it is neither inherited nor closed.
  bool is_usable();

  // Whether the application can have run since `is_usable` was asked.
  enum class Check { kNeeded, kJustMade };

  // Signals `count` times, calling `publish` after the signals are counted and before anyone can see them.
  template <class Publish>
  void signal(std::size_t count, Check check, const Publish& publish) {
    ++signallers_;
    const bool is_first = pending_.fetch_add(count) == 0;
    publish();
    if (is_first) write(check);
    --signallers_;
  }

  // Once for each signal, after it was published.
  void clear() {
    if (--pending_ == 0) read();
  }

 private:
  static std::shared_ptr<WakeFd> make_new(bool can_watch);
  static std::shared_ptr<WakeFd> of_this_thread(bool can_watch);
  void write(Check check);
  void read();

  const MarkedDescriptor event_;
  const MarkedDescriptor epoll_;
  const unsigned generation_ = process_generation();
  std::atomic<bool> is_spoiled_{false};
  std::atomic<Seconds> checked_at_{0};  // While it was signalled.
  std::atomic<std::size_t> pending_{0};
  std::atomic<std::size_t> signallers_{0};
};

}  // namespace convoy::engine
