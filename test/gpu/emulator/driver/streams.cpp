// The driver API's streams and events.
#include "test/gpu/emulator/driver/driver.h"

using namespace convoy::emulator;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return enter(__func__, [&](Call& call) {
    Context& context = call.context();
    require(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "unknown flags");
    *stream = call.new_handle<CUstream>();
    context.streams[*stream] = std::make_shared<Stream>();
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return enter(__func__, [&](Call& call) {
    const auto stream = find(call.context().streams, handle);
    call.hang_if_due(Fault::kHangSynchronize);
    call.finish(stream, stream->queued);
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return enter(__func__, [&](Call& call) {
    const auto stream = find(call.context().streams, handle);
    require(handle != nullptr, CUDA_ERROR_INVALID_HANDLE, "the default stream cannot be destroyed");
    call.finish(stream, stream->queued);
    call.context().streams.erase(handle);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return enter(__func__, [&](Call& call) {
    Context& context = call.context();
    require((flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)) == 0, CUDA_ERROR_INVALID_VALUE,
            "unknown flags");
    *event = call.new_handle<CUevent>();
    context.events[*event] = std::make_shared<Event>(Event{.is_timed = (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  return enter(__func__, [&](Call& call) {
    const auto stream = find(call.context().streams, handle);
    Event& recorded = *find(call.context().events, event);
    if (recorded.is_timed) {
      recorded.reached = std::make_shared<Event::Time>();
      call.enqueue(handle, [reached = recorded.reached] { *reached = Event::Time::clock::now(); });
    }
    recorded.stream = stream;
    recorded.position = stream->queued;
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return enter(__func__, [&](Call& call) {
    const Event event = *find(call.context().events, handle);
    call.hang_if_due(Fault::kHangSynchronize);
    if (event.stream) call.finish(event.stream, event.position);
  });
}

// Every driver has the function under this name, whatever the toolkit's header renames it to.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return enter(__func__, [&](Call& call) {
    const auto time_of = [&](CUevent handle) {
      const Event& event = *find(call.context().events, handle);
      require(event.reached != nullptr, CUDA_ERROR_INVALID_HANDLE, "the event is not timed, or was never recorded");
      require(event.stream->finished >= event.position, CUDA_ERROR_NOT_READY, "");
      return *event.reached;
    };
    *milliseconds = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}

CUresult cuEventDestroy(CUevent event) {
  return enter(__func__, [&](Call& call) {
    find(call.context().events, event);
    call.context().events.erase(event);
  });
}
