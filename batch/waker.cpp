#include "batch/waker.h"

#include <algorithm>
#include <utility>

#include "batch/job_call.h"

namespace convoy::batch {

Waker::List& Waker::list_of_this_core() { return lists_[current_core() % lists_.size()]; }

void Waker::wake(Calls& calls) {
  for (auto first = calls.begin(), end = first; first != calls.end(); first = end) {
    const WakeFd* shared = (*first)->shared_fd();
    end = std::find_if(first + 1, calls.end(), [&](const auto& call) { return call->shared_fd() != shared; });
    if (!shared) continue;
    JobCall::wake_together({first, end});
    std::fill(first, end, nullptr);
  }
  std::erase(calls, nullptr);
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
