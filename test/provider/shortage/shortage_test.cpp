// A shortage of memory gives an error or the right answer. It never gives a verdict, and never ends the process.
#include <gtest/gtest.h>

#include "core/p256/cpu/table_store.h"
#include "test/provider/shortage/calls.h"
#include "test/provider/shortage/samples.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

struct Subject {
  const char* name;
  Call (*prepare)(std::size_t count);
  const char* operation;
  bool has_vector_code;
  bool uses_callers_library;
};

void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.name; }

constexpr Subject kSubjects[] = {
    {"P256Verify", p256_verify, "ecdsa_verify", true, false},
    {"P256BadKey", p256_verify_under_bad_key, "ecdsa_verify", true, false},
    {"P256Sign", p256_sign, "ecdsa_sign", true, true},
    {"RsaSign", rsa_sign, "rsa_private", true, true},
    {"RsaVerify", rsa_verify, "rsa_public", true, true},
    {"RsaVerifyPkcs1", rsa_verify_pkcs1, "rsa_public", true, true},
    {"RsaRestrictedKey", rsa_verify_under_restricted_key, "rsa_public", true, true},
    {"RsaEncrypt", rsa_encrypt, "rsa_public", true, true},
    {"RsaDecrypt", rsa_decrypt, "rsa_private", true, true},
    {"EstateSeal", estate_seal, "estate", false, false},
    {"EstateOpen", estate_open, "estate", false, false},
    {"RaNewSigner", ra_new_signer, "rsa_private", true, true},
    {"RaSign", ra_sign, "rsa_private", true, false},
    {"RaVerify", ra_verify, "rsa_public", true, false},
    {"RaImportAndExport", ra_import_and_export, "", false, false},
    {"Counters", read_counters, "", false, false},
    {"EvpEcdsaVerify", evp_ecdsa_verify, "ecdsa_verify", true, true},
    {"EvpChangedKey", evp_ecdsa_verify_under_changed_key, "ecdsa_verify", true, false},
    {"EvpEcdsaDigestVerify", evp_ecdsa_digest_verify, "ecdsa_verify", true, true},
    {"EvpEcdsaSign", evp_ecdsa_sign, "ecdsa_sign", true, true},
    {"EvpRsaSign", evp_rsa_sign, "rsa_private", true, true},
    {"EvpRsaVerify", evp_rsa_verify, "rsa_public", true, true},
    {"EvpRsaEncrypt", evp_rsa_encrypt, "rsa_public", true, true},
    {"EvpRsaDecrypt", evp_rsa_decrypt, "rsa_private", true, true},
    {"EvpEstate", evp_estate, "estate", false, true},
};

Sweep sweep_of(const Subject& subject, std::size_t count) {
  samples();
  const bool has_route = route() != "vector" || subject.has_vector_code;
  return {.operation = has_route ? subject.operation : "", .prepare = [=] { return subject.prepare(count); }};
}

class Shortage : public testing::TestWithParam<Subject> {};

TEST_P(Shortage, InALoneCall) {
  Sweep sweep = sweep_of(GetParam(), 1);
  sweep.allocates =
      !std::string_view(GetParam().name).starts_with("Estate") || (route() != "vector" && route() != "cpu");
  expect_no_harm(sweep);
}

TEST_P(Shortage, InAnArrayOrAmongJobs) { expect_no_harm(sweep_of(GetParam(), 4)); }

TEST_P(Shortage, InAThreadsFirstCall) {
  Sweep sweep = sweep_of(GetParam(), 2);
  sweep.is_on_new_thread = true;
  expect_no_harm(sweep);
}

TEST_P(Shortage, InAProcesssFirstCall) {
  Sweep sweep = sweep_of(GetParam(), 2);
  sweep.warm_up = 0;
  sweep.is_once = true;
  sweep.may_break_library = GetParam().uses_callers_library;
  expect_no_harm(sweep);
}

INSTANTIATE_TEST_SUITE_P(, Shortage, testing::ValuesIn(kSubjects), testing::PrintToStringParamName());

TEST(ShortageForTables, InTheCallThatBuildsOne) {
  for (const auto& [prepare, uses_in_a_call] : {std::pair(&p256_verify, 1), std::pair(&evp_ecdsa_verify, 2)}) {
    Sweep sweep = sweep_of({"", prepare, "ecdsa_verify", true, false}, 1);
    sweep.warm_up = p256::kUsesThatEarnATable / uses_in_a_call - 1;
    sweep.is_once = true;
    expect_no_harm(sweep);
  }
}

}  // namespace
}  // namespace convoy::test
