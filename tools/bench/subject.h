// An operation that can be reached by every path, with a pool of distinct inputs whose answers are known.
#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/engine/workload.h"
#include "tools/bench/session.h"

namespace convoy::tools::bench {

// The inputs of one caller among several. No two callers hold the same one at a time, if the pool has enough for all.
struct Turns {
  std::size_t take() { return std::exchange(next, (next + stride) % pool); }

  std::size_t next;
  std::size_t stride;
  std::size_t pool;
};

struct Baseline {
  std::string name;
  std::size_t items_per_call;
  std::function<Call(Turns)> caller;
};

struct Range {
  std::size_t first;
  std::size_t count;
};

class Subject {
 public:
  // The pool's size is a multiple of this, and `make_inputs` is given runs of this many.
  static constexpr std::size_t kRun = 1024;

  virtual ~Subject() = default;

  virtual const engine::Workload& workload() const = 0;
  virtual bool is_in_default_provider() const { return true; }
  virtual std::vector<Baseline> other_baselines() = 0;

  // Replaces the pool. `make_inputs` follows for each run, on several threads.
  virtual void resize_pool(std::size_t count) = 0;
  virtual void make_inputs(Range run) = 0;

  virtual Call evp_caller(OSSL_LIB_CTX* library, Turns turns) = 0;

  // One call of the batch API, and then, untimed, whether it was all right. The second spoils the outputs again.
  virtual void run_array(Range range) = 0;
  virtual bool check_array(Range range) = 0;

  // For a device that is driven directly.
  virtual void add_request(std::size_t index, engine::RequestBuffer& requests) = 0;
  virtual bool is_answer(std::size_t index, const engine::Item& item) = 0;
};

// Takes the rows of every path that the options ask for.
void measure_every_path(Session& session, Subject& subject);

}  // namespace convoy::tools::bench
