// The offline and online stages.
#include <openssl/rand.h>

#include "core/rapid_auth/stages.h"

namespace convoy::rapid_auth {
namespace {

// Each message has a token, r and then g(r)^d, to itself. If a batch fails, the CPU multiplies the same token by the
// same fields, so a token never meets a second message.
class Products final : public engine::Task {
 public:
  Products(const PublicKey& key, std::span<convoy_ra_message* const> messages, Bytes tokens,
           std::span<const FieldTable::Entry* const> entries)
      : key_(key), messages_(messages), tokens_(tokens), entries_(entries) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override {
    return rsa::add_rsa_product(requests, key_.modulus().key(), factors_of(index));
  }

  void decode(std::size_t index, const engine::Item& item) override {
    rsa::read_rsa_result(item, start_signature(index));
  }

  void compute(std::size_t index) override { key_.modulus().multiply(start_signature(index), factors_of(index)); }

 private:
  Bytes token(std::size_t index) const { return tokens_.subspan(index * key_.signature_size(), key_.signature_size()); }

  std::vector<Bytes> factors_of(std::size_t index) const {
    std::vector<Bytes> factors;
    factors.reserve(1 + key_.field_count());
    factors.push_back(token(index).subspan(kRandomSize));
    for (const FieldTable::Entry* entry : entries_.subspan(index * key_.field_count(), key_.field_count())) {
      factors.emplace_back(*entry);
    }
    return factors;
  }

  // Writes r, and returns the place for s.
  MutableBytes start_signature(std::size_t index) const {
    convoy_ra_message& message = *messages_[index];
    message.signature_size = key_.signature_size();
    return {std::ranges::copy(token(index).first(kRandomSize), message.signature).out, key_.size()};
  }

  const PublicKey& key_;
  std::span<convoy_ra_message* const> messages_;
  Bytes tokens_;
  std::span<const FieldTable::Entry* const> entries_;
};

}  // namespace

void draw_random(MutableBytes out) { require(RAND_priv_bytes_ex(nullptr, out.data(), out.size(), 0) > 0); }

void offline_stage(engine::Engine& engine, const PrivateKey& private_key, const PublicKey& key, MutableBytes tokens) {
  const std::size_t size = key.signature_size();
  for (std::size_t at = 0; at < tokens.size(); at += size) draw_random(tokens.subspan(at, kRandomSize));
  private_key.raise(engine, tokens.size() / size, key.modulus(), [&](std::size_t index) {
    const MutableBytes token = tokens.subspan(index * size, size);
    key.hash_token(token.subspan(kRandomSize), token.first(kRandomSize));
    return token.subspan(kRandomSize);
  });
}

void online_stage(engine::Engine& engine, const PublicKey& key, std::span<convoy_ra_message* const> messages,
                  Bytes tokens, std::span<const FieldTable::Entry* const> entries, Shape shape) {
  Products task(key, messages, tokens, entries);
  const engine::Workload& workload = key.workload(rsa::RsaKind::kProduct);
  shape == Shape::kSingle ? engine.run(workload, task) : engine.run_array(workload, task, messages.size());
}

}  // namespace convoy::rapid_auth
