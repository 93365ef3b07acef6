// The calls of the C API.
#include <memory>
#include <stdexcept>
#include <vector>

#include "convoy/convoy.h"
#include "test/provider/shortage/calls.h"
#include "test/provider/shortage/samples.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace {

using Key = std::shared_ptr<EVP_PKEY>;
using Results = std::vector<convoy_status>;

constexpr convoy_rsa_scheme kPkcs1 = {CONVOY_RSA_PKCS1, "SHA256"}, kPss = {CONVOY_RSA_PSS, "SHA256"},
                            kOaep = {CONVOY_RSA_OAEP, "SHA256"};

Answer judge(convoy_status status, convoy_status expected = CONVOY_OK) {
  if (status == expected) return Answer::kRight;
  return status == CONVOY_INTERNAL_ERROR ? Answer::kError : Answer::kWrong;
}

// Even in a call that failed, an item's status is right if it has one. Odd items expect `refusal`.
Answer judge(convoy_status status, const Results& results, convoy_status refusal,
             const std::function<bool(std::size_t)>& has_right_output = {}) {
  const Spared spared;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (status != CONVOY_OK && results[i] == CONVOY_NOT_DONE) continue;
    if (results[i] != (i % 2 == 0 ? CONVOY_OK : refusal)) return Answer::kWrong;
    if (results[i] == CONVOY_OK && has_right_output && !has_right_output(i)) return Answer::kWrong;
  }
  return judge(status);
}

Call p256_verification(std::size_t count, const std::array<Data, 2>& points, convoy_status refusal) {
  return [=] {
    std::vector<convoy_p256_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      const Data &signature = samples().ecdsa_signatures[i % 2], &point = points[i % 2];
      items[i] = {samples().digest.data(), 32, signature.data(), signature.size(), point.data(), point.size()};
    }
    Results results(count);
    return judge(convoy_p256_verify(CONVOY_SIGNATURE_DER, items.data(), count, results.data()), results, refusal);
  };
}

Key own_copy(const Owned<EVP_PKEY>& key) { return copy_key(nullptr, key.get()); }

Call rsa_verification(const convoy_rsa_scheme& scheme, std::size_t count, const std::array<Key, 2>& keys,
                      const std::array<Data, 2>& signatures, convoy_status refusal) {
  return [=] {
    std::vector<convoy_rsa_verify_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {keys[i % 2].get(), samples().digest.data(), 32, signatures[i % 2].data(), 128};
    }
    Results results(count);
    return judge(convoy_rsa_verify(&scheme, items.data(), count, results.data()), results, refusal);
  };
}

Call rsa_transform(decltype(convoy_rsa_sign) function, const convoy_rsa_scheme& scheme, std::size_t count,
                   const std::array<Data, 2>& inputs, convoy_status refusal,
                   const std::function<bool(const Data&)>& is_right) {
  return [=, key = own_copy(samples().rsa_key)] {
    std::vector<Data> outputs(count, Data(128));
    std::vector<convoy_rsa_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {key.get(), inputs[i % 2].data(), inputs[i % 2].size(), outputs[i].data(), outputs[i].size()};
    }
    Results results(count);
    return judge(function(&scheme, items.data(), count, results.data()), results, refusal, [&](std::size_t i) {
      outputs[i].resize(items[i].output_size);
      return is_right(outputs[i]);
    });
  };
}

Call estate_call(bool opens, std::size_t count) {
  return [=] {
    const Samples& known = samples();
    const Data& input = opens ? known.sealed : known.message;
    std::vector<Data> outputs(count, Data(input.size())), tags(count, Data(16));
    std::vector<convoy_estate_message> messages(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (opens) tags[i] = known.tags[i % 2];
      messages[i] = {&known.digest[0], &known.digest[16], nullptr,      0,
                     input.data(),     &outputs[i][0],    input.size(), &tags[i][0]};
      if (i % 2 == 1) messages[i].size -= 1;  // So that they must be sorted.
      if (i % 2 == 1 && !opens) messages[i].key = nullptr;
    }
    Results results(count);
    const auto function = opens ? convoy_estate_open : convoy_estate_seal;
    return judge(function(CONVOY_ESTATE_TWEAES_128, messages.data(), count, results.data()), results,
                 opens ? CONVOY_DECRYPTION_FAILED : CONVOY_BAD_ARGUMENT, [&](std::size_t i) {
                   return outputs[i] == (opens ? known.message : known.sealed) && tags[i] == known.tags[0];
                 });
  };
}

using RaSigner = std::shared_ptr<convoy_ra_signer>;

// A signer knows the first of these, in each of its two fields.
constexpr std::uint8_t kText[] = "ab";
constexpr convoy_ra_value kValues[] = {{&kText[0], 1}, {&kText[1], 1}};
constexpr std::size_t kRaSignatureSize = 32 + 256;

convoy_status make_signer(RaSigner& signer, std::size_t tokens) {
  const convoy_ra_field fields[] = {{kValues, 1}, {kValues, 1}};
  convoy_ra_signer* made = nullptr;
  const convoy_status status = convoy_ra_signer_new(samples().rapid_auth_key.get(), fields, 2, tokens, nullptr, &made);
  signer.reset(made, convoy_ra_signer_free);
  return status;
}

RaSigner working_signer() {
  RaSigner signer;
  return make_signer(signer, 1) == CONVOY_OK ? signer : throw std::runtime_error("no signer: " + take_errors());
}

convoy_ra_message message_with(Data& signature) { return {kValues, 2, signature.data(), signature.size()}; }

bool is_signed(const convoy_ra_public_key* key, Data signature) {
  const convoy_ra_message message = message_with(signature);
  return convoy_ra_verify(key, &message) == CONVOY_OK;
}

Data signature_by(const RaSigner& signer) {
  Data signature(kRaSignatureSize);
  convoy_ra_message message = message_with(signature);
  convoy_ra_sign(signer.get(), &message);
  return signature;
}

// The status of a function for one message, as an array function would give it.
convoy_status as_array(convoy_status status, Results& results) {
  if (status == CONVOY_INTERNAL_ERROR) return status;
  results[0] = status;
  return CONVOY_OK;
}

}  // namespace

Call p256_verify(std::size_t count) {
  const Data& point = samples().ec_point;
  return p256_verification(count, {point, point}, CONVOY_BAD_SIGNATURE);
}

Call p256_verify_under_bad_key(std::size_t count) {
  Data compressed(samples().ec_point.begin(), samples().ec_point.begin() + 33), off_curve = samples().ec_point;
  compressed[0] = 2 | (off_curve.back() & 1);
  off_curve.back() ^= 1;
  return p256_verification(count, {compressed, off_curve}, CONVOY_BAD_KEY);
}

Call rsa_verify(std::size_t count) {
  const Key key = own_copy(samples().rsa_key);
  return rsa_verification(kPss, count, {key, key}, samples().pss_signatures, CONVOY_BAD_SIGNATURE);
}

Call rsa_verify_pkcs1(std::size_t count) {
  const Key key = own_copy(samples().rsa_key);
  return rsa_verification(kPkcs1, count, {key, key}, samples().pkcs1_signatures, CONVOY_BAD_SIGNATURE);
}

// The signature is right, so only the key's restriction stands against it.
Call rsa_verify_under_restricted_key(std::size_t count) {
  const Data& valid = samples().pss_signatures[0];
  return rsa_verification(kPss, count, {own_copy(samples().rsa_key), own_copy(samples().sha384_only_key)},
                          {valid, valid}, CONVOY_BAD_KEY);
}

// Odd items have a key of 0.
Call p256_sign(std::size_t count) {
  std::array<Data, 2> keys = {Data(32), Data(32)};
  BIGNUM* scalar = nullptr;
  EVP_PKEY_get_bn_param(samples().ec_key.get(), OSSL_PKEY_PARAM_PRIV_KEY, &scalar);
  BN_bn2binpad(Owned<BIGNUM>(scalar).get(), keys[0].data(), 32);
  return [=] {
    std::vector<Data> signatures(count, Data(CONVOY_P256_MOST_DER_BYTES));
    std::vector<convoy_p256_sign_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {samples().digest.data(), 32, keys[i % 2].data(), 32, signatures[i].data(), signatures[i].size()};
    }
    Results results(count);
    const convoy_status status = convoy_p256_sign(CONVOY_SIGNATURE_DER, items.data(), count, results.data());
    return judge(status, results, CONVOY_BAD_KEY, [&](std::size_t i) {
      return samples().is_ecdsa_signature({items[i].signature, items[i].signature_size});
    });
  };
}

Call rsa_sign(std::size_t count) {
  return rsa_transform(convoy_rsa_sign, kPss, count, {samples().digest, Data(31)}, CONVOY_BAD_ARGUMENT,
                       [](const Data& output) { return output == samples().pss_signatures[0]; });
}

Call rsa_encrypt(std::size_t count) {
  return rsa_transform(convoy_rsa_encrypt, kOaep, count, {samples().digest, Data(100)}, CONVOY_BAD_ARGUMENT,
                       [](const Data& output) { return samples().is_encrypted_digest(output); });
}

Call rsa_decrypt(std::size_t count) {
  return rsa_transform(convoy_rsa_decrypt, kOaep, count, samples().ciphertexts, CONVOY_DECRYPTION_FAILED,
                       [](const Data& output) { return output == samples().digest; });
}

Call estate_seal(std::size_t count) { return estate_call(false, count); }
Call estate_open(std::size_t count) { return estate_call(true, count); }

Call ra_new_signer(std::size_t count) {
  return [=] {
    RaSigner signer;
    const convoy_status status = make_signer(signer, count);
    if (status != CONVOY_OK) return signer ? Answer::kWrong : judge(status);
    const Spared spared;
    end_shortage();
    return is_signed(convoy_ra_signer_public_key(signer.get()), signature_by(signer)) ? Answer::kRight : Answer::kWrong;
  };
}

// Each call meets an unknown value, and sets off a refill. An array also empties the pool.
Call ra_sign(std::size_t count) {
  return [=, signer = working_signer()] {
    std::vector<Data> signatures(count, Data(kRaSignatureSize));
    std::vector<convoy_ra_message> messages(count);
    for (std::size_t i = 0; i < count; ++i) {
      messages[i] = message_with(signatures[i]);
      messages[i].signature_size -= i % 2;
    }
    Results results(count);
    const convoy_status status = count == 1 ? as_array(convoy_ra_sign(signer.get(), &messages[0]), results)
                                            : convoy_ra_sign_array(signer.get(), &messages[0], count, &results[0]);
    end_shortage();
    return judge(status, results, CONVOY_SHORT_BUFFER,
                 [&](std::size_t i) { return is_signed(convoy_ra_signer_public_key(signer.get()), signatures[i]); });
  };
}

Call ra_verify(std::size_t count) {
  const RaSigner signer = working_signer();
  std::array<Data, 2> signatures;
  signatures.fill(signature_by(signer));
  signatures[1].back() ^= 1;
  return [=]() mutable {
    const convoy_ra_public_key* key = convoy_ra_signer_public_key(signer.get());
    std::vector<convoy_ra_message> messages(count);
    for (std::size_t i = 0; i < count; ++i) messages[i] = message_with(signatures[i % 2]);
    Results results(count);
    const convoy_status status = count == 1 ? as_array(convoy_ra_verify(key, &messages[0]), results)
                                            : convoy_ra_verify_array(key, &messages[0], count, &results[0]);
    return judge(status, results, CONVOY_BAD_SIGNATURE);
  };
}

Call ra_import_and_export(std::size_t /*count*/) {
  const RaSigner signer = working_signer();
  return [=, signature = signature_by(signer)] {
    Data stored(1000);
    std::size_t size = stored.size();
    convoy_status status = convoy_ra_public_key_export(convoy_ra_signer_public_key(signer.get()), &stored[0], &size);
    if (status != CONVOY_OK) return judge(status);
    convoy_ra_public_key* key = nullptr;
    const Answer refusal = judge(convoy_ra_public_key_import(stored.data(), size - 1, &key), CONVOY_BAD_KEY);
    status = convoy_ra_public_key_import(stored.data(), size, &key);
    end_shortage();
    const bool is_usable = status != CONVOY_OK || is_signed(key, signature);
    convoy_ra_public_key_free(key);
    return is_usable ? worse(refusal, judge(status)) : Answer::kWrong;
  };
}

Call read_counters(std::size_t /*count*/) {
  return [] {
    const char* const name = convoy_counter_name(0);
    std::uint64_t value = 1;
    const convoy_status status = name ? convoy_counter(name, &value) : CONVOY_INTERNAL_ERROR;
    return status == CONVOY_OK && value != 0 ? Answer::kWrong : judge(status);
  };
}

}  // namespace convoy::test
