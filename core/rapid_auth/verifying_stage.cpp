// The verifying stage.
#include "core/rapid_auth/stages.h"

namespace convoy::rapid_auth {
namespace {

// g(r), and then h(i, m) for each field.
class Hashes {
 public:
  Hashes(const PublicKey& key, const convoy_ra_message& message) : storage_((1 + message.field_count) * key.size()) {
    each_.reserve(1 + message.field_count);
    key.hash_token(add(key.size()), {message.signature, kRandomSize});
    for (std::size_t i = 0; i < message.field_count; ++i)
      key.hash_field(add(key.size()), i, bytes_in(message.fields[i]));
  }

  std::span<const Bytes> all() const { return each_; }

 private:
  MutableBytes add(std::size_t size) {
    const MutableBytes place = MutableBytes(storage_).subspan(each_.size() * size, size);
    each_.emplace_back(place);
    return place;
  }

  std::vector<std::uint8_t> storage_;
  std::vector<Bytes> each_;
};

class Verifications final : public engine::Task {
 public:
  Verifications(const PublicKey& key, std::span<const convoy_ra_message> messages, convoy_status* results)
      : key_(key), messages_(messages), results_(results) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override {
    const convoy_ra_message& message = messages_[index];
    return check(message) == CONVOY_OK &&
           rsa::add_rsa_product_check(requests, key_.modulus().key(), s_of(message), Hashes(key_, message).all());
  }

  void decode(std::size_t index, const engine::Item& item) override {
    results_[index] = rsa::rsa_product_matched(item) ? CONVOY_OK : CONVOY_BAD_SIGNATURE;
  }

  bool was_typical(std::size_t index) const override { return results_[index] == CONVOY_OK; }

  void compute(std::size_t index) override {
    const convoy_ra_message& message = messages_[index];
    const convoy_status status = check(message);
    const bool is_forged = status == CONVOY_OK && !key_.modulus().is_root(s_of(message), Hashes(key_, message).all());
    results_[index] = is_forged ? CONVOY_BAD_SIGNATURE : status;
  }

 private:
  Bytes s_of(const convoy_ra_message& message) const { return {message.signature + kRandomSize, key_.size()}; }

  // All but the equation.
  convoy_status check(const convoy_ra_message& message) const {
    if (message.field_count != key_.field_count() || message.signature_size != key_.signature_size()) {
      return CONVOY_MALFORMED;
    }
    if (!message.signature || !are_readable(message.fields, message.field_count)) return CONVOY_BAD_ARGUMENT;
    const Bytes s = s_of(message);
    const bool is_zero = std::ranges::all_of(s, [](std::uint8_t byte) { return byte == 0; });
    return !is_zero && std::ranges::lexicographical_compare(s, key_.n()) ? CONVOY_OK : CONVOY_BAD_SIGNATURE;
  }

  const PublicKey& key_;
  std::span<const convoy_ra_message> messages_;
  convoy_status* results_;
};

}  // namespace

void verifying_stage(engine::Engine& engine, const PublicKey& key, std::span<const convoy_ra_message> messages,
                     convoy_status* results, Shape shape) {
  Verifications task(key, messages, results);
  const engine::Workload& workload = key.workload(rsa::RsaKind::kProductCheck);
  shape == Shape::kSingle ? engine.run(workload, task) : engine.run_array(workload, task, messages.size());
}

}  // namespace convoy::rapid_auth
