// Runs native code with the interpreter's lock released, in a way that a fork or an exit cannot disturb.
#pragma once

#include <Python.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <new>

namespace convoy::python {

// Releases the lock for its life.
class Unlocked {
 public:
  Unlocked() {
    ++running_;
    thread_ = PyEval_SaveThread();
  }
  Unlocked(const Unlocked&) = delete;

  ~Unlocked() {
    --running_;
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // Before 3.14, an exiting interpreter ends a daemon thread by unwinding it, which would abort the process.
      for (;;) pause();
    }
  }

  // A running call may hold one of OpenSSL's locks, which would stay locked in the child of a fork. At exit, OpenSSL
  // frees what the call is using. So both wait until no call is running.
  static void guard_forks_and_exit() {
    if (pthread_atfork(before_fork, nullptr, nullptr) != 0) throw std::bad_alloc();
    Py_AtExit(wait_for_calls);
  }

 private:
  // A call starts only with the interpreter's lock, so none can while this thread has it or the interpreter has ended.
  static void wait_for_calls() {
    while (running_ > 0) usleep(100);
  }

  // Any other fork is native code starting a program. It may be a driver's, which a running call is waiting for.
  static void before_fork() {
    if (PyGILState_GetThisThreadState() && PyGILState_Check()) wait_for_calls();
  }

  static inline std::atomic<int> running_{0};
  PyThreadState* thread_;
};

}  // namespace convoy::python
