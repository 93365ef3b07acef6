// The batch API for P-256.
#include "convoy/p256.h"

#include "api/call.h"
#include "api/p256/default_verifier.h"
#include "api/p256/stretches.h"
#include "runtime/process.h"
#include "workloads/p256/encoding.h"

namespace convoy::api {
namespace {

using workloads::P256Request;
using workloads::P256Result;
using workloads::P256Verdict;

convoy_status status_of(P256Verdict verdict) {
  if (verdict == P256Verdict::kValid) return CONVOY_OK;
  return verdict == P256Verdict::kInvalidKey ? CONVOY_BAD_KEY : CONVOY_BAD_SIGNATURE;
}

class Verifications final : public batch::Task {
 public:
  Verifications(convoy_signature_format format, const convoy_p256_item* items, convoy_status* results)
      : is_der_(format == CONVOY_SIGNATURE_DER), items_(items), results_(results) {}

  bool encode(std::size_t index, batch::RequestBuffer& requests) override {
    const batch::Item item = requests.add(sizeof(P256Request), sizeof(P256Result));
    P256Request& request = item.request_as<P256Request>();
    if (read(request, items_[index]) == CONVOY_OK) return true;
    requests.remove_last();
    return false;
  }

  void decode(std::size_t index, const batch::Item& item) override {
    results_[index] = status_of(item.result_as<P256Result>().verdict);
  }

  // The other routes count their own uses of a key.
  void compute(std::size_t index) override {
    P256Request request;
    const convoy_status status = read(request, items_[index]);
    results_[index] = status == CONVOY_OK ? status_of(verify_by_default(request)) : status;
    if (status == CONVOY_OK && results_[index] != CONVOY_BAD_KEY && workloads::is_signature_in_range(request)) {
      cpu::p256::table_store().credit(request);
    }
  }

  bool was_typical(std::size_t index) const override { return results_[index] == CONVOY_OK; }

 private:
  convoy_status read(P256Request& request, const convoy_p256_item& item) const {
    if (!is_span(item.digest, item.digest_size) || !is_span(item.signature, item.signature_size) ||
        !is_span(item.public_key, item.public_key_size)) {
      return CONVOY_BAD_ARGUMENT;
    }
    const Bytes signature(item.signature, item.signature_size);
    if (!(is_der_ ? workloads::read_der_signature(request, signature)
                  : workloads::read_raw_signature(request, signature)))
      return CONVOY_MALFORMED;
    if (!workloads::read_public_key(request, {item.public_key, item.public_key_size})) return CONVOY_BAD_KEY;
    workloads::read_digest(request, {item.digest, item.digest_size});
    return CONVOY_OK;
  }

  bool is_der_;
  const convoy_p256_item* items_;
  convoy_status* results_;
};

}  // namespace
}  // namespace convoy::api

convoy_status convoy_p256_verify(convoy_signature_format format, const convoy_p256_item* items, size_t count,
                                 convoy_status* results) {
  using namespace convoy;
  return api::array_call(items, count, results, [&] {
    if (format != CONVOY_SIGNATURE_RAW && format != CONVOY_SIGNATURE_DER) return CONVOY_BAD_ARGUMENT;
    api::require_openssl();
    batch::Engine& engine = runtime::engine();
    for (std::size_t done = 0; done < count;) {
      const api::Stretch stretch = api::first_stretch(cpu::p256::table_store(), {items + done, count - done}, done);
      api::Verifications verifications(format, items + done, results + done);
      engine.run_array(stretch.workload, verifications, stretch.count);
      done += stretch.count;
    }
    return CONVOY_OK;
  });
}
