// A call whose ASYNC job pauses until it is answered.
#pragma once

#include <openssl/async.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "core/engine/call.h"
#include "core/engine/concurrency.h"
#include "core/engine/wake_fd.h"

namespace convoy::engine {

// A wait context keeps one of these for all its calls. The application may free the context while the job is paused,
// and then the job's stack is never unwound, so nothing that must be released lives there.
class JobCall final : public Call {
 public:
  // The wait context of the running job, or null outside a job.
  static ASYNC_WAIT_CTX* current_context();

  static bool expects_callback(ASYNC_WAIT_CTX* context);

  // Whether a pause would give the application a descriptor to poll that this context has not had.
  static bool lacks_descriptor(ASYNC_WAIT_CTX* context);

  // Holds the context's call for one use. An application learns of a descriptor only when the job pauses, and HAProxy
  // aborts if a context lists one that it was never told of. So one that was added for nothing is taken back.
  class Use {
   public:
    // Is false if there is no descriptor to be had, or if a paused job is using the context.
    Use(ASYNC_WAIT_CTX* context, WakeFd::Kind kind, FadingCount::Entry in_flight);
    Use(const Use&) = delete;
    ~Use();

    explicit operator bool() const { return call_ != nullptr; }
    const std::shared_ptr<Call>& call() const { return *call_; }
    JobCall* operator->() const { return static_cast<JobCall*>(call_->get()); }

   private:
    ASYNC_WAIT_CTX* context_;
    std::shared_ptr<Call>* call_;
  };

  JobCall(std::shared_ptr<WakeFd> wake_fd, bool is_shared) : wake_fd_(std::move(wake_fd)), is_fd_shared_(is_shared) {}

  bool wait() override;
  void wake() override {
    if (claim_wake()) wake(WakeFd::Check::kNeeded);
  }
  bool let_others_join(Seconds until) override;
  bool wait_for(std::unique_ptr<Exchange> exchange) override;
  bool waits_on_descriptors() const override { return !has_callback(); }
  bool has_callback() const override { return callback_ != nullptr; }
  WakeFd* shared_fd() const override { return is_fd_shared_ && !callback_ ? wake_fd_.get() : nullptr; }

  // Takes from the front of the list the calls that have the same `shared_fd`, and wakes them for the price of one.
  static void wake_together(CallList& calls);

  // Any thread may call this. If the job is ever resumed, it then computes its own answer.
  void withdraw_exchange_sent_before(Seconds time);

  // Whether the job, at this look and the last, was in `wait` with its workers held up or its answer long complete. The
  // wake that it was owed is then void, and the caller must follow with `wake_unanswered`.
  bool give_up_if_stranded(bool are_workers_held_up);
  void wake_unanswered() { wake(WakeFd::Check::kNeeded); }

  // It turns false again if the owed wake comes after all, since the answer is then complete.
  bool is_given_up() const { return owed_ == Owed::kGivenUp; }

  bool is_listed = false;  // In PausedJobs.

 private:
  enum class State { kWaiting, kPaused, kSignalled, kCalledBack, kOrphaned };

  // Settles who wakes a job that waits for a device: whoever has its answer, or the watchdog.
  enum class Owed { kNothing, kWake, kLateWake, kWoken, kGivenUp };

  // The context's call, made on first use.
  static std::shared_ptr<Call>* of(ASYNC_WAIT_CTX* context, WakeFd::Kind kind);
  static void replace_if_abandoned(std::shared_ptr<Call>& slot);
  static void on_context_freed(ASYNC_WAIT_CTX* context, const void* key, OSSL_ASYNC_FD descriptor, void* slot);
  void follow_callback(ASYNC_WAIT_CTX* context);
  bool change_state(State from, State to) { return state_.compare_exchange_strong(from, to); }
  bool claim_wake() { return owed_.exchange(Owed::kWoken) != Owed::kGivenUp; }
  void wake(WakeFd::Check check);
  bool pause();
  void take_wake();
  std::unique_ptr<Exchange> take_exchange() { return std::unique_ptr<Exchange>(exchange_.exchange(nullptr)); }
  void end(std::unique_ptr<Exchange> exchange);
  void orphan();
  static void withdraw(ASYNC_WAIT_CTX* context, void* slot);

  const std::shared_ptr<WakeFd> wake_fd_;
  const bool is_fd_shared_;
  std::atomic<State> state_{State::kWaiting};
  std::atomic<Owed> owed_{Owed::kNothing};
  std::optional<FadingCount::Entry> in_flight_;  // While a Use holds it.
  bool is_announced_ = false;                    // Whether the job has really paused since the descriptor was added.
  std::atomic<Exchange*> exchange_{nullptr};     // Only during a pause. Whoever takes it owns it.
  std::atomic<Seconds> sent_at_{0};
  Exchange::Descriptors watched_{};

  // Held during the callback, so that its argument is not freed under it. The callback may itself free the context.
  std::recursive_mutex callback_mutex_;
  std::atomic<ASYNC_callback_fn> callback_{nullptr};
  void* callback_argument_ = nullptr;
};

}  // namespace convoy::engine
