#include "batch/waker.h"

#include <sched.h>

#include <utility>

namespace convoy::batch {

Waker::List& Waker::list_of_this_core() { return lists_[static_cast<unsigned>(sched_getcpu()) % lists_.size()]; }

void Waker::wake(Settled& calls) {
  if (calls.empty()) return;
  List& list = list_of_this_core();
  std::unique_lock lock(list.mutex);
  for (auto& call : calls) {
    if (call->may_be_woken_by_callers()) list.calls.push_back(std::move(call));
  }
  list.has_calls.store(!list.calls.empty(), std::memory_order_relaxed);
  lock.unlock();

  drain(list);
  for (const auto& call : calls) {
    if (call) call->wake();
  }
  calls.clear();
}

void Waker::drain(List& list) {
  while (list.has_calls.load(std::memory_order_relaxed)) {
    std::unique_lock lock(list.mutex);
    if (list.calls.empty()) return;
    const std::shared_ptr<Call> call = std::move(list.calls.front());
    list.calls.pop_front();
    list.has_calls.store(!list.calls.empty(), std::memory_order_relaxed);
    lock.unlock();
    call->wake();
  }
}

}  // namespace convoy::batch
