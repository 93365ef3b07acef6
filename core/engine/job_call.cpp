#include "core/engine/job_call.h"

#include <unistd.h>

#include <new>
#include <utility>

#include "core/base/cancellation.h"

namespace convoy::engine {
namespace {

using Slot = std::shared_ptr<Call>;

// Its address names our descriptor within a wait context.
const char kDescriptorKey = 0;

constexpr std::size_t kCallersFrameBytes = 1024;

void prefetch(const void* start, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += 64)
    __builtin_prefetch(static_cast<const char*>(start) + offset);
}

JobCall& call_in(void* slot) { return static_cast<JobCall&>(**static_cast<Slot*>(slot)); }

// Under ASYNC_block_pause a pause returns at once, which OpenSSL gives no way to see. So a job that keeps coming back
// unanswered, with no other job in between, sleeps a little each time. Not inlined, because the job may have changed
// threads since its caller last took the address of a thread-local.
[[gnu::noinline]] void avoid_spinning(const JobCall* call, unsigned& early_resumes) {
  thread_local const JobCall* last_resumed = nullptr;
  if (std::exchange(last_resumed, call) != call) early_resumes = 0;
  if (++early_resumes <= (call->has_callback() ? 0 : 100)) return;
  const CancellationDeferred deferred;
  usleep(20);
}

}  // namespace

ASYNC_WAIT_CTX* JobCall::current_context() {
  ASYNC_JOB* job = ASYNC_get_current_job();
  return job ? ASYNC_get_wait_ctx(job) : nullptr;
}

bool JobCall::expects_callback(ASYNC_WAIT_CTX* context) {
  ASYNC_callback_fn callback = nullptr;
  void* argument = nullptr;
  return ASYNC_WAIT_CTX_get_callback(context, &callback, &argument) != 0;
}

bool JobCall::lacks_descriptor(ASYNC_WAIT_CTX* context) {
  OSSL_ASYNC_FD descriptor = -1;
  void* slot = nullptr;
  return !ASYNC_WAIT_CTX_get_fd(context, &kDescriptorKey, &descriptor, &slot) && !expects_callback(context);
}

std::shared_ptr<Call>* JobCall::of(ASYNC_WAIT_CTX* context, WakeFd::Kind kind) {
  OSSL_ASYNC_FD descriptor = -1;
  void* slot = nullptr;
  if (ASYNC_WAIT_CTX_get_fd(context, &kDescriptorKey, &descriptor, &slot)) {
    if (call_in(slot).in_flight_) return nullptr;
    if (!call_in(slot).wake_fd_->is_usable()) withdraw(context, std::exchange(slot, nullptr));
  }
  if (!slot) {
    const auto wake_fd = WakeFd::make(kind);
    if (!wake_fd) return nullptr;
    auto made = std::make_unique<Slot>(std::make_shared<JobCall>(wake_fd, kind.is_shared));
    if (!ASYNC_WAIT_CTX_set_wait_fd(context, &kDescriptorKey, wake_fd->descriptor(), made.get(), on_context_freed)) {
      return nullptr;
    }
    slot = made.release();
  }
  replace_if_abandoned(*static_cast<Slot*>(slot));
  call_in(slot).follow_callback(context);
  return static_cast<Slot*>(slot);
}

void JobCall::replace_if_abandoned(Slot& slot) {
  JobCall& old = call_in(&slot);
  if (!old.is_abandoned) return;
  auto fresh = std::make_shared<JobCall>(old.wake_fd_, old.is_fd_shared_);
  fresh->is_announced_ = old.is_announced_;
  old.orphan();
  slot = std::move(fresh);
}

JobCall::Use::Use(ASYNC_WAIT_CTX* context, WakeFd::Kind kind, FadingCount::Entry in_flight)
    : context_(context), call_(of(context, kind)) {
  if (call_) (*this)->in_flight_ = in_flight;
}

JobCall::Use::~Use() {
  if (!call_) return;
  (*this)->in_flight_.reset();
  if (!(*this)->is_announced_) {
    // A real pause empties the context's list of added descriptors.
    std::size_t added = 0;
    std::size_t deleted = 0;
    ASYNC_WAIT_CTX_get_changed_fds(context_, nullptr, &added, nullptr, &deleted);
    if (added > 0) {
      withdraw(context_, call_);
      return;
    }
    (*this)->is_announced_ = true;
  }
  try {
    // Now, so that its key and its secrets go as soon as the device lets go of them.
    replace_if_abandoned(*call_);
  } catch (const std::bad_alloc&) {
    // The next use tries again.
  }
}

void JobCall::withdraw(ASYNC_WAIT_CTX* context, void* slot) {
  ASYNC_WAIT_CTX_clear_fd(context, &kDescriptorKey);
  on_context_freed(context, &kDescriptorKey, -1, slot);
}

void JobCall::follow_callback(ASYNC_WAIT_CTX* context) {
  ASYNC_callback_fn callback = nullptr;
  void* argument = nullptr;
  if (ASYNC_WAIT_CTX_get_callback(context, &callback, &argument)) ASYNC_WAIT_CTX_set_status(context, ASYNC_STATUS_OK);
  if (callback == callback_ && argument == callback_argument_) return;
  const std::lock_guard lock(callback_mutex_);
  callback_ = callback;
  callback_argument_ = argument;
}

void JobCall::wake(WakeFd::Check check) {
  if (callback_) {
    const CancellationDeferred deferred;
    const std::lock_guard lock(callback_mutex_);
    if (state_.exchange(State::kCalledBack) == State::kPaused) callback_.load()(callback_argument_);
    return;
  }
  bool is_orphaned = false;
  wake_fd_->signal(1, check, [&] { is_orphaned = state_.exchange(State::kSignalled) == State::kOrphaned; });
  if (is_orphaned) wake_fd_->clear();
}

void JobCall::wake_together(CallList& calls) {
  const std::shared_ptr<WakeFd> shared = static_cast<const JobCall&>(calls.front()).wake_fd_;
  CallList sharers;
  std::size_t count = 0;
  while (!calls.empty() && calls.front().shared_fd() == shared.get()) {
    std::shared_ptr<Call> call = calls.pop();
    if (!static_cast<JobCall&>(*call).claim_wake()) continue;
    sharers.push(std::move(call));
    ++count;
  }
  if (count == 0) return;
  std::size_t orphans = 0;
  shared->signal(count, WakeFd::Check::kNeeded, [&] {
    while (!sharers.empty()) {
      if (static_cast<JobCall&>(*sharers.pop()).state_.exchange(State::kSignalled) == State::kOrphaned) ++orphans;
    }
  });
  while (orphans-- > 0) shared->clear();
}

// A callback is owed only for a pause, and ASYNC_block_pause may forbid that. So a job that has one is marked as paused
// for no longer than ASYNC_pause_job takes, and goes straight on if it is answered at any other time.
bool JobCall::wait() {
  Owed unless_woken = Owed::kNothing;
  owed_.compare_exchange_strong(unless_woken, Owed::kWake);
  for (unsigned early_resumes = 0;; avoid_spinning(this, early_resumes)) {
    if (callback_ && !change_state(State::kWaiting, State::kPaused)) break;
    if (!pause()) return false;
    if (callback_) change_state(State::kPaused, State::kWaiting);
    if (state_ != State::kWaiting) break;
  }
  take_wake();
  if (is_given_up()) {
    is_abandoned = true;
  } else {
    owed_.store(Owed::kNothing, kRelaxed);
  }
  return true;
}

bool JobCall::give_up_if_stranded(bool are_workers_held_up) {
  Owed seen = owed_;
  if (seen != Owed::kWake && seen != Owed::kLateWake) return false;
  const bool is_late = are_workers_held_up || unanswered == 0;
  const Owed next = !is_late ? Owed::kWake : seen == Owed::kWake ? Owed::kLateWake : Owed::kGivenUp;
  return owed_.compare_exchange_strong(seen, next) && next == Owed::kGivenUp;
}

// A client has no thread to make a callback, so a job that expects one blocks.
bool JobCall::wait_for(std::unique_ptr<Exchange> exchange) {
  if (waits_on_descriptors()) watched_ = exchange->descriptors();
  if (!waits_on_descriptors() || !wake_fd_->watch(watched_)) return Call::wait_for(std::move(exchange));
  sent_at_.store(now(), kRelaxed);
  for (unsigned early_resumes = 0;; avoid_spinning(this, early_resumes)) {
    exchange_ = exchange.release();
    const bool is_in_child = !pause();
    exchange = take_exchange();
    if (is_in_child || !exchange || exchange->try_finish()) break;
  }
  if (!exchange) {
    is_abandoned = true;
    outcomes[0] = Reason::kOverloaded;
  }
  end(std::move(exchange));
  return !wake_fd_->is_inherited();
}

// The signal takes the place of the channel, which may be what keeps the job's descriptor readable.
void JobCall::withdraw_exchange_sent_before(Seconds time) {
  std::unique_ptr<Exchange> exchange = sent_at_.load(kRelaxed) < time ? take_exchange() : nullptr;
  if (exchange) wake_unanswered();
  end(std::move(exchange));
}

void JobCall::end(std::unique_ptr<Exchange> exchange) {
  if (exchange && !wake_fd_->is_inherited()) wake_fd_->unwatch(watched_);
}

// The application runs its other ready jobs before it comes back to this one.
bool JobCall::let_others_join(Seconds /*until*/) {
  if (callback_) state_ = State::kPaused;
  wake(WakeFd::Check::kJustMade);
  if (!pause()) return false;
  take_wake();
  return true;
}

// Returns false if the job came back in the child of a fork.
bool JobCall::pause() {
  const void* const storage = requests.size() > 0 ? requests[0].request.data() : nullptr;
  const void* const outcome = outcomes.data();
  ASYNC_pause_job();
  // Hundreds of other jobs have run meanwhile, so all that this one is about to touch has left the cache.
  prefetch(this, sizeof *this);
  prefetch(outcome, 1);
  prefetch(storage, 192);
  prefetch(__builtin_frame_address(0), kCallersFrameBytes);
  return !wake_fd_->is_inherited();
}

void JobCall::take_wake() {
  if (state_.exchange(State::kWaiting) == State::kSignalled) wake_fd_->clear();
}

// A job whose context is freed during a pause never comes back, so this leaves the engine on its behalf.
void JobCall::orphan() {
  end(take_exchange());
  if (wake_fd_->is_inherited()) return;
  if (in_flight_) in_flight_->leave();
  const std::lock_guard lock(callback_mutex_);
  if (state_.exchange(State::kOrphaned) == State::kSignalled) wake_fd_->clear();
}

void JobCall::on_context_freed(ASYNC_WAIT_CTX* /*context*/, const void* /*key*/, OSSL_ASYNC_FD /*descriptor*/,
                               void* slot) {
  call_in(slot).orphan();
  delete static_cast<Slot*>(slot);
}

}  // namespace convoy::engine
