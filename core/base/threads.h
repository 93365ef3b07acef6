// Threads of Convoy's own. The simulation in test/core/engine links another implementation of this file.
#pragma once

#include <functional>
#include <memory>

namespace convoy {

// A thread that takes none of the application's signals, and is not tied to its maker's core. Unless it is joined, it
// runs on after this object.
class Thread {
 public:
  static constexpr const char* kName = "convoy";

  // Throws std::system_error if the process may start no thread.
  explicit Thread(std::function<void()> body);
  Thread(Thread&& other) noexcept;
  ~Thread();

  void join();

 private:
  struct Handle;
  std::unique_ptr<Handle> handle_;
};

}  // namespace convoy
