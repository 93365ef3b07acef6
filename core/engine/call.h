// Requests that are in the engine's hands, and the way to wake whoever waits for them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/engine/outcome.h"
#include "core/engine/request_buffer.h"
#include "core/engine/service.h"
#include "core/engine/system.h"

namespace convoy::engine {

class WakeFd;

// Shared between the caller and the engine, so that either may leave first. From its submission until it is answered,
// the caller must not touch its requests.
class Call {
 public:
  virtual ~Call() = default;

  // Blocks the thread, or pauses the job, until `wake`. Returns false if the caller came back in the child of a fork,
  // where no answer will come.
  virtual bool wait() = 0;

  // Called at most once for each submission, with no lock held.
  virtual void wake() = 0;

  // Gives other callers a chance to join this call in a VectorQueue, or to compute it. Returns as `wait` does.
  virtual bool let_others_join(Seconds until) = 0;

  // Waits for the service's answer, in place of a `wake`. Returns as `wait` does.
  virtual bool wait_for(std::unique_ptr<Exchange> exchange) {
    exchange->finish();
    return true;
  }

  virtual bool waits_on_descriptors() const { return false; }

  // Whether `wake` runs the application's code, which is best left to a worker where there is one.
  virtual bool has_callback() const { return false; }

  // The descriptor that `wake` signals, if other calls share it.
  virtual WakeFd* shared_fd() const { return nullptr; }

  bool is_array_piece = false;
  std::atomic<bool> is_abandoned{false};  // Whoever was given up on may yet write to it, so it cannot be reused.
  std::atomic<std::size_t> unanswered{0};
  std::atomic<bool> is_computed{false};  // These two are for a VectorQueue.
  Seconds arrival = 0;
  Seconds time_with_service = 0;  // Until the service answered, however much later the caller looked.
  RequestBuffer requests;
  std::vector<Outcome> outcomes;

 private:
  friend class CallList;
  std::shared_ptr<Call> next_;
};

// Calls that have been answered and are yet to be woken. It allocates nothing, so that a shortage of memory cannot
// leave a caller waiting.
class CallList {
 public:
  CallList() = default;
  CallList(const CallList&) = delete;
  ~CallList() {
    while (!empty()) pop()->wake();
  }

  bool empty() const { return !first_; }
  const Call& front() const { return *first_; }

  void push(std::shared_ptr<Call> call) {
    Call* added = call.get();
    (first_ ? last_->next_ : first_) = std::move(call);
    last_ = added;
  }

  std::shared_ptr<Call> pop() {
    std::shared_ptr<Call> call = std::move(first_);
    first_ = std::move(call->next_);
    return call;
  }

 private:
  std::shared_ptr<Call> first_;
  Call* last_ = nullptr;
};

// An item's own outcome, given that of its batch.
inline Outcome outcome_of(const Item& item, Outcome batch) {
  return batch.is_offloaded() && item.declined ? Reason::kConfirmation : batch;
}

// Consecutive items of a call. The piece of an array may be split among several batches.
struct Slice {
  // Gives every item one outcome, but for those that `results` shows as declined. If these were the call's last, moves
  // it to `answered`.
  void answer(Outcome outcome, std::span<const Item> results, CallList& answered) {
    for (std::size_t i = 0; i < count; ++i) {
      call->outcomes[first + i] = results.empty() ? outcome : outcome_of(results[i], outcome);
    }
    if ((call->unanswered -= count) == 0) answered.push(std::move(call));
  }

  std::shared_ptr<Call> call;
  std::size_t first;
  std::size_t count;
  Seconds arrival;
  bool is_array_piece;
};

}  // namespace convoy::engine
