#include "gpu/opencl/opencl.h"

#include <array>
#include <map>
#include <mutex>

#include "gpu/opencl/queue.h"
#include "gpu/opencl/signal_guard.h"

namespace convoy::gpu::opencl {
namespace {

struct Context {
  Context(const Loader& loader, cl_device_id id)
      : cl(loader),
        device(id),
        handle(create("opening a device", cl.clReleaseContext, cl.clCreateContext, nullptr, 1U, &device, nullptr,
                      nullptr)) {}

  Held<cl_command_queue> make_queue(cl_command_queue_properties properties = 0) const {
    return create("making a queue", cl.clReleaseCommandQueue, cl.clCreateCommandQueue, handle.get(), device,
                  properties);
  }
  Held<cl_mem> allocate(cl_mem_flags flags, std::size_t size) const {
    return create("allocating", cl.clReleaseMemObject, cl.clCreateBuffer, handle.get(), flags, size, nullptr);
  }

  const Loader cl;
  cl_device_id device;
  const Held<cl_context> handle;
};

// OpenCL has no pinned memory by name. Drivers pin a buffer that they allocate on the host, while it is mapped.
class MappedMemory final : public PinnedMemory {
 public:
  MappedMemory(const Context& context, cl_command_queue queue, std::size_t size)
      : cl_(context.cl), queue_(queue), memory_(context.allocate(CL_MEM_ALLOC_HOST_PTR, size)) {
    cl_int status = CL_SUCCESS;
    void* start = cl_.clEnqueueMapBuffer(queue, memory_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr,
                                         nullptr, &status);
    check(status, "mapping memory");
    bytes_ = {static_cast<std::uint8_t*>(start), size};
  }
  ~MappedMemory() override {
    cl_.clEnqueueUnmapMemObject(queue_, memory_.get(), bytes_.data(), 0, nullptr, nullptr);
    cl_.clFinish(queue_);
  }

  MutableBytes bytes() override { return bytes_; }

 private:
  const Loader& cl_;
  cl_command_queue queue_;
  Held<cl_mem> memory_;
  MutableBytes bytes_;
};

// Where Mesa's rusticl keeps a call, it does not copy a struct that is passed by value, so the callee changes the
// caller's. Elsewhere inlining is left to the compiler, since forcing it makes PoCL's builds twenty times slower.
std::string_view attributes_for(const Context& context) {
  cl_platform_id platform = nullptr;
  std::array<char, 1024> name{};
  check(context.cl.clGetDeviceInfo(context.device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr),
        "describing a device");
  check(context.cl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr),
        "describing a platform");
  return std::string_view(name.data()) == "rusticl"
             ? "#define KERNEL_INLINING __attribute__((always_inline))\n#define KERNEL_CALLING KERNEL_INLINING\n"
             : "#define KERNEL_INLINING\n#define KERNEL_CALLING __attribute__((noinline))\n";
}

Held<cl_program> compile(const Context& context, const Module& module) {
  const SignalGuard guard;
  const Loader& cl = context.cl;
  const std::string text = std::string(attributes_for(context)).append(module.opencl_source);
  const char* source = text.data();
  const std::size_t length = text.size();
  auto program = create("reading a module", cl.clReleaseProgram, cl.clCreateProgramWithSource, context.handle.get(), 1U,
                        &source, &length);
  if (cl.clBuildProgram(program.get(), 1, &context.device, "-cl-std=CL1.2 -cl-kernel-arg-info -w", nullptr, nullptr) ==
      CL_SUCCESS) {
    return program;
  }
  std::size_t size = 0;
  cl.clGetProgramBuildInfo(program.get(), context.device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::vector<char> log(size + 1);
  cl.clGetProgramBuildInfo(program.get(), context.device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  throw std::runtime_error("cannot compile " + std::string(module.name) + ": " + log.data());
}

class OpenClRunner final : public Runner {
 public:
  OpenClRunner(const Loader& loader, cl_device_id device, double* kernel_seconds)
      : context_(loader, device), mapper_(context_.make_queue()), kernel_seconds_(kernel_seconds) {}

  std::unique_ptr<Buffer> allocate(std::size_t size) override {
    return std::make_unique<OpenClBuffer>(context_.allocate(CL_MEM_READ_WRITE, size));
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t size) override {
    return std::make_unique<MappedMemory>(context_, mapper_.get(), size);
  }
  std::unique_ptr<Queue> make_queue() override {
    return wrap_queue(context_.cl, context_.make_queue(kernel_seconds_ ? CL_QUEUE_PROFILING_ENABLE : 0),
                      kernel_seconds_);
  }

  const Kernel& kernel(const Module& module, const std::string& entry) override {
    std::unique_lock finding(modules_mutex_);
    Compiled& compiled = modules_[&module];
    finding.unlock();

    const std::lock_guard compiling(compiled.mutex);
    if (!compiled.program) compiled.program = compile(context_, module);
    return compiled.kernels.try_emplace(entry, context_.cl, context_.device, compiled.program.get(), entry)
        .first->second;
  }

 private:
  // Each has its own lock, so that compiling one module holds up no batch of another.
  struct Compiled {
    std::mutex mutex;
    Held<cl_program> program{nullptr, nullptr};
    std::map<std::string, OpenClKernel> kernels;
  };

  Context context_;
  Held<cl_command_queue> mapper_;
  double* kernel_seconds_;  // Null unless launches are timed.
  std::mutex modules_mutex_;
  std::map<const Module*, Compiled> modules_;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Loader& loader, cl_device_id device, double* kernel_seconds) {
  return std::make_unique<OpenClRunner>(loader, device, kernel_seconds);
}

}  // namespace convoy::gpu::opencl
