// RSA calls as data, so that the same ones can be put to Convoy and to the default provider.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {

// One key in both libraries.
struct Keys {
  using Numbers = std::map<std::string, const BIGNUM*>;
  using Restrictions = std::map<std::string, std::string>;

  explicit Keys(const Numbers& numbers, const char* type = "RSA", const Restrictions& restrictions = {});
  explicit Keys(const RsaTestKey& key) : Keys(numbers_of(key)) {}
  explicit Keys(const EVP_PKEY* key);

  static Numbers numbers_of(const RsaTestKey& key);

  std::size_t bytes() const { return EVP_PKEY_get_size(reference.get()); }

  // n + offset, and a random number below n, each as long as n.
  Data near_modulus(int offset) const;
  Data random_block(Random& random) const;

  // The block to the power d or e, by the default provider.
  Data to_d(const Data& block) const;
  Data to_e(const Data& block) const;

  std::shared_ptr<EVP_PKEY> ours;
  std::shared_ptr<EVP_PKEY> reference;
};

// Parameters of an EVP_PKEY_CTX. Null ones are not set.
struct Scheme {
  const char* padding = nullptr;
  const char* digest = nullptr;
  const char* mask_digest = nullptr;
  const char* salt = nullptr;
  std::string label;
};

enum class Action { kSign, kVerify, kRecover, kEncrypt, kDecrypt, kSignMessage, kVerifyMessage };

struct Call {
  Action action;
  Keys keys;
  Scheme scheme;
  Data input;
  Data signature;                   // To verify.
  std::optional<std::size_t> room;  // By default, as much as the modulus takes.
};

struct Answer {
  static constexpr int kNotStarted = -100;  // The init or the scheme was refused.

  int result = kNotStarted;
  Data output;
  unsigned long error = 0;  // The last on the queue.
};

using Calls = std::vector<Call>;
using Answers = std::vector<Answer>;

std::ostream& operator<<(std::ostream& out, const Call& call);

bool apply(EVP_PKEY_CTX* context, const Scheme& scheme);

Answer ask_convoy(const Call& call);
Answer ask_default(const Call& call);

// Each call is made by a job of its own, so that slow devices get full batches.
Answers ask_convoy(const Calls& calls);

// Expects Convoy's return values and outputs to be the default provider's, and returns them.
Answers expect_same_answers(const Calls& calls);

// The same, and every call must fail with the default provider's error.
void expect_same_refusals(const Calls& calls);

// For signing or encrypting that is randomised: expects each side to accept, or decrypt, what the other made. Convoy
// makes one private and one public operation of each call.
void expect_cross_checks(const Calls& calls);

std::size_t count_successes(const Answers& answers);

// Whether this many calls were left to the CPU as unsupported.
testing::AssertionResult forwarded(const Counted& counted, const std::string& operation, std::size_t calls);

Data digest_of(const char* name, const Data& message);

// A test's counters and random numbers, and a key that is cheap on slow devices.
class RsaTest : public testing::Test {
 protected:
  Data data(std::size_t size) { return random_data(random_, size); }

  const Keys keys_{rsa_key(1024)};
  const Counted counted_;
  Random random_;
};

}  // namespace convoy::test
