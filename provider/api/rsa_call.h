// Takes an RSA call, or an array of them, through the engine.
#pragma once

#include "core/engine/task.h"
#include "core/operations.h"
#include "core/rsa/lazy_key.h"
#include "provider/runtime/process.h"

namespace convoy::api {

inline std::size_t operation_of(rsa::RsaKind kind) { return kind == rsa::RsaKind::kPrivate ? kRsaPrivate : kRsaPublic; }

// The three steps are a engine::Task's. `decode` and `compute` give the call's return value. A call that stays on the
// CPU pays for neither `encode` nor `decode`, so all preparation belongs in those. `key` is null for a call that is
// known to be unsupported.
template <class Encode, class Decode, class Compute>
int run_rsa_call(const rsa::LazyRsaKey* key, rsa::RsaKind kind, const Encode& encode, const Decode& decode,
                 const Compute& compute, bool may_pause = true) {
  struct Call final : engine::Task {
    Call(const Encode& first, const Decode& second, const Compute& third)
        : encode_step(first), decode_step(second), compute_step(third) {}

    bool encode(std::size_t /*index*/, engine::RequestBuffer& requests) override { return encode_step(requests); }
    void decode(std::size_t /*index*/, const engine::Item& item) override { result = decode_step(item); }
    void compute(std::size_t /*index*/) override { result = compute_step(); }
    bool was_typical(std::size_t /*index*/) const override { return result > 0; }
    bool may_pause() const override { return allows_pause; }

    const Encode& encode_step;
    const Decode& decode_step;
    const Compute& compute_step;
    bool allows_pause = true;
    int result = 0;
  };

  const engine::Workload* workload = key ? key->workload(kind) : nullptr;
  if (!workload) {
    runtime::engine().count_unsupported(operation_of(kind));
    return compute();
  }
  Call call(encode, decode, compute);
  call.allows_pause = may_pause;
  runtime::engine().run(*workload, call);
  return call.result;
}

// Without a workload, the calling thread computes every item.
inline void run_rsa_array(const engine::Workload* workload, rsa::RsaKind kind, engine::Task& task, std::size_t count) {
  if (workload) return runtime::engine().run_array(*workload, task, count);
  runtime::engine().count_unsupported(operation_of(kind), count);
  task.compute_range(0, count);
}

}  // namespace convoy::api
