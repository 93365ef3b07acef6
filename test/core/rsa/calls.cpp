#include "test/core/rsa/calls.h"

#include <openssl/core_names.h>
#include <openssl/err.h>

#include <algorithm>
#include <stdexcept>

#include "test/support/callers.h"

namespace convoy::test {
namespace {

Owned<EVP_PKEY> import(const Keys::Numbers& numbers, const char* type, const Keys::Restrictions& restrictions) {
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new());
  for (const auto& [name, value] : numbers) OSSL_PARAM_BLD_push_BN(builder.get(), name.c_str(), value);
  for (const auto& [name, value] : restrictions) {
    name == OSSL_PKEY_PARAM_RSA_PSS_SALTLEN
        ? OSSL_PARAM_BLD_push_int(builder.get(), name.c_str(), std::stoi(value))
        : OSSL_PARAM_BLD_push_utf8_string(builder.get(), name.c_str(), value.c_str(), 0);
  }
  const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(reference_library(), type, nullptr));
  EVP_PKEY* key = nullptr;
  EVP_PKEY_fromdata_init(context.get());
  EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get());
  if (!key) throw std::runtime_error("cannot import a key: " + take_errors());
  return Owned<EVP_PKEY>(key);
}

int on_digest(OSSL_LIB_CTX* library, EVP_PKEY* key, const Call& call, std::uint8_t* out, std::size_t* size) {
  constexpr int (*kInits[])(EVP_PKEY_CTX*) = {EVP_PKEY_sign_init, EVP_PKEY_verify_init, EVP_PKEY_verify_recover_init,
                                              EVP_PKEY_encrypt_init, EVP_PKEY_decrypt_init};
  constexpr decltype(&EVP_PKEY_sign) kFunctions[] = {EVP_PKEY_sign, nullptr, EVP_PKEY_verify_recover, EVP_PKEY_encrypt,
                                                     EVP_PKEY_decrypt};
  const auto action = static_cast<std::size_t>(call.action);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, key, nullptr));
  if (kInits[action](context.get()) <= 0 || !apply(context.get(), call.scheme)) return Answer::kNotStarted;
  if (kFunctions[action]) return kFunctions[action](context.get(), out, size, call.input.data(), call.input.size());
  *size = 0;
  return EVP_PKEY_verify(context.get(), call.signature.data(), call.signature.size(), call.input.data(),
                         call.input.size());
}

int on_message(OSSL_LIB_CTX* library, EVP_PKEY* key, const Call& call, std::uint8_t* out, std::size_t* size) {
  const bool is_signing = call.action == Action::kSignMessage;
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* inner = nullptr;
  Scheme rest = call.scheme;
  const char* digest = std::exchange(rest.digest, nullptr);
  const auto init = is_signing ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex;
  if (init(context.get(), &inner, digest, library, nullptr, key, nullptr) <= 0 || !apply(inner, rest)) {
    return Answer::kNotStarted;
  }
  if (is_signing) return EVP_DigestSign(context.get(), out, size, call.input.data(), call.input.size());
  *size = 0;
  return EVP_DigestVerify(context.get(), call.signature.data(), call.signature.size(), call.input.data(),
                          call.input.size());
}

Answer ask(OSSL_LIB_CTX* library, EVP_PKEY* key, const Call& call) {
  Data output(call.keys.bytes());  // Some versions of OpenSSL write past a short buffer.
  std::size_t size = call.room.value_or(output.size());
  const auto make = call.action < Action::kSignMessage ? on_digest : on_message;
  const int result = make(library, key, call, output.data(), &size);
  output.resize(result == 1 ? size : 0);
  const unsigned long error = ERR_peek_last_error();
  ERR_clear_error();
  return {result, output, error};
}

// The call that checks what this one made.
Call check_of(Call call, const Data& made) {
  if (call.action == Action::kEncrypt) return {Action::kDecrypt, call.keys, call.scheme, made};
  call.action = call.action == Action::kSign ? Action::kVerify : Action::kVerifyMessage;
  call.signature = made;
  return call;
}

}  // namespace

Keys::Keys(const Numbers& numbers, const char* type, const Restrictions& restrictions)
    : Keys(import(numbers, type, restrictions).get()) {}

Keys::Keys(const EVP_PKEY* key)
    : ours(copy_key(convoy_library(), key)), reference(copy_key(reference_library(), key)) {}

Keys::Numbers Keys::numbers_of(const RsaTestKey& key) {
  return {{OSSL_PKEY_PARAM_RSA_N, key.n.get()},          {OSSL_PKEY_PARAM_RSA_E, key.e.get()},
          {OSSL_PKEY_PARAM_RSA_D, key.d.get()},          {OSSL_PKEY_PARAM_RSA_FACTOR1, key.p.get()},
          {OSSL_PKEY_PARAM_RSA_FACTOR2, key.q.get()},    {OSSL_PKEY_PARAM_RSA_EXPONENT1, key.dp.get()},
          {OSSL_PKEY_PARAM_RSA_EXPONENT2, key.dq.get()}, {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, key.qinv.get()}};
}

Data Keys::near_modulus(int offset) const {
  BIGNUM* read = nullptr;
  EVP_PKEY_get_bn_param(reference.get(), OSSL_PKEY_PARAM_RSA_N, &read);
  const Owned<BIGNUM> n(read);
  offset < 0 ? BN_sub_word(n.get(), -offset) : BN_add_word(n.get(), offset);
  Data block(bytes());
  BN_bn2binpad(n.get(), block.data(), static_cast<int>(block.size()));
  return block;
}

Data Keys::random_block(Random& random) const {
  Data block = random_data(random, bytes());
  block[0] %= near_modulus(0)[0];
  return block;
}

Data Keys::to_d(const Data& block) const { return ask_default({Action::kDecrypt, *this, {"none"}, block}).output; }
Data Keys::to_e(const Data& block) const { return ask_default({Action::kRecover, *this, {"none"}, block}).output; }

std::ostream& operator<<(std::ostream& out, const Call& call) {
  out << "action " << static_cast<int>(call.action) << ", " << EVP_PKEY_get_bits(call.keys.reference.get()) << " bits,";
  for (const char* word : {call.scheme.padding, call.scheme.digest, call.scheme.mask_digest, call.scheme.salt}) {
    out << ' ' << (word ? word : "-");
  }
  return out << ", " << call.input.size() << " bytes of input";
}

bool apply(EVP_PKEY_CTX* context, const Scheme& scheme) {
  std::vector<OSSL_PARAM> list;
  const auto add = [&](const char* name, const char* value) {
    if (value) list.push_back(OSSL_PARAM_construct_utf8_string(name, const_cast<char*>(value), 0));
  };
  add(OSSL_PKEY_PARAM_PAD_MODE, scheme.padding);
  add(OSSL_PKEY_PARAM_DIGEST, scheme.digest);
  add(OSSL_PKEY_PARAM_MGF1_DIGEST, scheme.mask_digest);
  add(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, scheme.salt);
  std::string label = scheme.label;
  if (!label.empty()) {
    list.push_back(OSSL_PARAM_construct_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, label.data(), label.size()));
  }
  list.push_back(OSSL_PARAM_construct_end());
  if (list.size() > 1 && EVP_PKEY_CTX_set_params(context, list.data()) <= 0) return false;
  // Again, since OpenSSL 3.0.0 confuses OAEP's two digests when they come together.
  const OSSL_PARAM* mask = OSSL_PARAM_locate(list.data(), OSSL_PKEY_PARAM_MGF1_DIGEST);
  return !mask || EVP_PKEY_CTX_set_params(context, mask) > 0;
}

Answer ask_convoy(const Call& call) { return ask(convoy_library(), call.keys.ours.get(), call); }
Answer ask_default(const Call& call) { return ask(reference_library(), call.keys.reference.get(), call); }

Answers ask_convoy(const Calls& calls) {
  Answers answers(calls.size());
  in_jobs(calls.size(), [&](std::size_t i) { answers[i] = ask_convoy(calls[i]); });
  return answers;
}

Answers expect_same_answers(const Calls& calls) {
  Answers answers = ask_convoy(calls);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Answer expected = ask_default(calls[i]);
    EXPECT_EQ(answers[i].result, expected.result) << "call " << i << ": " << calls[i];
    EXPECT_EQ(to_hex(answers[i].output), to_hex(expected.output)) << "call " << i << ": " << calls[i];
    EXPECT_TRUE(answers[i].error != 0 ? expected.result != 1 : expected.error == 0) << "call " << i << ": " << calls[i];
  }
  return answers;
}

void expect_same_refusals(const Calls& calls) {
  const Answers answers = expect_same_answers(calls);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    EXPECT_NE(answers[i].result, 1) << "call " << i << ": " << calls[i];
    EXPECT_EQ(answers[i].error, ask_default(calls[i]).error) << "call " << i << ": " << calls[i];
  }
}

void expect_cross_checks(const Calls& calls) {
  Calls checks_of_theirs;
  for (const Call& call : calls) checks_of_theirs.push_back(check_of(call, ask_default(call).output));
  const Answers made = ask_convoy(calls);
  const Answers checked = ask_convoy(checks_of_theirs);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    for (const Answer& check : {checked[i], ask_default(check_of(calls[i], made[i].output))}) {
      EXPECT_EQ(check.result, 1) << calls[i];
      EXPECT_EQ(check.output, calls[i].action == Action::kEncrypt ? calls[i].input : Data()) << calls[i];
    }
  }
}

std::size_t count_successes(const Answers& answers) { return std::ranges::count(answers, 1, &Answer::result); }

// With no device, a call is never looked at closely enough to tell the reason.
testing::AssertionResult forwarded(const Counted& counted, const std::string& operation, std::size_t calls) {
  if (route() == "cpu") return counted.offloaded(operation, calls);
  const std::string other = operation == "rsa_public" ? "rsa_private" : "rsa_public";
  if (counted[operation + ".cpu"] == calls && counted["cpu_because.unsupported"] == calls + counted[other + ".cpu"]) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected " << calls << " unsupported, and got" << counted.describe();
}

Data digest_of(const char* name, const Data& message) {
  Data digest(EVP_MAX_MD_SIZE);
  std::size_t size = 0;
  EVP_Q_digest(reference_library(), name, nullptr, message.data(), message.size(), digest.data(), &size);
  digest.resize(size);
  return digest;
}

}  // namespace convoy::test
