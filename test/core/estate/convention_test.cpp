// The EVP ciphers' calling convention, and what each misuse is told.
#include <gtest/gtest.h>
#include <openssl/core_names.h>

#include "test/core/estate/evp.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace {

constexpr estate::Variant kVariant = CONVOY_ESTATE_TWEAES_128;

testing::AssertionResult fails_with(bool has_succeeded, std::string_view advice) {
  const std::string errors = take_errors();
  if (!has_succeeded && errors.find(advice) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << (has_succeeded ? "it succeeded" : "it failed with: " + errors);
}

class EstateConvention : public testing::Test {
 protected:
  // Ends a seal, and compares it with a case.
  testing::AssertionResult seals_as(EstateEvp& evp, const EstateCase& one) {
    Data output(one.plaintext.size()), tag(estate::kBlockSize);
    const bool is_done = evp.update(output.data(), one.plaintext) && evp.finish() && evp.get_tag(tag);
    return testing::AssertionResult(is_done && output == one.ciphertext && tag == one.tag) << take_errors();
  }

  bool seal_payload() { return sealer_.update(output_.data(), case_.plaintext); }
  bool open_payload() { return opener_.update(output_.data(), case_.ciphertext); }

  Random random_{1};
  const EstateCase case_ = make_case(random_, kVariant, 37, 50);
  EstateEvp sealer_{{kVariant, false}}, opener_{{kVariant, true}};
  Data output_ = Data(50, 0xA5), tag_ = Data(estate::kBlockSize);
};

TEST_F(EstateConvention, DescribesItselfAsAnSivModeAead) {
  const EVP_CIPHER* cipher = EVP_CIPHER_CTX_get0_cipher(sealer_.context());
  EXPECT_EQ(EVP_CIPHER_get_mode(cipher), EVP_CIPH_SIV_MODE);
  EXPECT_TRUE(EVP_CIPHER_get_flags(cipher) & EVP_CIPH_FLAG_AEAD_CIPHER);
  EXPECT_EQ(EVP_CIPHER_get_block_size(cipher), 1);
  EXPECT_EQ(EVP_CIPHER_get_key_length(cipher), 16);
  EXPECT_EQ(EVP_CIPHER_get_iv_length(cipher), 16);
  EXPECT_EQ(EVP_CIPHER_CTX_get_tag_length(sealer_.context()), 16);
  ASSERT_TRUE(sealer_.init(case_) && EVP_CIPHER_CTX_get_updated_iv(sealer_.context(), tag_.data(), tag_.size()));
  EXPECT_EQ(tag_, case_.nonce);
}

TEST_F(EstateConvention, AadUpdatesConcatenateAndEmptyUpdatesDoNothing) {
  const Bytes aad = case_.aad;
  for (std::size_t cut = 0; cut <= aad.size(); ++cut) {
    ASSERT_TRUE(sealer_.init(case_) && sealer_.add_aad(aad.first(cut)) && sealer_.update(output_.data(), {}) &&
                sealer_.add_aad(aad.subspan(cut)));
    EXPECT_TRUE(seals_as(sealer_, case_));
  }
}

TEST_F(EstateConvention, EmptyMessageNeedsNoUpdate) {
  const EstateCase empty = make_case(random_, kVariant, 0, 0);
  ASSERT_TRUE(sealer_.init(empty) && sealer_.finish() && sealer_.get_tag(tag_));
  EXPECT_EQ(tag_, empty.tag);
  EXPECT_TRUE(opener_.init(empty) && opener_.set_tag(empty.tag) && opener_.finish());
  EXPECT_TRUE(
      fails_with(opener_.init(empty) && opener_.set_tag(case_.tag) && opener_.finish(), "authentication failed"));
}

TEST_F(EstateConvention, RefusesTheDesignersMistakenTagForEmptyInput) {
  const Data counting = from_hex("000102030405060708090A0B0C0D0E0F");
  ASSERT_TRUE(opener_.init(counting.data(), counting.data()));
  ASSERT_TRUE(opener_.set_tag(from_hex("7397A153327DE39452E1F925F83D9A05")));
  EXPECT_TRUE(fails_with(opener_.finish(), "authentication failed"));
}

TEST_F(EstateConvention, NewNonceKeepsTheKeyAndDropsTheAad) {
  ASSERT_TRUE(sealer_.init(case_.key.data(), tag_.data()) && sealer_.add_aad(case_.tag));
  for (int message = 0; message < 2; ++message) {
    ASSERT_TRUE(sealer_.init(nullptr, case_.nonce.data()) && sealer_.add_aad(case_.aad));
    EXPECT_TRUE(seals_as(sealer_, case_));
  }
}

TEST_F(EstateConvention, OneContextSealsAndThenOpens) {
  ASSERT_TRUE(sealer_.init(case_) && sealer_.add_aad(case_.aad) && seals_as(sealer_, case_));
  ASSERT_TRUE(EVP_DecryptInit_ex2(sealer_.context(), nullptr, nullptr, nullptr, nullptr));
  EXPECT_TRUE(sealer_.set_tag(case_.tag) && sealer_.add_aad(case_.aad) &&
              sealer_.update(output_.data(), case_.ciphertext) && sealer_.finish());
  EXPECT_EQ(output_, case_.plaintext);
}

TEST_F(EstateConvention, CopyGoesOnIndependently) {
  const Bytes aad = case_.aad;
  EstateEvp copy({CONVOY_ESTATE_TWEGIFT_128, true});
  ASSERT_TRUE(sealer_.init(case_) && sealer_.add_aad(aad.first(9)));
  ASSERT_TRUE(EVP_CIPHER_CTX_copy(copy.context(), sealer_.context()));
  for (EstateEvp* evp : {&sealer_, &copy}) EXPECT_TRUE(evp->add_aad(aad.subspan(9)) && seals_as(*evp, case_));
}

TEST_F(EstateConvention, EvpCipherWorksToo) {
  ASSERT_TRUE(sealer_.init(case_));
  EXPECT_EQ(EVP_Cipher(sealer_.context(), nullptr, case_.aad.data(), 37), 37);
  EXPECT_EQ(EVP_Cipher(sealer_.context(), output_.data(), case_.plaintext.data(), 50), 50);
  EXPECT_EQ(EVP_Cipher(sealer_.context(), nullptr, nullptr, 0), 0);
  EXPECT_EQ(output_, case_.ciphertext);
}

TEST_F(EstateConvention, FailedOpenLeavesZerosAndFinalFailsToo) {
  ASSERT_TRUE(opener_.init(case_) && opener_.set_tag(case_.tag));
  EXPECT_TRUE(fails_with(open_payload(), "authentication failed"));
  EXPECT_EQ(output_, Data(output_.size()));
  EXPECT_TRUE(fails_with(opener_.finish(), "authentication failed"));
}

TEST_F(EstateConvention, SecondPayloadSpoilsTheMessage) {
  ASSERT_TRUE(sealer_.init(case_) && seal_payload());
  EXPECT_TRUE(fails_with(seal_payload(), "whole payload in one update"));
  EXPECT_TRUE(fails_with(sealer_.finish(), "initialise the context to start again"));
  EXPECT_TRUE(fails_with(sealer_.get_tag(tag_), "get the tag after sealing"));
  EXPECT_TRUE(sealer_.init(case_) && sealer_.add_aad(case_.aad) && seals_as(sealer_, case_));
}

TEST_F(EstateConvention, LateAadSpoilsTheMessage) {
  ASSERT_TRUE(sealer_.init(case_) && seal_payload());
  EXPECT_TRUE(fails_with(sealer_.add_aad(case_.aad), "associated data before the payload"));
  EXPECT_TRUE(fails_with(sealer_.finish(), "initialise the context to start again"));
}

TEST_F(EstateConvention, EachOpenNeedsItsTagFirst) {
  ASSERT_TRUE(opener_.set_tag(case_.tag) && opener_.init(case_) && opener_.add_aad(case_.aad) && open_payload());
  ASSERT_TRUE(opener_.init(case_) && opener_.add_aad(case_.aad));
  EXPECT_TRUE(fails_with(opener_.finish(), "set the tag before the payload"));
  EXPECT_TRUE(fails_with(open_payload(), "set the tag before the payload"));
  EXPECT_TRUE(opener_.set_tag(case_.tag) && open_payload() && opener_.finish());
}

TEST_F(EstateConvention, TagSetAgainBeforeFinalMustBeTheSameAndIsNotKept) {
  const auto open_and_then_set = [&](Bytes tag) {
    return opener_.init(case_) && opener_.set_tag(case_.tag) && opener_.add_aad(case_.aad) && open_payload() &&
           opener_.set_tag(tag);
  };
  ASSERT_TRUE(open_and_then_set(tag_));
  EXPECT_TRUE(fails_with(opener_.finish(), "authentication failed"));
  ASSERT_TRUE(open_and_then_set(case_.tag) && opener_.finish());
  ASSERT_TRUE(opener_.init(case_) && opener_.add_aad(case_.aad));
  EXPECT_TRUE(fails_with(open_payload(), "set the tag before the payload"));
}

TEST_F(EstateConvention, InitWithARefusedParameterStartsNoMessage) {
  const OSSL_PARAM short_tag[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, tag_.data(), 8), OSSL_PARAM_END};
  ASSERT_TRUE(opener_.set_tag(case_.tag));
  EXPECT_TRUE(
      fails_with(EVP_DecryptInit_ex2(opener_.context(), nullptr, case_.key.data(), case_.nonce.data(), short_tag),
                 "tag must be 16 bytes, not 8"));
  EXPECT_TRUE(fails_with(opener_.add_aad(case_.aad) && open_payload(), "an earlier call failed"));
}

TEST_F(EstateConvention, RefusedPayloadIsNotTakenForAnEmptyOne) {
  const EstateCase empty = make_case(random_, kVariant, 0, 0);
  ASSERT_TRUE(opener_.init(empty));
  EXPECT_TRUE(fails_with(open_payload(), "set the tag before the payload"));
  EXPECT_TRUE(fails_with(opener_.set_tag(empty.tag) && opener_.finish(), "part of this message was refused"));
}

TEST_F(EstateConvention, NeedsAKeyAndANonce) {
  EXPECT_TRUE(fails_with(sealer_.add_aad(case_.aad), "a key and a nonce"));
  EXPECT_TRUE(fails_with(sealer_.init(case_.key.data(), nullptr) && seal_payload(), "a key and a nonce"));
  EXPECT_TRUE(fails_with(opener_.init(nullptr, case_.nonce.data()) && opener_.finish(), "a key and a nonce"));
}

TEST_F(EstateConvention, RefusesLengthsOtherThan16) {
  const auto set = [&](int what, int size) { return EVP_CIPHER_CTX_ctrl(sealer_.context(), what, size, nullptr) > 0; };
  EXPECT_TRUE(set(EVP_CTRL_AEAD_SET_IVLEN, 16) && set(EVP_CTRL_AEAD_SET_TAG, 16));
  EXPECT_TRUE(fails_with(EVP_CIPHER_CTX_set_key_length(sealer_.context(), 32) > 0, "key must be 16 bytes, not 32"));
  EXPECT_TRUE(fails_with(set(EVP_CTRL_AEAD_SET_IVLEN, 12), "nonce must be 16 bytes, not 12"));
  EXPECT_TRUE(fails_with(set(EVP_CTRL_AEAD_SET_TAG, 8), "tag must be 16 bytes, not 8"));
  EXPECT_TRUE(fails_with(opener_.set_tag(case_.aad), "tag must be 16 bytes, not 37"));
  ASSERT_TRUE(sealer_.init(case_) && sealer_.finish());
  EXPECT_TRUE(fails_with(sealer_.get_tag(MutableBytes(tag_).first(12)), "tag must be 16 bytes, not 12"));
}

TEST_F(EstateConvention, GivesATagOnlyAfterSealing) {
  EXPECT_TRUE(fails_with(sealer_.init(case_) && sealer_.get_tag(tag_), "get the tag after sealing"));
  ASSERT_TRUE(opener_.init(case_) && opener_.set_tag(case_.tag) && opener_.add_aad(case_.aad) && open_payload());
  EXPECT_TRUE(fails_with(opener_.get_tag(tag_), "get the tag after sealing"));
}

TEST_F(EstateConvention, RefusesAPartialOverlapAndALengthWithoutData) {
  int written = 0;
  ASSERT_TRUE(sealer_.init(case_));
  EXPECT_TRUE(fails_with(sealer_.update(output_.data() + 1, Bytes(output_).first(49)), "must not overlap"));
  EXPECT_TRUE(
      fails_with(EVP_EncryptUpdate(sealer_.context(), nullptr, &written, nullptr, 50), "no lengths in advance"));
}

TEST_F(EstateConvention, UnderSpeedEachUpdateIsAWholeMessage) {
  const EstateCase bare = make_case(random_, kVariant, 0, 50);
  for (EstateEvp* evp : {&sealer_, &opener_}) {
    ASSERT_TRUE(evp->init(bare) && EVP_CIPHER_CTX_ctrl(evp->context(), EVP_CTRL_SET_SPEED, 1, nullptr) > 0);
  }
  ASSERT_TRUE(opener_.set_tag(bare.tag));
  for (int repeat = 0; repeat < 3; ++repeat) {
    EXPECT_TRUE(seals_as(sealer_, bare));
    EXPECT_TRUE(opener_.update(output_.data(), bare.ciphertext));
    EXPECT_EQ(output_, bare.plaintext);
  }
}

}  // namespace
}  // namespace convoy::test
