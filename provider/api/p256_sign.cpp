// The batch API for signing with P-256.
#include <openssl/rand.h>

#include <cstring>
#include <optional>

#include "convoy/p256.h"
#include "core/base/traces.h"
#include "core/p256/encoding.h"
#include "core/p256/sign/default_signer.h"
#include "provider/api/call.h"
#include "provider/runtime/process.h"

namespace convoy::api {
namespace {

using p256::Signature;
using p256::SigningRequest;

static_assert(CONVOY_P256_RAW_BYTES == p256::kRawSignatureBytes && CONVOY_P256_MOST_DER_BYTES == p256::kMostDerBytes);

class Signings final : public engine::Task {
 public:
  // The call draws its entropy once. Each item's nonce is hashed from that and its own place, key and digest.
  Signings(convoy_signature_format format, convoy_p256_sign_item* items, convoy_status* results)
      : is_der_(format == CONVOY_SIGNATURE_DER), items_(items), results_(results) {
    const CancellationDeferred deferred;
    if (RAND_priv_bytes_ex(nullptr, entropy_.data(), entropy_.size(), 0) <= 0) {
      throw std::runtime_error("the private random generator has failed");
    }
  }
  Signings(const Signings&) = delete;
  ~Signings() { wipe(entropy_); }

  // A key that is out of range is declined by the vector code, and so comes to `compute`.
  bool encode(std::size_t index, engine::RequestBuffer& requests) override {
    const convoy_p256_sign_item& item = items_[index];
    if (!has_pointers(item) || item.private_key_size != kKeyBytes || !has_room(item)) return false;
    auto& request = requests.add(sizeof(SigningRequest), sizeof(Signature)).request_as<SigningRequest>();
    std::memcpy(request.key.data(), item.private_key, kKeyBytes);
    request.entropy = entropy_;
    p256::read_digest(request.digest, {item.digest, item.digest_size});
    request.place = index;
    return true;
  }

  void decode(std::size_t index, const engine::Item& item) override { write(index, item.result_as<Signature>()); }

  void compute(std::size_t index) override { compute_range(index, index + 1); }

  // The default provider leaves its nonce on the stack.
  void compute_range(std::size_t first, std::size_t end) override {
    const TraceWiper<6144> wiper;
    sign_by_default(first, end);
  }

  bool was_typical(std::size_t index) const override { return results_[index] == CONVOY_OK; }

 private:
  static constexpr std::size_t kKeyBytes = sizeof(p256::P256Number);
  using Key = std::span<const std::uint8_t, kKeyBytes>;

  static Key key_of(const convoy_p256_sign_item& item) { return Key(item.private_key, kKeyBytes); }

  static bool has_pointers(const convoy_p256_sign_item& item) {
    return is_span(item.digest, item.digest_size) && is_span(item.private_key, item.private_key_size) &&
           is_span(item.signature, item.signature_room);
  }

  bool has_room(const convoy_p256_sign_item& item) const {
    return item.signature_room >= (is_der_ ? p256::kMostDerBytes : p256::kRawSignatureBytes);
  }

  convoy_status check(const convoy_p256_sign_item& item) const {
    if (!has_pointers(item)) return CONVOY_BAD_ARGUMENT;
    if (item.private_key_size != kKeyBytes || !p256::is_scalar(key_of(item))) return CONVOY_BAD_KEY;
    return has_room(item) ? CONVOY_OK : CONVOY_SHORT_BUFFER;
  }

  // Importing a key costs as much as signing, so neighbours share theirs where they can.
  [[gnu::noinline]] void sign_by_default(std::size_t first, std::size_t end) {
    std::optional<p256::DefaultSigner> signer;
    const std::uint8_t* key = nullptr;
    for (std::size_t index = first; index < end; ++index) {
      const convoy_p256_sign_item& item = items_[index];
      if (const convoy_status status = check(item); status != CONVOY_OK) {
        results_[index] = status;
        continue;
      }
      if (std::exchange(key, item.private_key) != item.private_key) signer.emplace(key_of(item));
      p256::P256Number digest;
      p256::read_digest(digest, {item.digest, item.digest_size});
      write(index, signer->sign(digest));
    }
  }

  void write(std::size_t index, const Signature& signature) {
    const auto write_signature = is_der_ ? p256::write_der_signature : p256::write_raw_signature;
    items_[index].signature_size = write_signature(items_[index].signature, signature.r, signature.s);
    results_[index] = CONVOY_OK;
  }

  const bool is_der_;
  convoy_p256_sign_item* const items_;
  convoy_status* const results_;
  decltype(SigningRequest::entropy) entropy_{};
};

}  // namespace
}  // namespace convoy::api

convoy_status convoy_p256_sign(convoy_signature_format format, convoy_p256_sign_item* items, size_t count,
                               convoy_status* results) {
  using namespace convoy;
  return api::array_call(items, count, results, [&] {
    for (convoy_p256_sign_item& item : std::span(items, count)) item.signature_size = 0;
    if (format != CONVOY_SIGNATURE_RAW && format != CONVOY_SIGNATURE_DER) return CONVOY_BAD_ARGUMENT;
    api::require_openssl();
    engine::Engine& engine = runtime::engine();  // An empty array, too, reports a bad setting.
    if (count == 0) return CONVOY_OK;
    api::Signings signings(format, items, results);
    engine.run_array(p256::p256_sign(), signings, count);
    return CONVOY_OK;
  });
}
