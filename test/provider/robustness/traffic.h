// Calls of one kind with known answers, through EVP and through the batch API.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "test/support/libraries.h"

namespace convoy::test {

inline constexpr const char* kTrafficKinds[] = {"ecdsa_verify", "rsa_public", "rsa_private", "estate_seal",
                                                "estate_open"};

// Thread-safe. Neighbouring numbers have different answers, so that a stale result is a wrong one.
class Traffic {
 public:
  // Makes no call that Convoy counts. The library must outlive the traffic.
  static std::unique_ptr<Traffic> of(const std::string& kind, OSSL_LIB_CTX* library = convoy_library());

  explicit Traffic(std::string counted_as) : operation(std::move(counted_as)) {}
  virtual ~Traffic() = default;

  // Both return whether every answer was right.
  virtual bool call(std::size_t number) const = 0;
  virtual bool array(std::size_t first, std::size_t count) const = 0;

  // Whether a call is right and was answered by this run's route.
  bool is_offloaded(std::size_t number = 0) const;

  // Whether that comes true within half a minute, with no wrong answer meanwhile.
  bool comes_back() const;

  const std::string operation;
};

}  // namespace convoy::test
