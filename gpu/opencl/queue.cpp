#include "gpu/opencl/queue.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

namespace convoy::gpu::opencl {
namespace {

using namespace std::chrono_literals;

// The buffers of one command, and whether it writes each. The order of their addresses is the order of locking.
using Accesses = std::map<const OpenClBuffer*, bool>;

const OpenClBuffer* own(const Buffer& buffer) { return static_cast<const OpenClBuffer*>(&buffer); }
cl_mem memory_of(const Buffer& buffer) { return own(buffer)->memory.get(); }

class OpenClQueue final : public Queue {
 public:
  OpenClQueue(const Loader& cl, Held<cl_command_queue> queue, double* kernel_seconds)
      : cl_(cl), queue_(std::move(queue)), kernel_seconds_(kernel_seconds) {}

  void upload(Buffer& to, std::size_t offset, Bytes from) override {
    if (from.empty()) return;
    enqueue("uploading", {{own(to), true}}, cl_.clEnqueueWriteBuffer, memory_of(to), CL_FALSE, offset, from.size(),
            from.data());
  }

  void download(MutableBytes to, const Buffer& from, std::size_t offset) override {
    if (to.empty()) return;
    enqueue("downloading", {{own(from), false}}, cl_.clEnqueueReadBuffer, memory_of(from), CL_FALSE, offset, to.size(),
            to.data());
  }

  void zero(Buffer& buffer, std::size_t offset, std::size_t size) override {
    if (size == 0) return;
    const cl_uint pattern = 0;
    const std::size_t width = (offset | size) % sizeof pattern == 0 ? sizeof pattern : 1;
    enqueue("wiping", {{own(buffer), true}}, cl_.clEnqueueFillBuffer, memory_of(buffer), &pattern, width, offset, size);
  }

  void launch(const Kernel& any_kernel, LaunchShape shape, std::initializer_list<const Buffer*> buffers,
              std::uint32_t count) override {
    const auto& kernel = static_cast<const OpenClKernel&>(any_kernel);
    shape.group_size = std::min(shape.group_size, kernel.largest_group());
    const std::size_t threads = shape.groups() * shape.group_size;

    const std::lock_guard lock(kernel.arguments_mutex);
    Accesses accesses;
    cl_uint position = 0;
    for (const Buffer* buffer : buffers) {
      accesses[own(*buffer)] |= kernel.may_write.at(position);
      cl_mem memory = memory_of(*buffer);
      check(cl_.clSetKernelArg(kernel.handle.get(), position++, sizeof(cl_mem), static_cast<void*>(&memory)),
            "passing a buffer");
    }
    check(cl_.clSetKernelArg(kernel.handle.get(), position, sizeof count, &count), "passing a count");
    enqueue("launching", accesses, cl_.clEnqueueNDRangeKernel, kernel.handle.get(), 1U, nullptr, &threads,
            &shape.group_size);
    if (kernel_seconds_) *kernel_seconds_ += finish_and_time_last();
  }

  // NVIDIA's and Intel's drivers spin in every call that waits, so clFinish is called only when it has nothing left to
  // wait for, to make the results visible, or when the driver has failed, so that no command is left running.
  void finish() override {
    const Shared<cl_event> last = std::exchange(last_, nullptr);
    const cl_int status = last ? sleep_until_done(last.get()) : CL_COMPLETE;
    check(cl_.clFinish(queue_.get()), "waiting");
    check(status, "running");
  }

 private:
  double finish_and_time_last() {
    const Shared<cl_event> last = last_;
    finish();
    const auto nanoseconds_at = [&](cl_profiling_info moment) {
      cl_ulong time = 0;
      check(cl_.clGetEventProfilingInfo(last.get(), moment, sizeof time, &time, nullptr), "timing a kernel");
      return time;
    };
    return static_cast<double>(nanoseconds_at(CL_PROFILING_COMMAND_END) - nanoseconds_at(CL_PROFILING_COMMAND_START)) /
           1e9;
  }

  // Calls a clEnqueue function with the queue, these arguments, and the events that the command must wait for.
  template <class Function, class... Arguments>
  void enqueue(const char* doing, const Accesses& accesses, Function* function, Arguments... arguments) {
    std::vector<std::unique_lock<std::mutex>> locks;
    std::vector<cl_event> awaited;
    for (const auto& [buffer, writes] : accesses) {
      locks.emplace_back(buffer->mutex);
      buffer->uses.reserve(buffer->uses.size() + 1);  // A queued command must not go unrecorded.
      add_conflicts(awaited, *buffer, writes);
    }
    cl_event event = nullptr;
    check(function(queue_.get(), arguments..., static_cast<cl_uint>(awaited.size()),
                   awaited.empty() ? nullptr : awaited.data(), &event),
          doing);
    last_ = Shared<cl_event>(event, cl_.clReleaseEvent);
    for (const auto& [buffer, writes] : accesses) record_use(*buffer, writes);
  }

  void add_conflicts(std::vector<cl_event>& awaited, const OpenClBuffer& buffer, bool writes) const {
    const auto is_own = [&](const OpenClBuffer::Use& use) { return use.queue == queue_; };
    // An earlier use from this queue has already waited for the last write.
    const bool follows_last_write = std::ranges::any_of(buffer.uses, is_own);
    for (const OpenClBuffer::Use& use : buffer.uses) {
      if (is_own(use) || (use.writes ? follows_last_write : !writes)) continue;
      check(cl_.clFlush(use.queue.get()), "flushing");  // Or the awaited command might never start.
      awaited.push_back(use.event.get());
    }
  }

  void record_use(const OpenClBuffer& buffer, bool writes) const {
    std::erase_if(buffer.uses,
                  [&](const OpenClBuffer::Use& use) { return writes || (use.queue == queue_ && !use.writes); });
    buffer.uses.push_back({queue_, last_, writes});
  }

  // Returns CL_COMPLETE or an error. Each sleep is a sixteenth of the wait so far, which bounds the delay that it adds.
  cl_int sleep_until_done(cl_event event) const {
    const auto start = std::chrono::steady_clock::now();
    if (const cl_int error = cl_.clFlush(queue_.get())) return error;
    for (;;) {
      cl_int status = CL_QUEUED;
      if (const cl_int error =
              cl_.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr)) {
        return error;
      }
      if (status <= CL_COMPLETE) return status;
      const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
      std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 16, 10us, 5ms));
    }
  }

  const Loader& cl_;
  const Shared<cl_command_queue> queue_;
  double* const kernel_seconds_;
  Shared<cl_event> last_;  // Null once it has been waited for.
};

}  // namespace

OpenClKernel::OpenClKernel(const Loader& cl, cl_device_id device, cl_program program, const std::string& entry)
    : handle(create("finding a kernel", cl.clReleaseKernel, cl.clCreateKernel, program, entry.c_str())) {
  check(cl.clGetKernelWorkGroupInfo(handle.get(), device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group_limit, &group_limit,
                                    nullptr),
        "describing a kernel");
  cl_uint parameters = 0;
  check(cl.clGetKernelInfo(handle.get(), CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, nullptr),
        "describing a kernel");
  for (cl_uint position = 0; position < parameters; ++position) {
    cl_kernel_arg_type_qualifier qualifiers = 0;
    const cl_int status = cl.clGetKernelArgInfo(handle.get(), position, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                                                &qualifiers, nullptr);
    may_write.push_back(status != CL_SUCCESS || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0);
  }
}

std::unique_ptr<Queue> wrap_queue(const Loader& cl, Held<cl_command_queue> queue, double* kernel_seconds) {
  return std::make_unique<OpenClQueue>(cl, std::move(queue), kernel_seconds);
}

}  // namespace convoy::gpu::opencl
