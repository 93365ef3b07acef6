// The checks and faults common to all calls, and the running of streams.
#include "test/gpu/emulator/driver/driver.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace convoy::emulator {
namespace {

std::atomic<pid_t> initialised_in = 0;
thread_local Context* current_context = nullptr;

}  // namespace

std::string_view setting(const char* name) {
  const char* value = std::getenv((std::string("CONVOY_EMULATOR_") + name).c_str());
  return value != nullptr ? value : "";
}

int number_setting(const char* name, int otherwise) {
  return setting(name).empty() ? otherwise : static_cast<int>(parse_number(setting(name)));
}

Driver& driver() {
  static Driver* const instance = [] {
    auto* fresh = new Driver;
    fresh->faults.arm(setting("FAULTS"));
    return fresh;
  }();
  return *instance;
}

void mark_initialised() { initialised_in = getpid(); }

CUresult enter(const char* name, const std::function<void(Call&)>& body, bool needs_init) {
  try {
    // Before the lock, which a thread that the child lacks may hold.
    const pid_t owner = initialised_in;
    require(owner == 0 || owner == getpid(), CUDA_ERROR_NOT_INITIALIZED, "the driver was started before a fork");
    Call call;
    ++call.state.counts.calls;
    call.inject_call_faults();
    require(owner != 0 || !needs_init, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    body(call);
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    if (!failure.reason.empty()) std::fprintf(stderr, "CUDA emulator: %s: %s\n", name, failure.reason.c_str());
    return failure.code;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

Context& Call::context() {
  require(current_context != nullptr, CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  require(current_context->references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED, "the current context has been released");
  require(current_context->fatal_error == CUDA_SUCCESS, current_context->fatal_error, "");
  return *current_context;
}

void Call::set_context(Context* context) { current_context = context; }

void Call::inject_call_faults() {
  const auto failure = state.faults.occasion(Fault::kFailCall);
  const auto fatal = state.faults.occasion(Fault::kFatalCall);
  hang_if_due(Fault::kHangCall);
  if (fatal) {
    const auto code = static_cast<CUresult>(fatal->error);
    for (Context& context : state.contexts) {
      if (current_context == nullptr || current_context == &context) context.fatal_error = code;
    }
    throw Failure{code};
  }
  if (failure) throw Failure{static_cast<CUresult>(failure->error)};
}

void Call::hang_if_due(Fault::Kind kind) {
  if (!state.faults.occasion(kind)) return;
  ++state.counts.hung_threads;
  state.changed.wait(lock_, [&, releases = state.releases] { return state.releases != releases; });
  --state.counts.hung_threads;
}

void Call::enqueue(CUstream stream, std::function<void()> command) {
  Stream& queue = *find(context().streams, stream);
  queue.commands.push_back(std::move(command));
  ++queue.queued;
}

void Call::finish(const std::shared_ptr<Stream>& stream, std::uint64_t position) {
  Context& owner = context();
  state.descriptors.check();
  while (true) {
    state.changed.wait(lock_, [&] { return !stream->is_running || stream->finished >= position; });
    if (stream->finished >= position) break;
    const std::function<void()> command = std::move(stream->commands.front());
    stream->commands.pop_front();
    stream->is_running = true;
    try {
      if (owner.fatal_error == CUDA_SUCCESS) unlocked(command);
    } catch (const Failure& failure) {
      std::fprintf(stderr, "CUDA emulator: %s\n", failure.reason.c_str());
      owner.fatal_error = failure.code;
    } catch (const std::bad_alloc&) {
      owner.fatal_error = CUDA_ERROR_OUT_OF_MEMORY;
    }
    stream->is_running = false;
    ++stream->finished;
    state.changed.notify_all();
  }
  require(owner.fatal_error == CUDA_SUCCESS, owner.fatal_error, "");
}

void Call::finish_all_streams() {
  const Handles<CUstream, Stream> streams = context().streams;
  for (const auto& [handle, stream] : streams) finish(stream, stream->queued);
}

}  // namespace convoy::emulator
