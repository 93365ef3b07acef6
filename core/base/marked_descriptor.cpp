#include "core/base/marked_descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "core/base/cancellation.h"

namespace convoy {
namespace {

// The mark is the signal that would announce input if the descriptor had O_ASYNC, which it never has. No program asks
// to hear of input by this one.
constexpr int kMark = SIGWINCH;

// How many of Convoy's own have had each number, since the mark does not tell those apart.
constinit std::array<std::atomic<std::uint16_t>, 1 << 16> turns{};

bool has_turns(int number) { return static_cast<std::size_t>(number) < turns.size(); }

}  // namespace

MarkedDescriptor::MarkedDescriptor(int number) : number_(number) {
  if (number < 0) return;
  if (fcntl(number, F_SETSIG, kMark) == 0) mark_ = kMark;
  if (has_turns(number)) turn_ = ++turns[number];
}

MarkedDescriptor::~MarkedDescriptor() {
  const CancellationDeferred deferred;
  if (is_intact()) close(number_);
}

// On a system that takes no mark, only the turn is known.
bool MarkedDescriptor::is_intact() const {
  if (number_ < 0 || (has_turns(number_) && turns[number_] != turn_)) return false;
  return mark_ == 0 || fcntl(number_, F_GETSIG) == mark_;
}

}  // namespace convoy
