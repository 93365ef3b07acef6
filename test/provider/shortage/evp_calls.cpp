// The calls through the provider. Where the default provider gives 0 for a failure as it does for a verdict, so may
// Convoy. But a route of its own must never be the one that refused valid input.
#include <memory>
#include <vector>

#include "convoy/convoy.h"
#include "test/provider/shortage/calls.h"
#include "test/provider/shortage/samples.h"
#include "test/support/callers.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using Key = std::shared_ptr<EVP_PKEY>;

std::uint64_t counted(const std::string& operation, const std::string& route) {
  const Spared spared;
  std::uint64_t value = 0;
  convoy_counter((operation + "." + route).c_str(), &value);
  return value;
}

// Calls `one` with the numbers below `count`. OpenSSL's own making of jobs is spared, but not what they do.
Call from_callers(std::size_t count, const std::function<Answer(std::size_t number)>& one) {
  if (count == 1) return [=] { return worse(one(0), one(1)); };
  return [=] {
    const Spared spared;
    Answer answer = Answer::kRight;
    std::vector<std::unique_ptr<Job>> jobs;
    for (std::size_t i = 0; i < count; ++i) {
      jobs.push_back(std::make_unique<Job>([&, i] {
        spare_this_thread(false);
        const Answer own = one(i);
        answer = worse(answer, own);
      }));
      jobs.back()->step();
      spare_this_thread(true);
    }
    for (const auto& job : jobs) {
      spare_this_thread(false);
      job->finish();
    }
    return answer;
  };
}

Owned<EVP_PKEY_CTX> context_for(const Key& key, int (*init)(EVP_PKEY_CTX*), bool (*set_padding)(EVP_PKEY_CTX*)) {
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key.get(), nullptr));
  if (!context || init(context.get()) <= 0 || (set_padding && !set_padding(context.get()))) context.reset();
  return context;
}

// A lone caller can tell from the counters who refused. The default provider's ECDSA gives -1 for a failure.
Answer judge(const std::string& operation, std::size_t count, bool is_valid, bool is_zero_a_verdict,
             const std::function<int()>& call) {
  const std::uint64_t offloaded = counted(operation, route());
  const int result = call();
  if (result == (is_valid ? 1 : 0)) return Answer::kRight;
  const bool is_ours = count == 1 && route() != "cpu" && counted(operation, route()) > offloaded;
  return result > 0 || (result == 0 && (is_ours || is_zero_a_verdict)) ? Answer::kWrong : Answer::kError;
}

Call verification(const std::string& operation, std::size_t count, const Key& key, bool (*set_padding)(EVP_PKEY_CTX*),
                  const std::array<Data, 2>& signatures) {
  return from_callers(count, [=](std::size_t i) {
    const auto context = context_for(key, EVP_PKEY_verify_init, set_padding);
    if (!context) return Answer::kError;
    return judge(operation, count, i % 2 == 0, operation == "ecdsa_verify", [&] {
      return EVP_PKEY_verify(context.get(), signatures[i % 2].data(), signatures[i % 2].size(), &samples().digest[0],
                             32);
    });
  });
}

// OpenSSL goes on with a spoilt blinding if an allocation fails while it updates one, with or without Convoy. A key's
// first use updates nothing.
Key new_rsa_key() {
  const Spared spared;
  return copy_key(convoy_library(), samples().rsa_key.get());
}

Call transformation(const std::string& operation, std::size_t count, int (*init)(EVP_PKEY_CTX*),
                    bool (*set_padding)(EVP_PKEY_CTX*), decltype(EVP_PKEY_sign) function,
                    const std::array<Data, 2>& inputs, const std::function<bool(const Data&)>& is_right) {
  new_rsa_key();  // Loads the provider.
  return from_callers(count, [=](std::size_t i) {
    const Key key = new_rsa_key();
    const auto context = context_for(key, init, set_padding);
    if (!context) return Answer::kError;
    Data output(128);
    std::size_t size = output.size();
    const Answer answer = judge(operation, count, i % 2 == 0, false, [&] {
      return std::max(function(context.get(), output.data(), &size, inputs[i % 2].data(), inputs[i % 2].size()), 0);
    });
    if (answer != Answer::kRight || i % 2 == 1) return answer;
    const Spared spared;
    output.resize(size);
    return is_right(output) ? answer : Answer::kWrong;
  });
}

}  // namespace

Call evp_ecdsa_verify(std::size_t count) {
  return verification("ecdsa_verify", count, copy_key(convoy_library(), samples().ec_key.get()), nullptr,
                      samples().ecdsa_signatures);
}

// Each provider holds a key of which the other has a copy with another point. Only Convoy's own can still be used here.
Call evp_ecdsa_verify_under_changed_key(std::size_t count) {
  evp_rsa_verify(count)();  // Whatever OpenSSL sets up for a first call, under another counter than the sweep's.
  const Key theirs = Owned<EVP_PKEY>(EVP_PKEY_Q_keygen(reference_library(), nullptr, "EC", "P-256"));
  const Key ours = copy_key(convoy_library(), theirs.get());
  context_for(theirs, EVP_PKEY_verify_init, nullptr);
  EVP_PKEY_eq(ours.get(), theirs.get());
  for (const Key& key : {ours, theirs}) copy_point(key.get(), samples().ec_key.get());
  const Call under_ours = verification("ecdsa_verify", count, ours, nullptr, samples().ecdsa_signatures);
  const Call under_theirs = verification("ecdsa_verify", count, theirs, nullptr, samples().ecdsa_signatures);
  return [=] {
    const Owned<EVP_PKEY_CTX> elsewhere(EVP_PKEY_CTX_new_from_pkey(convoy_library(), ours.get(), "provider=default"));
    const Data& valid = samples().ecdsa_signatures[0];
    const bool is_wrong =
        (elsewhere && EVP_PKEY_verify_init(elsewhere.get()) > 0 &&
         EVP_PKEY_verify(elsewhere.get(), valid.data(), valid.size(), &samples().digest[0], 32) == 0) ||
        under_theirs() == Answer::kWrong;
    return is_wrong ? Answer::kWrong : under_ours();
  };
}

Call evp_rsa_verify(std::size_t count) {
  return verification("rsa_public", count, copy_key(convoy_library(), samples().rsa_key.get()), use_pss,
                      samples().pss_signatures);
}

Call evp_ecdsa_digest_verify(std::size_t count) {
  return from_callers(count, [=, key = Key(copy_key(convoy_library(), samples().ec_key.get()))](std::size_t i) {
    const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    if (!context ||
        EVP_DigestVerifyInit_ex(context.get(), nullptr, "SHA256", convoy_library(), nullptr, key.get(), nullptr) <= 0) {
      return Answer::kError;
    }
    const Data &signature = samples().ecdsa_signatures[i % 2], &message = samples().message;
    return judge("ecdsa_verify", count, i % 2 == 0, false, [&] {
      return EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size());
    });
  });
}

Call evp_ecdsa_sign(std::size_t count) {
  return from_callers(count, [=, key = Key(copy_key(convoy_library(), samples().ec_key.get()))](std::size_t /*i*/) {
    const auto context = context_for(key, EVP_PKEY_sign_init, nullptr);
    if (!context) return Answer::kError;
    std::array<std::uint8_t, 72> signature{};
    std::size_t size = signature.size();
    if (EVP_PKEY_sign(context.get(), signature.data(), &size, samples().digest.data(), 32) != 1) return Answer::kError;
    if (size > signature.size()) return Answer::kError;  // The default provider passes on its encoder's -1 as the size.
    const Spared spared;
    return samples().is_ecdsa_signature({signature.data(), size}) ? Answer::kRight : Answer::kWrong;
  });
}

Call evp_rsa_sign(std::size_t count) {
  return transformation("rsa_private", count, EVP_PKEY_sign_init, use_pss, EVP_PKEY_sign, {samples().digest, Data(31)},
                        [](const Data& output) { return output == samples().pss_signatures[0]; });
}

Call evp_rsa_encrypt(std::size_t count) {
  return transformation("rsa_public", count, EVP_PKEY_encrypt_init, use_oaep, EVP_PKEY_encrypt,
                        {samples().digest, Data(100)},
                        [](const Data& output) { return samples().is_encrypted_digest(output); });
}

Call evp_rsa_decrypt(std::size_t count) {
  return transformation("rsa_private", count, EVP_PKEY_decrypt_init, use_oaep, EVP_PKEY_decrypt, samples().ciphertexts,
                        [](const Data& output) { return output == samples().digest; });
}

Call evp_estate(std::size_t count) {
  const std::shared_ptr<EVP_CIPHER> cipher(EVP_CIPHER_fetch(convoy_library(), "ESTATE-TWEAES-128", nullptr),
                                           EVP_CIPHER_free);
  return from_callers(count, [=](std::size_t i) {
    const Samples& known = samples();
    const Owned<EVP_CIPHER_CTX> context(EVP_CIPHER_CTX_new());
    const auto start = [&](int seals) {
      return context &&
             EVP_CipherInit_ex2(context.get(), cipher.get(), &known.digest[0], &known.digest[16], seals, nullptr) > 0;
    };
    Data output(known.message.size()), tag(16);
    const auto run = [&](const Data& input) {
      int size = 0;
      return EVP_CipherUpdate(context.get(), output.data(), &size, input.data(), static_cast<int>(input.size())) > 0 &&
             EVP_CipherFinal_ex(context.get(), output.data(), &size) > 0;
    };
    const auto pass_tag = [&](int how) { return EVP_CIPHER_CTX_ctrl(context.get(), how, 16, tag.data()) > 0; };

    if (!start(1) || !run(known.message) || !pass_tag(EVP_CTRL_AEAD_GET_TAG)) return Answer::kError;
    if (output != known.sealed || tag != known.tags[0]) return Answer::kWrong;
    tag = known.tags[i % 2];
    if (!start(0) || !pass_tag(EVP_CTRL_AEAD_SET_TAG)) return Answer::kError;
    const Answer answer = judge("estate", count, i % 2 == 0, false, [&] { return run(known.sealed) ? 1 : 0; });
    return answer == Answer::kRight && i % 2 == 0 && output != known.message ? Answer::kWrong : answer;
  });
}

}  // namespace convoy::test
