// A kind of request. Requests of one workload share a queue, a cost model and a batch, so they should cost about the
// same: each RSA size class is a workload, for instance.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <utility>

#include "batch/request_buffer.h"

namespace convoy::batch {

// Workloads are immutable and never destroyed, because worker threads outlive static destructors.
class Workload {
 public:
  struct Traits {
    std::string name;        // For people: "rsa-2048-private".
    std::size_t operation;   // Whose counters it adds to: an index into the engine's operation names.
    double cpu_seconds;      // A rough cost of one request on one core, used until one has been measured.
    std::size_t item_bytes;  // The most that a request and its result take together. Bounds queues and pieces.
    bool secret;             // Whether requests and results are wiped after use.
  };

  explicit Workload(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Workload() = default;

  const Traits& traits() const { return traits_; }

  // A small number that no other workload in the process has.
  std::size_t id() const { return id_; }

  // Known answers, numbered from 0. A device must get them all right before its first batch, and is timed on repeats
  // of number 0, which should be typical. Called on worker threads, at any time until the process ends, so these may
  // use BIGNUMs but no library context.
  virtual std::size_t known_answer_count() const = 0;
  virtual void add_known_request(std::size_t number, RequestBuffer& requests) const = 0;
  virtual bool is_known_answer(std::size_t number, const Item& item) const = 0;

 private:
  static inline std::atomic<std::size_t> next_id_{0};

  Traits traits_;
  std::size_t id_ = next_id_++;
};

}  // namespace convoy::batch
