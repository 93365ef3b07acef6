// A signer for tests, and messages for it.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "convoy/convoy.h"
#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {

using Texts = std::vector<std::string>;

inline std::vector<convoy_ra_value> values_of(const Texts& texts) {
  std::vector<convoy_ra_value> values;
  values.reserve(texts.size());
  for (const std::string& text : texts)
    values.push_back({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  return values;
}

struct Command {
  Texts fields;
  Data signature = Data(1100);
  std::vector<convoy_ra_value> values;

  convoy_ra_message view() {
    values = values_of(fields);
    return {values.data(), values.size(), signature.data(), signature.size()};
  }
};

// Has three fields, each of which knows "stop", "go" and "".
class TestSigner {
 public:
  explicit TestSigner(std::size_t pool_size, const Owned<EVP_PKEY>& key = rsa_pkey(rsa_key(2048), convoy_library()),
                      const convoy_ra_public_key* earlier = nullptr) {
    const Texts known = {"stop", "go", "", "go"};
    const auto values = values_of(known);
    const std::vector<convoy_ra_field> fields(3, {values.data(), values.size()});
    status = convoy_ra_signer_new(key.get(), fields.data(), fields.size(), pool_size, earlier, &signer_);
  }
  TestSigner(const TestSigner&) = delete;
  ~TestSigner() { convoy_ra_signer_free(signer_); }

  convoy_ra_signer* get() const { return signer_; }
  const convoy_ra_public_key* public_key() const { return convoy_ra_signer_public_key(signer_); }

  Command sign(Texts fields = {"stop", "go", ""}) const {
    Command command{std::move(fields)};
    convoy_ra_message message = command.view();
    EXPECT_EQ(convoy_ra_sign(signer_, &message), CONVOY_OK) << take_errors();
    command.signature.resize(message.signature_size);
    return command;
  }

  convoy_status verify(Command command) const {
    const convoy_ra_message message = command.view();
    return convoy_ra_verify(public_key(), &message);
  }

  std::uint64_t operator[](const char* counter) const {
    std::uint64_t value = 0;
    EXPECT_EQ(convoy_ra_signer_counter(signer_, counter, &value), CONVOY_OK);
    return value;
  }

  convoy_status status;

 private:
  convoy_ra_signer* signer_ = nullptr;
};

}  // namespace convoy::test
