// Runs native code with the interpreter's lock released, in a way that a fork or an exit cannot disturb.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <atomic>

namespace convoy::python {

// Releases the lock for its life, unless a fork is under way.
class Unlocked {
 public:
  Unlocked() {
    if (forks_under_way_ > 0) return;
    ++running_;
    thread_ = PyEval_SaveThread();
  }
  Unlocked(const Unlocked&) = delete;

  ~Unlocked() {
    if (!thread_) return;
    --running_;
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // Before 3.14, an exiting interpreter ends a daemon thread by unwinding it, which would abort the process.
      for (;;) pause();
    }
  }

  // A running call may hold one of OpenSSL's locks, which would stay locked in the child of a fork. At exit, OpenSSL
  // frees what the call is using. So both wait until no call is running. Other threads can still run between our hook
  // and the fork itself, but their calls then keep the interpreter's lock, which the fork needs.
  static void guard_forks_and_exit() {
    namespace nb = nanobind;
    const auto before_fork = [] {
      ++forks_under_way_;
      wait_for_calls();
    };
    nb::module_::import_("os").attr("register_at_fork")(
        nb::arg("before") = nb::cpp_function(before_fork),
        nb::arg("after_in_parent") = nb::cpp_function([] { forks_under_way_ -= forks_under_way_ > 0; }),
        nb::arg("after_in_child") = nb::cpp_function([] { forks_under_way_ = 0; }));
    Py_AtExit(wait_for_calls);
  }

 private:
  // A call starts only with the interpreter's lock, so none can while this thread has it or the interpreter has ended.
  static void wait_for_calls() {
    while (running_ > 0) usleep(100);
  }

  static inline std::atomic<int> running_{0};
  static inline int forks_under_way_ = 0;  // The interpreter's lock guards it.
  PyThreadState* thread_ = nullptr;
};

}  // namespace convoy::python
