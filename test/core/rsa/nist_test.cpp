// NIST's files of RSA cases, through EVP.
#include <fstream>

#include "test/core/rsa/calls.h"

namespace convoy::test {
namespace {

using enum Action;

// The latest value of every name in a file, at the end of a case.
using Record = std::map<std::string, std::string>;

Owned<BIGNUM> number_in(const Record& record, const char* name) {
  BIGNUM* number = nullptr;
  BN_hex2bn(&number, record.at(name).c_str());
  return Owned<BIGNUM>(number);
}

// The files drop leading zeros here and there.
Data padded(const std::string& hex, std::size_t digits) {
  return from_hex(std::string(digits - hex.size(), '0') + hex);
}
Data block_in(const Record& record, const char* name) { return padded(record.at(name), record.at("n").size()); }
Data message_in(const Record& record) { return padded(record.at("Msg"), 256); }

// e * d - 1 is a multiple of the group's order, so halving it leads most bases to a square root of 1 that splits n.
Owned<BIGNUM> factor_of(const BIGNUM* n, const BIGNUM* e, const BIGNUM* d, BN_CTX* context) {
  const Owned<BIGNUM> exponent(BN_new());
  const Owned<BIGNUM> power(BN_new());
  Owned<BIGNUM> factor(BN_new());
  for (BN_ULONG base = 2; base < 100; ++base) {
    BN_mul(exponent.get(), e, d, context);
    BN_sub_word(exponent.get(), 1);
    do {
      BN_rshift1(exponent.get(), exponent.get());
      BN_mod_exp_mont_word(power.get(), base, exponent.get(), n, context, nullptr);
    } while (BN_is_one(power.get()) && !BN_is_odd(exponent.get()));
    BN_add_word(power.get(), 1);
    BN_gcd(factor.get(), power.get(), n, context);
    if (!BN_is_one(factor.get()) && BN_cmp(factor.get(), n) != 0) return factor;
  }
  throw std::runtime_error("d does not split n");
}

bool has_short_exponent(const Record& record) { return BN_num_bits(number_in(record, "e").get()) <= 64; }

Keys public_keys(const Record& record) {
  return Keys({{"n", number_in(record, "n").get()}, {"e", number_in(record, "e").get()}});
}

// With CRT values, wherever those are all that keeps the key from being offloaded.
Keys private_keys(const Record& record) {
  const auto n = number_in(record, "n");
  const auto e = number_in(record, "e");
  const auto d = number_in(record, "d");
  if (!has_short_exponent(record)) return Keys({{"n", n.get()}, {"e", e.get()}, {"d", d.get()}});
  const Owned<BN_CTX> context(BN_CTX_new());
  Owned<BIGNUM> p = record.contains("p") ? number_in(record, "p") : factor_of(n.get(), e.get(), d.get(), context.get());
  Owned<BIGNUM> q(BN_new());
  BN_div(q.get(), nullptr, n.get(), p.get(), context.get());
  return Keys(RsaTestKey(std::move(p), std::move(q), BN_get_word(e.get())));
}

// Takes the cases of one size of modulus, since the largest is slow on a test device.
class RsaNist : public RsaTest, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    if (!vector_file("rsa")) GTEST_SKIP() << "no outside vectors";
  }

  // A case ends at the first empty line after the name `last`.
  static std::vector<Record> read(const std::string& name, const std::string& last) {
    std::ifstream file(*vector_file("rsa/" + name));
    std::vector<Record> records;
    Record record;
    bool is_ending = false;
    for (std::string line; std::getline(file, line) || is_ending; line.clear()) {
      std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\r' || letter == ']'; });
      if (const std::size_t equals = line.find('='); equals != std::string::npos) {
        record[line.substr(0, equals)] = line.substr(equals + 1);
        is_ending |= line.substr(0, equals) == last;
      } else if (std::exchange(is_ending, false) && std::stoi(record.at("[mod")) == GetParam()) {
        records.push_back(record);
      }
    }
    return records;
  }

  void expect(Call call, bool succeeds, const Data& output, bool is_offloadable) {
    const Data& operand = call.action == kVerifyMessage ? call.signature : call.input;
    const bool is_in_range = call.action == kSignMessage || operand < call.keys.near_modulus(0);
    offloadable_ += is_offloadable && is_in_range;
    calls_.push_back(std::move(call));
    expected_.push_back({succeeds, output});
  }

  void check(const std::string& operation, std::size_t cases) {
    ASSERT_EQ(calls_.size(), cases);
    const Answers answers = ask_convoy(calls_);
    for (std::size_t i = 0; i < cases; ++i) {
      EXPECT_EQ(answers[i].result == 1, expected_[i].result == 1) << "case " << i;
      EXPECT_EQ(answers[i].output, expected_[i].output) << "case " << i;
    }
    EXPECT_EQ(counted_[operation + "." + route()], route() == "cpu" ? cases : offloadable_);
    EXPECT_EQ(counted_["device_faults"], 0U);
  }

  void check_verifications(const std::vector<Record>& records, const char* padding) {
    std::vector<std::string> salts(records.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Record& record = records[i];
      Scheme scheme = {padding, record.at("SHAAlg").c_str()};
      if (record.contains("SaltVal")) {
        salts[i] = std::to_string(record.at("SaltVal") == "00" ? 0 : record.at("SaltVal").size() / 2);
        scheme.salt = salts[i].c_str();
      }
      expect({kVerifyMessage, public_keys(record), scheme, message_in(record), block_in(record, "S")},
             record.at("Result") == "P", {}, true);
    }
    check("rsa_public", 90);
  }

 private:
  Calls calls_;
  Answers expected_;
  std::size_t offloadable_ = 0;
};

TEST_P(RsaNist, Pkcs1Verification) { check_verifications(read("SigVer15_186-3.rsp", "Result"), "pkcs1"); }
TEST_P(RsaNist, PssVerification) { check_verifications(read("SigVerPSS_186-3.rsp", "Result"), "pss"); }

TEST_P(RsaNist, Pkcs1Generation) {
  const std::vector<Record> records = read("SigGen15_186-3.txt", "S");
  std::optional<Keys> keys;  // One for each size.
  for (const Record& record : records) {
    if (!keys) keys = private_keys(record);
    expect({kSignMessage, *keys, {"pkcs1", record.at("SHAAlg").c_str()}, message_in(record)}, true,
           block_in(record, "S"), true);
  }
  check("rsa_private", GetParam() == 1024 ? 0 : 40);
}

TEST_P(RsaNist, SignaturePrimitive) {
  for (const Record& record : read("RSASP1.fax", "S")) {
    const bool succeeds = !record.at("S").starts_with("FAIL");
    expect({kSign, private_keys(record), {"none"}, block_in(record, "EM")}, succeeds,
           succeeds ? block_in(record, "S") : Data(), true);
  }
  check("rsa_private", GetParam() == 2048 ? 30 : 0);
}

TEST_P(RsaNist, DecryptionPrimitive) {
  for (const Record& record : read("RSADPComponent800_56B.txt", "Result")) {
    const bool succeeds = record.at("Result") == "Pass";
    expect({kDecrypt, private_keys(record), {"none"}, block_in(record, "c")}, succeeds,
           succeeds ? block_in(record, "k") : Data(), has_short_exponent(record));
  }
  check("rsa_private", GetParam() == 3072 ? 0 : 30);
}

INSTANTIATE_TEST_SUITE_P(Small, RsaNist, testing::Values(1024, 2048), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Large, RsaNist, testing::Values(3072), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
