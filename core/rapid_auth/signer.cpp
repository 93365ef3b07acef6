#include "core/rapid_auth/signer.h"

#include "core/rapid_auth/stages.h"

namespace convoy::rapid_auth {
namespace {

// Messages are signed some at a time, which bounds the tokens that are out of the pool, and the table of their unknown
// values. That has a number for each.
std::size_t messages_at_once(const PublicKey& key) {
  constexpr std::size_t kMostMessages = 4096, kMostTableBytes = 32 << 20;
  return std::min(kMostMessages, kMostTableBytes / (key.size() * key.field_count()));
}

PublicKey public_key_for(const PrivateKey& key, std::size_t field_count, const PublicKey* earlier) {
  std::array<std::uint8_t, kRandomSize> rbar{};
  if (!earlier) {
    draw_random(rbar);
  } else if (!std::ranges::equal(earlier->n(), key.n()) || earlier->field_count() != field_count) {
    throw Refusal(CONVOY_BAD_KEY, "the public key is for another RSA key, or another number of fields");
  }
  return {key.n(), earlier ? earlier->rbar() : rbar, field_count};
}

}  // namespace

Signer::Supply::Supply(const Signer& signer)
    : pool(signer.public_key_.signature_size(), signer.pool_size_,
           [&signer](MutableBytes tokens) { signer.make_tokens(tokens); }) {}

Signer::Signer(EngineOfProcess engine, const EVP_PKEY& key, std::span<const convoy_ra_field> fields,
               std::size_t pool_size, const PublicKey* earlier)
    : engine_(engine),
      private_key_(key),
      public_key_(public_key_for(private_key_, fields.size(), earlier)),
      pool_size_(pool_size),
      table_(fields.size()) {
  for (std::size_t field = 0; field < fields.size(); ++field) {
    for (const convoy_ra_value& value : std::span(fields[field].values, fields[field].count)) {
      table_.add_copy(field, bytes_in(value));
    }
  }
  table_.sign_new(engine_(), private_key_, public_key_);
  auto first = std::make_unique<Supply>(*this);
  first->pool.fill();
  supply_ = first.release();
}

Signer::~Signer() {
  if (Supply* last = supply_; last->generation == process_generation()) delete last;
}

Signer::Supply& Signer::supply() {
  Supply* known = supply_;
  if (known->generation == process_generation()) return *known;
  auto fresh = std::make_unique<Supply>(*this);
  return supply_.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

void Signer::make_tokens(MutableBytes tokens) const { offline_stage(engine_(), private_key_, public_key_, tokens); }

convoy_status Signer::check(const convoy_ra_message& message) const {
  if (message.field_count != public_key_.field_count() || !are_readable(message.fields, message.field_count) ||
      !message.signature) {
    return CONVOY_BAD_ARGUMENT;
  }
  return message.signature_size < public_key_.signature_size() ? CONVOY_SHORT_BUFFER : CONVOY_OK;
}

void Signer::sign(std::span<convoy_ra_message> messages, convoy_status* results, Shape shape) {
  const std::size_t most = messages_at_once(public_key_);
  std::vector<convoy_ra_message*> checked;
  for (std::size_t index = 0; index < messages.size();) {
    for (checked.clear(); index < messages.size() && checked.size() < most; ++index) {
      const convoy_status status = check(messages[index]);
      if (status == CONVOY_OK) {
        checked.push_back(&messages[index]);
      } else {
        results[index] = status;
      }
    }
    if (!checked.empty()) sign_checked(checked, shape);
    for (const convoy_ra_message* message : checked) results[message - messages.data()] = CONVOY_OK;
  }
}

void Signer::sign_checked(std::span<convoy_ra_message* const> messages, Shape shape) {
  Supply& own = supply();

  // Unknown values are signed for these messages only, so that callers cannot make the table grow.
  std::optional<FieldTable> unknown;
  std::vector<const FieldTable::Entry*> entries;
  entries.reserve(messages.size() * public_key_.field_count());
  for (const convoy_ra_message* message : messages) {
    for (std::size_t field = 0; field < message->field_count; ++field) {
      const Bytes value = bytes_in(message->fields[field]);
      const FieldTable::Entry* known = table_.find(field, value);
      if (!known && !unknown) unknown.emplace(message->field_count);
      entries.push_back(known ? known : &unknown->add(field, value));
    }
  }
  if (unknown) own.unknown_values += unknown->sign_new(engine_(), private_key_, public_key_);

  SecretVector<std::uint8_t> tokens(messages.size() * public_key_.signature_size());
  const MutableBytes missing = MutableBytes(tokens).subspan(own.pool.take(tokens));
  if (!missing.empty()) {
    own.pool_empty += missing.size() / public_key_.signature_size();
    make_tokens(missing);
  }

  online_stage(engine_(), public_key_, messages, tokens, entries, shape);
  own.signatures += messages.size();
}

std::optional<std::uint64_t> Signer::counter(std::string_view name) {
  Supply& own = supply();
  if (name == "signatures") return own.signatures;
  if (name == "tokens_ready") return own.pool.ready();
  if (name == "pool_empty") return own.pool_empty;
  if (name == "unknown_values") return own.unknown_values;
  return std::nullopt;
}

}  // namespace convoy::rapid_auth
