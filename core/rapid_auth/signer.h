// A signer: its table, its tokens, and the online stage that multiplies them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "core/base/fork.h"
#include "core/engine/engine.h"
#include "core/rapid_auth/field_table.h"
#include "core/rapid_auth/messages.h"
#include "core/rapid_auth/token_pool.h"

namespace convoy::rapid_auth {

// Thread-safe.
class Signer {
 public:
  // The child of a fork has an engine of its own, so a signer asks for it each time.
  using EngineOfProcess = engine::Engine& (*)();

  // The other arguments are convoy_ra_signer_new's, and have been checked against the limits. Throws a Refusal for a
  // bad key.
  Signer(EngineOfProcess engine, const EVP_PKEY& key, std::span<const convoy_ra_field> fields, std::size_t pool_size,
         const PublicKey* earlier);
  Signer(const Signer&) = delete;
  ~Signer();

  const PublicKey& public_key() const { return public_key_; }

  void sign(std::span<convoy_ra_message> messages, convoy_status* results, Shape shape);

  std::optional<std::uint64_t> counter(std::string_view name);

 private:
  // What each process has of its own. One that was inherited is never touched, since its lock may be held.
  struct Supply {
    explicit Supply(const Signer& signer);

    TokenPool pool;
    std::atomic<std::uint64_t> signatures{0};
    std::atomic<std::uint64_t> pool_empty{0};
    std::atomic<std::uint64_t> unknown_values{0};
    const unsigned generation = process_generation();
  };

  Supply& supply();
  void make_tokens(MutableBytes tokens) const;
  convoy_status check(const convoy_ra_message& message) const;
  void sign_checked(std::span<convoy_ra_message* const> messages, Shape shape);

  const EngineOfProcess engine_;
  const PrivateKey private_key_;
  const PublicKey public_key_;
  const std::size_t pool_size_;
  FieldTable table_;
  std::atomic<Supply*> supply_{nullptr};
};

}  // namespace convoy::rapid_auth
