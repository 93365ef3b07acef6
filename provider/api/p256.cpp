// The batch API for verifying with P-256.
#include "convoy/p256.h"

#include "core/p256/default_verifier.h"
#include "core/p256/encoding.h"
#include "core/p256/key_uses.h"
#include "provider/api/call.h"
#include "provider/runtime/process.h"

namespace convoy::api {
namespace {

using p256::P256Request;
using p256::P256Result;
using p256::P256Verdict;

convoy_status status_of(P256Verdict verdict) {
  if (verdict == P256Verdict::kValid) return CONVOY_OK;
  return verdict == P256Verdict::kInvalidKey ? CONVOY_BAD_KEY : CONVOY_BAD_SIGNATURE;
}

class Verifications final : public engine::Task {
 public:
  // The engine's item i is items[order[i]], or items[i] if no order is given.
  Verifications(convoy_signature_format format, const convoy_p256_item* items, convoy_status* results,
                std::span<const std::uint32_t> order)
      : is_der_(format == CONVOY_SIGNATURE_DER), items_(items), results_(results), order_(order) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override {
    prefetch_after(index);
    const engine::Item item = requests.add(sizeof(P256Request), sizeof(P256Result));
    P256Request& request = item.request_as<P256Request>();
    if (read(request, items_[place(index)]) == CONVOY_OK) return true;
    requests.remove_last();
    return false;
  }

  void decode(std::size_t index, const engine::Item& item) override {
    results_[place(index)] = status_of(item.result_as<P256Result>().verdict);
  }

  void compute(std::size_t index) override {
    P256Request request;
    const convoy_status status = read(request, items_[place(index)]);
    results_[place(index)] = status == CONVOY_OK ? status_of(p256::verify_by_default(request)) : status;
    if (status == CONVOY_OK) p256::note_answered_by_default(request);
  }

  bool was_typical(std::size_t index) const override { return results_[place(index)] == CONVOY_OK; }

 private:
  std::size_t place(std::size_t index) const { return order_.empty() ? index : order_[index]; }

  // The processor cannot foresee an order of our own.
  [[gnu::always_inline]] void prefetch_after(std::size_t index) const {
    constexpr std::size_t kAhead = 8;
    if (index + 2 * kAhead >= order_.size()) return;
    __builtin_prefetch(&items_[order_[index + 2 * kAhead]]);
    const convoy_p256_item& item = items_[order_[index + kAhead]];
    __builtin_prefetch(item.digest);
    __builtin_prefetch(item.signature);
    __builtin_prefetch(item.public_key);
  }

  convoy_status read(P256Request& request, const convoy_p256_item& item) const {
    if (!is_span(item.digest, item.digest_size) || !is_span(item.signature, item.signature_size) ||
        !is_span(item.public_key, item.public_key_size)) {
      return CONVOY_BAD_ARGUMENT;
    }
    const Bytes signature(item.signature, item.signature_size);
    if (!(is_der_ ? p256::read_der_signature(request, signature) : p256::read_raw_signature(request, signature)))
      return CONVOY_MALFORMED;
    if (!p256::read_public_key(request, {item.public_key, item.public_key_size})) return CONVOY_BAD_KEY;
    p256::read_digest(request.digest, {item.digest, item.digest_size});
    return CONVOY_OK;
  }

  bool is_der_;
  const convoy_p256_item* items_;
  convoy_status* results_;
  std::span<const std::uint32_t> order_;
};

}  // namespace
}  // namespace convoy::api

convoy_status convoy_p256_verify(convoy_signature_format format, const convoy_p256_item* items, size_t count,
                                 convoy_status* results) {
  using namespace convoy;
  return api::array_call(items, count, results, [&] {
    if (format != CONVOY_SIGNATURE_RAW && format != CONVOY_SIGNATURE_DER) return CONVOY_BAD_ARGUMENT;
    api::require_openssl();
    engine::Engine& engine = runtime::engine();  // An empty array, too, reports a bad setting.
    for (std::size_t done = 0; done < count;) {
      const p256::Plan plan = p256::plan_for({items + done, count - done}, done);
      api::Verifications verifications(format, items + done, results + done, plan.order);
      engine.run_array(plan.workload, verifications, plan.count);
      done += plan.count;
    }
    return CONVOY_OK;
  });
}
