// Composite signature names, such as ECDSA-SHA256, and the message API, both of which came with OpenSSL 3.4.
#include <openssl/err.h>

#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// How the message is handed over.
enum class Delivery { kWhole, kInParts, kAsDigest };

// One operation under a composite name. The methods return what OpenSSL does, or an empty signature.
class Operation {
 public:
  Operation(OSSL_LIB_CTX* library, const EVP_PKEY* key, const std::string& digest, Delivery delivery, Bytes message)
      : key_(copy_key(library, key)),
        context_(EVP_PKEY_CTX_new_from_pkey(library, key_.get(), nullptr)),
        algorithm_(
            EVP_SIGNATURE_fetch(library, ((EVP_PKEY_is_a(key, "EC") ? "ECDSA-" : "RSA-") + digest).c_str(), nullptr)),
        delivery_(delivery),
        input_(message.begin(), message.end()) {
    if (delivery != Delivery::kAsDigest) return;
    std::size_t size = 0;
    input_.resize(EVP_MAX_MD_SIZE);
    EVP_Q_digest(library, digest.c_str(), nullptr, message.data(), message.size(), input_.data(), &size);
    input_.resize(size);
  }

  Data sign() {
    const auto start = delivery_ == Delivery::kAsDigest ? EVP_PKEY_sign_init_ex2 : EVP_PKEY_sign_message_init;
    Data signature(EVP_PKEY_get_size(key_.get()));
    std::size_t size = signature.size();
    if (start(context(), algorithm_.get(), nullptr) != 1) return {};
    const int result =
        delivery_ == Delivery::kInParts
            ? feed(EVP_PKEY_sign_message_update) && EVP_PKEY_sign_message_final(context(), signature.data(), &size) == 1
            : EVP_PKEY_sign(context(), signature.data(), &size, input_.data(), input_.size());
    signature.resize(result == 1 ? size : 0);
    return signature;
  }

  int verify(Bytes signature) {
    const auto start = delivery_ == Delivery::kAsDigest ? EVP_PKEY_verify_init_ex2 : EVP_PKEY_verify_message_init;
    if (start(context(), algorithm_.get(), nullptr) != 1) return -1;
    if (delivery_ != Delivery::kInParts) {
      return EVP_PKEY_verify(context(), signature.data(), signature.size(), input_.data(), input_.size());
    }
    const bool is_fed = EVP_PKEY_CTX_set_signature(context(), signature.data(), signature.size()) == 1 &&
                        feed(EVP_PKEY_verify_message_update);
    return is_fed ? EVP_PKEY_verify_message_final(context()) : -1;
  }

  // Gives the first `size` bytes in an update, and the rest in a one-shot call.
  int verify_after_update(Bytes signature, std::size_t size) {
    EVP_PKEY_verify_message_init(context(), algorithm_.get(), nullptr);
    EXPECT_EQ(EVP_PKEY_verify_message_update(context(), input_.data(), size), 1);
    return EVP_PKEY_verify(context(), signature.data(), signature.size(), input_.data() + size, input_.size() - size);
  }

 private:
  EVP_PKEY_CTX* context() const { return context_.get(); }

  bool feed(decltype(EVP_PKEY_sign_message_update) update) const {
    const std::size_t third = input_.size() / 3;
    return update(context(), input_.data(), third) == 1 &&
           update(context(), input_.data() + third, input_.size() - third) == 1;
  }

  Owned<EVP_PKEY> key_;
  Owned<EVP_PKEY_CTX> context_;
  Owned<EVP_SIGNATURE> algorithm_;
  Delivery delivery_;
  Data input_;
};

class Composite : public testing::TestWithParam<std::tuple<KeyKind, Delivery>> {};

TEST_P(Composite, SignsAndVerifiesOnTheRoute) {
  const auto [kind, delivery] = GetParam();
  const Owned<EVP_PKEY> key = generate_key(reference_library(), kind);
  Random random(1);
  // The provider keeps a short message whole, and hashes a long one as it comes.
  for (const auto& [digest, size] : {std::pair{"SHA256", 100}, {"SHA384", 100'000}, {"SHA3-256", 3}}) {
    SCOPED_TRACE(digest);
    const Data message = random_data(random, size);
    Operation ours(convoy_library(), key.get(), digest, delivery, message);
    Operation reference(reference_library(), key.get(), digest, delivery, message);

    const Counted signing;
    EXPECT_EQ(reference.verify(ours.sign()), 1) << take_errors();
    EXPECT_TRUE(signing.offloaded(kind.signing, 1));

    const Counted verifying;
    Data signature = reference.sign();
    EXPECT_EQ(ours.verify(signature), 1) << take_errors();
    signature.back() ^= 1;
    EXPECT_EQ(ours.verify(signature), 0);
    ERR_clear_error();
    EXPECT_TRUE(verifying.offloaded(kind.verification, 2));
  }
}

INSTANTIATE_TEST_SUITE_P(Messages, Composite,
                         testing::Combine(testing::ValuesIn(kKeyKinds),
                                          testing::Values(Delivery::kWhole, Delivery::kInParts, Delivery::kAsDigest)));

TEST(OneShotCall, MayFollowAnUpdateOnlyWhereTheDefaultProviderAllowsIt) {
  const Data message(100'000, 'm');
  for (const KeyKind& kind : kKeyKinds) {
    const Owned<EVP_PKEY> key = generate_key(reference_library(), kind);
    Operation ours(convoy_library(), key.get(), "SHA256", Delivery::kWhole, message);
    Operation reference(reference_library(), key.get(), "SHA256", Delivery::kWhole, message);
    const Data signature = reference.sign();
    for (const std::size_t size : {0, 100, 90'000}) {
      EXPECT_EQ(ours.verify_after_update(signature, size), reference.verify_after_update(signature, size))
          << kind << " after " << size;
    }
    ERR_clear_error();
  }
}

TEST(CompositeNames, ConvoyOffersEachThatTheDefaultProviderHasForEcdsaAndRsa) {
  static std::size_t count = 0;
  const auto check = [](EVP_SIGNATURE* theirs, void* /*unused*/) {
    const std::string name = EVP_SIGNATURE_get0_name(theirs);
    if (!name.starts_with("ECDSA-") && !name.starts_with("RSA-")) return;
    ++count;
    EXPECT_TRUE(Owned<EVP_SIGNATURE>(EVP_SIGNATURE_fetch(convoy_library(), name.c_str(), "provider=convoy"))) << name;
  };
  EVP_SIGNATURE_do_all_provided(reference_library(), check, nullptr);
  EXPECT_GE(count, 18U);
}

}  // namespace
}  // namespace convoy::test
