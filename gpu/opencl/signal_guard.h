// Keeps the application's signal handlers. OpenCL drivers that are built on LLVM replace a dozen of them as they start
// or compile, and then swallow SIGUSR1, on which HAProxy stops and nginx reopens its logs.
#pragma once

#include <array>
#include <csignal>

namespace convoy::gpu {

// At its end, puts back each handler that has meanwhile been replaced by one in a driver: that is, in a library loaded
// since the process made its first guard. What the application itself sets in the meantime is left alone.
class SignalGuard {
 public:
  SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  ~SignalGuard();

 private:
  std::array<struct sigaction, 32> saved_{};  // The standard signals, by number.
};

}  // namespace convoy::gpu
