// What a GPU's back end implements. The engine calls all of this on worker threads, and watches the clock itself, so
// any of these functions may block for as long as its driver does.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/engine/request_buffer.h"
#include "core/engine/workload.h"

namespace convoy::engine {

// Any exception from a device sets it aside, and its batch is redone on the CPU. After this one it is never retried.
class FatalDeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs one batch at a time, on a thread of its own. A stream that has thrown is destroyed, never reused.
class Stream {
 public:
  virtual ~Stream() = default;

  // The slow work that precedes a workload's first batch, such as compiling. Called on one of the device's streams.
  virtual void prepare(const Workload& /*workload*/) {}

  // Fills in, or declines, every item's result. Throws unless all of them can be trusted.
  virtual void run(const Workload& workload, std::span<Item> items) = 0;

  // Wipes what the device holds of keys that no longer exist. Called on one of the device's streams.
  virtual void forget_dead_keys() {}

  // Frees the large buffers that no batch has needed since the last call. Returns whether it still holds any.
  virtual bool free_spare_memory() { return false; }
};

class Device {
 public:
  struct Traits {
    std::string name;
    std::size_t route;  // Whose counters it adds to: an index into the engine's route names.
    bool shares_cores;  // Whether it computes on the cores that callers run on.
  };

  virtual ~Device() = default;

  virtual Traits traits() const = 0;

  // The most requests in one batch, or 0 for a workload that the device cannot run. Must not block.
  virtual std::size_t capacity(const Workload& workload) const = 0;

  // For a device whose streams each compute on their own thread: how many requests one does side by side. Otherwise 0.
  virtual std::size_t lanes(const Workload& /*workload*/) const { return 0; }

  // Starts the device afresh, with a stream for each batch that can be in flight. Called again after a fault or an idle
  // spell, perhaps while an earlier stream still hangs, so the new streams share no memory with the old.
  virtual std::vector<std::unique_ptr<Stream>> open() = 0;
};

// Lists the devices. It may load drivers, which the child of a fork cannot use, so it runs in the background.
using Devices = std::vector<std::unique_ptr<Device>>;
using Finder = std::function<Devices()>;

}  // namespace convoy::engine
