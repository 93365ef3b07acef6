// An eventfd, timerfd or epoll descriptor in somebody else's program. Daemons close descriptors that they did not open,
// and then use the numbers again. These kinds have no inode to know them by, so each carries a mark.
#pragma once

#include <cstdint>

namespace convoy {

class MarkedDescriptor {
 public:
  // Takes a new descriptor, or -1.
  explicit MarkedDescriptor(int number);
  MarkedDescriptor(const MarkedDescriptor&) = delete;
  ~MarkedDescriptor();

  int number() const { return number_; }

  // Whether the number still names this descriptor. One system call.
  bool is_intact() const;

 private:
  const int number_;
  int mark_ = 0;
  std::uint16_t turn_ = 0;
};

}  // namespace convoy
