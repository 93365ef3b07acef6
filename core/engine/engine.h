// The batch engine: it answers a task on the route that finishes soonest, and always answers it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/engine/backends.h"
#include "core/engine/counters.h"
#include "core/engine/options.h"
#include "core/engine/task.h"
#include "core/engine/workload.h"

namespace convoy::engine {

class ServedCall;
struct Parts;

// Thread-safe. Starts no thread and no device until there is lasting demand for one. Must not be used in the child of a
// fork.
class Engine {
 public:
  Engine(Options options, const Backends& backends);
  Engine(const Engine&) = delete;
  ~Engine() { stop(); }

  // Answers item 0. May pause the caller's ASYNC job, so the caller must hold no lock and no error mark.
  void run(const Workload& workload, Task& task);

  // Answers items 0 to count - 1, on devices and on several cores at once. Blocks the thread, even within a job.
  void run_array(const Workload& workload, Task& task, std::size_t count);

  // These are for an engine that is a service, and never block. A call is answered later, or before `serve` returns.
  void serve(const Workload& workload, const std::shared_ptr<ServedCall>& call);
  Offer make_offer(const Workload& workload, const HostLoad& host);
  Seconds device_time(const Workload& workload, RequestBuffer& requests);  // Their part of that of full batches.
  void count_handed_back(std::size_t operation, Reason reason, std::size_t calls) {
    counters_.count_calls(operation, reason, calls);
  }
  bool has_lost_every_device() const;

  // Counts a call that the CPU answered because no workload covers it.
  void count_unsupported(std::size_t operation, std::size_t calls = 1) {
    counters_.count_calls(operation, options_.is_enabled(operation) ? Reason::kUnsupported : Reason::kDisabled, calls);
  }

  // Has the devices, or the service, wipe what they hold of a key that no longer exists. Returns at once.
  void forget_key(std::uint64_t serial);

  // Closes the devices for good.
  void stop();

  std::vector<Counters::Reading> counters() const { return counters_.read(); }

  // Whether a driver has been started that the child of a fork cannot use. The child may ask this.
  bool has_spoiled_forks() const;

 private:
  const std::shared_ptr<Parts> parts_;  // Shared with the workers, since one may hang in a driver for ever.
  const Options& options_;
  Counters& counters_;
};

}  // namespace convoy::engine
