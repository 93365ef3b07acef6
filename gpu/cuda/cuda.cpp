#include "gpu/cuda/cuda.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "gpu/cuda/driver.h"
#include "gpu/cuda/requirements.h"

namespace convoy::gpu {
namespace cuda {
namespace {

// What NVIDIA's driver opens as it starts and makes a context.
constexpr int kDriverDescriptors = 40;

// A card's primary context, which is shared with any other user of CUDA in the process.
class Card {
 public:
  Card(const Driver& driver, int device) : driver_(driver), device_(device) {
    driver.retain_context(&context_, device);
  }
  Card(const Card&) = delete;
  ~Card() { driver_.release_context.unchecked(device_); }

  // The driver, with this card current on the calling thread.
  const Driver& operator()() const {
    driver_.set_context(context_);
    return driver_;
  }

  template <class Handle>
  void destroy(const Entry<Handle> Driver::*entry, Handle handle) const {
    driver_.set_context.unchecked(context_);
    (driver_.*entry).unchecked(handle);
  }

 private:
  const Driver driver_;
  const int device_;
  Context context_ = nullptr;
};

// Owns one of the driver's handles, once a call has filled it in.
template <class Handle, Entry<Handle> Driver::*kDestroy>
struct Held {
  explicit Held(const Card& owner) : card(owner) {}
  Held(const Held&) = delete;
  ~Held() {
    if (handle) card.destroy(kDestroy, handle);
  }

  const Card& card;
  Handle handle{};
};

struct CudaBuffer final : Buffer {
  CudaBuffer(const Card& card, std::size_t size) : memory(card) { card().allocate(&memory.handle, size); }
  Held<Address, &Driver::free> memory;
};

Address address_of(const Buffer& buffer) { return static_cast<const CudaBuffer&>(buffer).memory.handle; }

class CudaPinnedMemory final : public PinnedMemory {
 public:
  CudaPinnedMemory(const Card& card, std::size_t size) : memory_(card), size_(size) {
    card().allocate_pinned(&memory_.handle, size, 0);
  }
  MutableBytes bytes() override { return {static_cast<std::uint8_t*>(memory_.handle), size_}; }

 private:
  Held<void*, &Driver::free_pinned> memory_;
  std::size_t size_;
};

struct CudaKernel final : Kernel {
  Function function = nullptr;
};

class CudaQueue : public Queue {
 public:
  explicit CudaQueue(const Card& card) : card_(card), stream_(card), finished_(card) {
    card().create_stream(&stream_.handle, kStreamNonBlocking);
    // Waiting on the stream itself would spin, and take a core from the callers.
    card().create_event(&finished_.handle, kEventBlockingSync | kEventDisableTiming);
  }

  void upload(Buffer& to, std::size_t offset, Bytes from) override {
    if (!from.empty()) card_().upload(address_of(to) + offset, from.data(), from.size(), stream_.handle);
  }

  void download(MutableBytes to, const Buffer& from, std::size_t offset) override {
    if (!to.empty()) card_().download(to.data(), address_of(from) + offset, to.size(), stream_.handle);
  }

  void zero(Buffer& buffer, std::size_t offset, std::size_t size) override {
    if (size > 0) card_().fill(address_of(buffer) + offset, 0, size, stream_.handle);
  }

  void launch(const Kernel& kernel, LaunchShape shape, std::initializer_list<const Buffer*> buffers,
              std::uint32_t count) override {
    std::array<Address, kMostBuffers> addresses{};
    std::array<void*, kMostBuffers + 1> arguments{};
    std::size_t next = 0;
    for (const Buffer* buffer : buffers) {
      addresses.at(next) = address_of(*buffer);
      arguments[next] = &addresses[next];
      ++next;
    }
    arguments[next] = &count;
    card_().launch(static_cast<const CudaKernel&>(kernel).function, static_cast<unsigned>(shape.groups()), 1, 1,
                   static_cast<unsigned>(shape.group_size), 1, 1, 0, stream_.handle, arguments.data(), nullptr);
  }

  void finish() override {
    const Driver& driver = card_();
    driver.record_event(finished_.handle, stream_.handle);
    driver.wait_for_event(finished_.handle);
  }

 protected:
  const Card& card_;
  Held<Stream, &Driver::destroy_stream> stream_;

 private:
  static constexpr std::size_t kMostBuffers = 8;

  Held<Event, &Driver::destroy_event> finished_;
};

class TimedCudaQueue final : public CudaQueue {
 public:
  TimedCudaQueue(const Card& card, double& seconds) : CudaQueue(card), seconds_(seconds), start_(card), end_(card) {
    for (Event* event : {&start_.handle, &end_.handle}) card().create_event(event, kEventBlockingSync);
  }

  void launch(const Kernel& kernel, LaunchShape shape, std::initializer_list<const Buffer*> buffers,
              std::uint32_t count) override {
    const Driver& driver = card_();
    driver.record_event(start_.handle, stream_.handle);
    CudaQueue::launch(kernel, shape, buffers, count);
    driver.record_event(end_.handle, stream_.handle);
    driver.wait_for_event(end_.handle);
    float milliseconds = 0;
    driver.milliseconds_between(&milliseconds, start_.handle, end_.handle);
    seconds_ += milliseconds / 1000.0;
  }

 private:
  double& seconds_;
  Held<Event, &Driver::destroy_event> start_, end_;
};

class CudaRunner final : public Runner {
 public:
  CudaRunner(const Driver& driver, int device, double* kernel_seconds = nullptr)
      : card_(driver, device), kernel_seconds_(kernel_seconds) {}

  std::unique_ptr<Buffer> allocate(std::size_t size) override { return std::make_unique<CudaBuffer>(card_, size); }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t size) override {
    return std::make_unique<CudaPinnedMemory>(card_, size);
  }
  std::unique_ptr<Queue> make_queue() override {
    if (kernel_seconds_) return std::make_unique<TimedCudaQueue>(card_, *kernel_seconds_);
    return std::make_unique<CudaQueue>(card_);
  }

  const Kernel& kernel(const Module& module, const std::string& entry) override {
    std::unique_lock finding(modules_mutex_);
    Loaded& loaded = modules_.try_emplace(&module, card_).first->second;
    finding.unlock();

    const std::lock_guard loading(loaded.mutex);
    if (!loaded.image.handle) {
      if (module.cuda_image.empty()) throw std::logic_error(std::string(module.name) + " has no CUDA code");
      card_().load_image(&loaded.image.handle, module.cuda_image.data());
    }
    CudaKernel& kernel = loaded.kernels[entry];
    if (!kernel.function) card_().find_function(&kernel.function, loaded.image.handle, entry.c_str());
    return kernel;
  }

 private:
  // Each has its own lock, so that loading one module holds up no batch of another.
  struct Loaded {
    explicit Loaded(const Card& card) : image(card) {}
    std::mutex mutex;
    Held<Image, &Driver::unload_image> image;
    std::map<std::string, CudaKernel> kernels;
  };

  Card card_;
  double* kernel_seconds_;  // Null unless launches are timed.
  std::mutex modules_mutex_;
  std::map<const Module*, Loaded> modules_;
};

CudaCards too_old(int version, int needed, const Log& log) {
  log(describe_old_driver(version, needed));
  return {.is_driver_too_old = true};
}

CudaCards list_cards(const Driver& driver, int version, const Log& log) {
  int count = 0;
  driver.device_count(&count);
  CudaCards cards;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    driver.device(&device, ordinal);
    const auto attribute = [&](int which) {
      int value = 0;
      driver.device_attribute(&value, which, device);
      return value;
    };
    std::array<char, 256> name{};
    driver.device_name(name.data(), name.size() - 1, device);
    const int capability = 10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor);
    if (capability < kOldestCapability) {
      log(describe_old_card(name.data(), capability));
      cards.has_older_cards = true;
      continue;
    }
    if (const int needed = least_version_for(capability); version < needed) return too_old(version, needed, log);
    // An A100 has the same ratio, but half the FP64 units for as many integer multipliers. Later cards are unmeasured.
    const bool has_fast_fp64 = capability == 90 && attribute(kSingleToDoubleRatio) == 2;
    cards.adapters.push_back(
        {.name = name.data(),
         .route = kCuda,
         .compute_units = static_cast<std::size_t>(attribute(kMultiprocessorCount)),
         .is_cpu = false,
         .open = [driver, device] { return std::make_unique<CudaRunner>(driver, device); },
         .has_warp_shuffles = true,
         .has_fast_fp64 = has_fast_fp64,
         .open_timed = [driver,
                        device](double& seconds) { return std::make_unique<CudaRunner>(driver, device, &seconds); }});
  }
  return cards;
}

// Whether the call found a driver with a card. The toolkit's stub library is no driver.
bool has_cards(const SharedLibrary& library, const char* function, Status status) {
  if (status == kNoDevice || status == kStubLibrary) return false;
  if (status != kSuccess) fail(library, function, status);
  return true;
}

CudaCards start_and_list(const SharedLibrary& library, const Log& log) {
  // This needs no start, and is asked before the functions that an old driver may lack are looked for.
  int version = 0;
  const char* const get_version = "cuDriverGetVersion";
  if (!has_cards(library, get_version, library.function<Status(int*)>(get_version)(&version))) return {};
  if (version < least_version()) return too_old(version, least_version(), log);

  static constinit std::atomic<bool> has_started = false;
  if (!has_started) require_free_descriptors(kDriverDescriptors);
  const Driver driver{library};
  if (!has_cards(library, "cuInit", driver.init.unchecked(0))) return {};
  has_started = true;
  return list_cards(driver, version, log);
}

}  // namespace
}  // namespace cuda

CudaCards cuda_cards(const Log& log) {
  const auto lacks_code = [](const Module& module) { return module.cuda_image.empty(); };
  if (std::ranges::all_of(embedded_modules(), lacks_code)) return {};
  const SharedLibrary library("libcuda.so.1");
  return library.exists() ? cuda::start_and_list(library, log) : CudaCards();
}

}  // namespace convoy::gpu
