// A call whose ASYNC job pauses until it is answered.
#pragma once

#include <openssl/async.h>

#include <atomic>
#include <memory>
#include <mutex>

#include "batch/call.h"
#include "batch/concurrency.h"
#include "batch/wake_fd.h"

namespace convoy::batch {

// A wait context keeps one of these for all its calls. The application may free the context while the job is paused,
// and then the job's stack is never unwound, so nothing that must be released lives there.
class JobCall final : public Call {
 public:
  // The wait context of the running job, or null outside a job.
  static ASYNC_WAIT_CTX* current_context();

  // The context's call, made on first use; null if there is no descriptor to be had. Valid until asked for again.
  static const std::shared_ptr<Call>* of(ASYNC_WAIT_CTX* context, bool share_descriptor);

  // Holds the context's call for one use. An application learns of a descriptor only when the job pauses, and HAProxy
  // aborts if a context lists one that it was never told of. So one that was added for nothing is taken back.
  class Use {
   public:
    Use(ASYNC_WAIT_CTX* context, bool share_descriptor) : context_(context), call_(of(context, share_descriptor)) {}
    Use(const Use&) = delete;
    ~Use();

    explicit operator bool() const { return call_ != nullptr; }
    const std::shared_ptr<Call>& call() const { return *call_; }
    JobCall* operator->() const { return static_cast<JobCall*>(call_->get()); }

   private:
    ASYNC_WAIT_CTX* context_;
    const std::shared_ptr<Call>* call_;
  };

  explicit JobCall(std::shared_ptr<WakeFd> wake_fd) : wake_fd_(std::move(wake_fd)) {}

  void wake() override;
  bool may_be_woken_by_callers() const override { return !callback_; }

  // Pauses until woken. Returns false if the job was resumed in the child of a fork, where no answer will come. Leaves
  // the crowd on the job's behalf if the context is freed meanwhile.
  bool wait(ConcurrencyEstimate& crowd);

  // Lets the thread's other jobs run.
  bool step_aside(ConcurrencyEstimate& crowd);

 private:
  enum class State { kWaiting, kRung, kCalledBack, kOrphaned };

  static void on_context_freed(ASYNC_WAIT_CTX* context, const void* key, OSSL_ASYNC_FD descriptor, void* slot);
  void follow_callback(ASYNC_WAIT_CTX* context);
  void orphan();
  static void withdraw(ASYNC_WAIT_CTX* context, void* slot);

  const std::shared_ptr<WakeFd> wake_fd_;
  std::atomic<State> state_{State::kWaiting};
  ConcurrencyEstimate* paused_in_ = nullptr;
  bool is_announced_ = false;  // Whether the job has really paused since the descriptor was added.

  // Held during the callback, so that its argument is not freed under it. The callback may itself free the context.
  std::recursive_mutex callback_mutex_;
  std::atomic<ASYNC_callback_fn> callback_{nullptr};
  void* callback_argument_ = nullptr;
};

}  // namespace convoy::batch
