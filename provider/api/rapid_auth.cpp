// The C API for Rapid Authentication. Its opaque types are the classes of this folder.
#include "convoy/rapid_auth.h"

#include <utility>

#include "core/rapid_auth/signer.h"
#include "core/rapid_auth/stages.h"
#include "provider/api/call.h"
#include "provider/runtime/process.h"

using namespace convoy;
using namespace convoy::api;
using rapid_auth::PublicKey;
using rapid_auth::Shape;
using rapid_auth::Signer;

namespace {

void demand(bool is_met, const char* requirement) {
  if (!is_met) throw Refusal(CONVOY_BAD_ARGUMENT, requirement);
}

Signer& unwrap(convoy_ra_signer* signer) {
  demand(signer, "the signer is null");
  return *reinterpret_cast<Signer*>(signer);
}

const PublicKey& unwrap(const convoy_ra_public_key* key) {
  demand(key, "the public key is null");
  return *reinterpret_cast<const PublicKey*>(key);
}

void check_fields(const convoy_ra_field* fields, std::size_t count) {
  demand(fields && count >= 1 && count <= CONVOY_RA_MAX_FIELDS, "a signer takes 1 to 256 fields");
  std::size_t room = CONVOY_RA_MAX_VALUES;
  for (const convoy_ra_field& field : std::span(fields, count)) {
    demand(field.count <= room, "a signer takes at most 1048576 values in all");
    demand(rapid_auth::are_readable(field.values, field.count), "a value is null, or longer than 1048576 bytes");
    room -= field.count;
  }
}

convoy_status sign(convoy_ra_signer* signer, convoy_ra_message* messages, size_t count, convoy_status* results,
                   Shape shape) {
  return array_call(messages, count, results, [&] {
    require_openssl();
    unwrap(signer).sign({messages, count}, results, shape);
    return CONVOY_OK;
  });
}

convoy_status verify(const convoy_ra_public_key* key, const convoy_ra_message* messages, size_t count,
                     convoy_status* results, Shape shape) {
  return array_call(messages, count, results, [&] {
    require_openssl();
    rapid_auth::verifying_stage(convoy::runtime::engine(), unwrap(key), {messages, count}, results, shape);
    return CONVOY_OK;
  });
}

}  // namespace

convoy_status convoy_ra_signer_new(EVP_PKEY* key, const convoy_ra_field* fields, size_t field_count, size_t pool_size,
                                   const convoy_ra_public_key* public_key, convoy_ra_signer** signer) {
  return api_call([&] {
    demand(signer, "there is nowhere to put the signer");
    *signer = nullptr;
    demand(key, "the RSA key is null");
    demand(pool_size <= CONVOY_RA_MAX_POOL_SIZE, "a pool holds at most 1048576 tokens");
    check_fields(fields, field_count);
    require_openssl();
    auto* made =
        new Signer(convoy::runtime::engine, *key, {fields, field_count},
                   pool_size > 0 ? pool_size : CONVOY_RA_DEFAULT_POOL_SIZE, public_key ? &unwrap(public_key) : nullptr);
    *signer = reinterpret_cast<convoy_ra_signer*>(made);
    return CONVOY_OK;
  });
}

void convoy_ra_signer_free(convoy_ra_signer* signer) { delete reinterpret_cast<Signer*>(signer); }

const convoy_ra_public_key* convoy_ra_signer_public_key(const convoy_ra_signer* signer) {
  if (!signer) return nullptr;
  return reinterpret_cast<const convoy_ra_public_key*>(&reinterpret_cast<const Signer*>(signer)->public_key());
}

convoy_status convoy_ra_signer_counter(convoy_ra_signer* signer, const char* name, uint64_t* value) {
  return api_call([&] {
    const auto reading = name && value ? unwrap(signer).counter(name) : std::nullopt;
    demand(reading.has_value(), "a signer counts signatures, tokens_ready, pool_empty and unknown_values");
    *value = *reading;
    return CONVOY_OK;
  });
}

convoy_status convoy_ra_sign(convoy_ra_signer* signer, convoy_ra_message* message) {
  convoy_status result = CONVOY_NOT_DONE;
  const convoy_status status = sign(signer, message, 1, &result, Shape::kSingle);
  return status == CONVOY_OK ? result : status;
}

convoy_status convoy_ra_sign_array(convoy_ra_signer* signer, convoy_ra_message* messages, size_t count,
                                   convoy_status* results) {
  return sign(signer, messages, count, results, Shape::kArray);
}

convoy_status convoy_ra_verify(const convoy_ra_public_key* key, const convoy_ra_message* message) {
  convoy_status result = CONVOY_NOT_DONE;
  const convoy_status status = verify(key, message, 1, &result, Shape::kSingle);
  return status == CONVOY_OK ? result : status;
}

convoy_status convoy_ra_verify_array(const convoy_ra_public_key* key, const convoy_ra_message* messages, size_t count,
                                     convoy_status* results) {
  return verify(key, messages, count, results, Shape::kArray);
}

size_t convoy_ra_signature_size(const convoy_ra_public_key* key) { return key ? unwrap(key).signature_size() : 0; }
size_t convoy_ra_field_count(const convoy_ra_public_key* key) { return key ? unwrap(key).field_count() : 0; }

convoy_status convoy_ra_public_key_export(const convoy_ra_public_key* key, uint8_t* out, size_t* size) {
  return api_call([&] {
    demand(size, "the size is null");
    const auto encoded = unwrap(key).encode();
    const std::size_t room = std::exchange(*size, encoded.size());
    if (out && room < encoded.size()) return CONVOY_SHORT_BUFFER;
    if (out) std::ranges::copy(encoded, out);
    return CONVOY_OK;
  });
}

convoy_status convoy_ra_public_key_import(const uint8_t* data, size_t size, convoy_ra_public_key** key) {
  return api_call([&] {
    demand(key, "there is nowhere to put the public key");
    *key = nullptr;
    demand(is_span(data, size), "the data is null");
    require_openssl();
    *key = reinterpret_cast<convoy_ra_public_key*>(new PublicKey(PublicKey::decode({data, size})));
    return CONVOY_OK;
  });
}

void convoy_ra_public_key_free(convoy_ra_public_key* key) { delete reinterpret_cast<PublicKey*>(key); }
