#include "core/engine/offload/waker.h"

namespace convoy::engine {

Waker::List& Waker::list_of_this_core() { return lists_[current_core() % lists_.size()]; }

void Waker::wake(CallList& calls) {
  CallList alone;
  CallList called_back;
  while (!calls.empty()) {
    if (calls.front().shared_fd()) {
      JobCall::wake_together(calls);
    } else {
      CallList& kind = calls.front().has_callback() ? called_back : alone;
      kind.push(calls.pop());
    }
  }
  List& list = list_of_this_core();
  if (auto lock = alone.empty() ? TimedMutex::Lock() : list.mutex.lock_within(kLostTurns)) {
    while (!alone.empty()) list.calls.push(alone.pop());
    list.has_calls.store(true, std::memory_order_relaxed);
    lock.unlock();
    drain(list);
  }
  while (!alone.empty()) alone.pop()->wake();
  if (called_back.empty()) return;
  ++calling_back_;
  while (!called_back.empty()) called_back.pop()->wake();
  --calling_back_;
}

void Waker::wake_given_up(JobCall& call) {
  ++calling_back_;
  call.wake_unanswered();
  --calling_back_;
}

void Waker::drain(List& list) {
  while (list.has_calls.load(std::memory_order_relaxed)) {
    TimedMutex::Lock lock = list.mutex.lock_within(kLostTurns);
    if (!lock || list.calls.empty()) return;
    const std::shared_ptr<Call> call = list.calls.pop();
    list.has_calls.store(!list.calls.empty(), std::memory_order_relaxed);
    lock.unlock();
    call->wake();
  }
}

}  // namespace convoy::engine
