// One EVP context of an ESTATE cipher: it gathers a message's parts, and seals or opens them in one go.
#pragma once

#include <openssl/core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/bytes.h"
#include "core/estate/cpu/estate.h"

namespace convoy::provider {

// The methods are OpenSSL's entry points, and return 1, or 0 with an error on the queue.
class EstateContext {
 public:
  explicit EstateContext(estate::Variant variant) : job_{variant, false} {}
  EstateContext(const EstateContext&) = default;
  ~EstateContext();

  // These start a message. A null key or nonce keeps the last one.
  int start_sealing(const std::uint8_t* key, std::size_t key_size, const std::uint8_t* nonce, std::size_t nonce_size,
                    const OSSL_PARAM* parameters) {
    return start(false, key, key_size, nonce, nonce_size, parameters);
  }
  int start_opening(const std::uint8_t* key, std::size_t key_size, const std::uint8_t* nonce, std::size_t nonce_size,
                    const OSSL_PARAM* parameters) {
    return start(true, key, key_size, nonce, nonce_size, parameters);
  }

  // Takes associated data if the output is null, and otherwise the whole payload.
  int update(std::uint8_t* output, std::size_t* written, std::size_t room, const std::uint8_t* input, std::size_t size);
  int finish(std::uint8_t* output, std::size_t* written, std::size_t room);

  // For EVP_Cipher, where a null input means the end.
  int update_or_finish(std::uint8_t* output, std::size_t* written, std::size_t room, const std::uint8_t* input,
                       std::size_t size) {
    return input ? update(output, written, room, input, size) : finish(output, written, room);
  }

  int get_parameters(OSSL_PARAM* parameters) const;
  int set_parameters(const OSSL_PARAM* parameters);

 private:
  using Block = std::array<std::uint8_t, estate::kBlockSize>;

  enum class Phase {
    kGathering,
    kPayloadOwed,  // A payload was refused before any work, so the message is not empty, and it may be given again.
    kDone,
    kForged,
    kSpoiled,  // Some of the message was refused for good.
  };

  int start(bool opening, const std::uint8_t* key, std::size_t key_size, const std::uint8_t* nonce,
            std::size_t nonce_size, const OSSL_PARAM* parameters);
  int check_late_tag();
  int add_aad(Bytes aad);
  int take_payload(MutableBytes output, Bytes input);
  int crypt(std::uint8_t* output, Bytes input);
  int spoil(std::string_view why);
  int get_tag(OSSL_PARAM& parameter) const;
  int set_tag(const OSSL_PARAM& parameter);

  estate::Job job_;
  Phase phase_ = Phase::kGathering;
  bool is_benchmark_ = false;  // Set by `openssl speed`, which may repeat the payload with no new init or tag.
  std::optional<Block> key_;
  std::optional<Block> nonce_;
  std::optional<Block> given_tag_;  // Outlasts an init, since callers set it on either side of one, but not an open.
  Block tag_ = {};
  SecretVector<std::uint8_t> aad_;
};

}  // namespace convoy::provider
