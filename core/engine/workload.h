// A kind of request. Requests of one workload share a queue, a cost model and a batch, so they should cost about the
// same: each RSA size class is a workload, and so is P-256 under a frequent key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "core/engine/request_buffer.h"

namespace convoy::engine {

// Ids are below this.
inline constexpr std::size_t kMostWorkloads = 512;

// Workloads are immutable and never destroyed, because worker threads outlive static destructors.
class Workload {
 public:
  struct Traits {
    std::uint16_t id;                // The same in every process and release, and no other workload's.
    std::string name;                // For people: "rsa-2048-private".
    std::size_t operation;           // Whose counters it adds to: an index into the engine's operation names.
    double cpu_seconds;              // A rough cost of one request on one core, used until one has been measured.
    std::size_t item_bytes;          // The most that a request and its result take together. Bounds queues and pieces.
    bool secret;                     // Whether requests and results are wiped after use.
    bool stays_on_cpu = false;       // Whether it must never go to a GPU or the service.
    bool ignores_crossover = false;  // Whether a fixed crossover leaves it its vector code under any load.
  };

  explicit Workload(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Workload() = default;

  const Traits& traits() const { return traits_; }
  std::size_t id() const { return traits_.id; }

  // Whether a back end can take the item without leaving its memory: its sizes and its key are those that this
  // workload's own encoder gives. The contents may be anything.
  virtual bool is_well_formed(const Item& item) const = 0;

  // For an item from another process. Returns whether it is now one that this workload's own encoder could have given,
  // so that a back end that fails on it is to blame.
  virtual bool admit(const Item& item) const { return is_well_formed(item); }

  // What a well-formed item costs, in requests of the kind that the workload is timed on.
  virtual double relative_cost(const Item& /*item*/) const { return 1; }

  // Tells it of items that a GPU or the service has answered, so that it can count the uses of their keys.
  virtual void note_answered(std::span<const Item> /*items*/, std::size_t /*route*/) const noexcept {}

  // A key as plain data of one size, for another process. It holds no secret that the workload can do without, and none
  // in its first bytes, which tell keys apart. `read_key` takes any bytes of that size, and gives null for those that
  // are no key.
  static constexpr std::size_t kPublicKeyStart = 32;
  virtual std::size_t key_bytes() const { return 0; }
  virtual void write_key(const Key& /*key*/, MutableBytes /*out*/) const {}
  virtual std::shared_ptr<const Key> read_key(Bytes /*written*/) const { return nullptr; }

  // Known answers, numbered from 0. A back end must get them all right before its first batch. A device is timed on
  // repeats of number 0, which must cost it what a real request does. Called on any thread, at any time until the
  // process ends, so these may use BIGNUMs but no library context.
  virtual std::size_t known_answer_count() const = 0;
  virtual void add_known_request(std::size_t number, RequestBuffer& requests) const = 0;
  virtual bool is_known_answer(std::size_t number, const Item& item) const = 0;

 private:
  Traits traits_;
};

}  // namespace convoy::engine
