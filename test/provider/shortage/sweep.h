// Makes a call again and again, with each of its allocations failed in turn: alone, and with all that follow it.
#pragma once

#include <functional>
#include <string>

#include "test/provider/shortage/allocator.h"

namespace convoy::test {

enum class Answer { kRight, kError, kWrong };

// Of two answers, the one to report.
inline Answer worse(Answer one, Answer other) { return one > other ? one : other; }

using Call = std::function<Answer()>;

// No allocation of this thread fails while it lives.
class Spared {
 public:
  Spared() = default;
  Spared(const Spared&) = delete;
  ~Spared() { spare_this_thread(was_spared_); }

 private:
  bool was_spared_ = spare_this_thread(true);
};

struct Sweep {
  // The operation that this run's route must have answered, when memory was not short. Empty if it has no such code.
  std::string operation;

  // Makes the call's input, in a process that has not used Convoy yet.
  std::function<Call()> prepare;

  // Calls that are made before the shortage.
  int warm_up = 2;

  // Whether each trial needs a new process, because the call does something only once.
  bool is_once = false;

  // Whether the call needs any memory once it is warmed up.
  bool allocates = true;

  // Whether the call has a new thread.
  bool is_on_new_thread = false;

  // Whether a failure may leave the application's own library context unusable, as it does without Convoy. Later calls
  // may then give errors, but still no verdict.
  bool may_break_library = false;
};

// Fails the test if a trial ends the process, hangs or gives a wrong answer, or if the next call is not right. Where a
// trial is slow, the default tests take an even sample of them, and CONVOY_TEST_SWEEP_SECONDS says for how long.
void expect_no_harm(const Sweep& sweep);

}  // namespace convoy::test
