// A stack on the heap, for code that is too deep for an ASYNC job's.
#pragma once

#include <cstddef>

#include "core/base/bytes.h"

namespace convoy::rsa {

extern "C" void convoy_call_on_stack(const void* argument, void (*function)(const void*), void* top);

// For x86-64. It is wiped when it is freed. Unlike swapcontext, it makes no system call.
class OwnStack {
 public:
  explicit OwnStack(std::size_t bytes) : frames_(bytes / sizeof(Frame)) {}

  // The work must not throw, nor pause a job.
  template <class Work>
  void run(const Work& work) {
    convoy_call_on_stack(
        &work, [](const void* erased) noexcept { (*static_cast<const Work*>(erased))(); },
        frames_.data() + frames_.size());
  }

 private:
  struct alignas(16) Frame {
    std::uint8_t bytes[16];
  };

  SecretVector<Frame> frames_;
};

}  // namespace convoy::rsa
