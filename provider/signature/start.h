// A context of the default provider's, as an init without parameters left it. Programs start every signature under a
// key in the same way, and the default provider's init costs half as much as a verification with a table. So the key
// keeps one, which our contexts share until they need to change it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/base/derived.h"
#include "core/base/owned.h"
#include "provider/dispatch.h"

namespace convoy::provider {

using DefaultSignatureContext = Wrapper<CONVOY_SLOT(SIGNATURE_FREECTX, signature_freectx)>;

// Thread-safe, because it is only read.
struct SignatureStart {
  // All that the outcome of an init depends on, apart from the key.
  struct Cause {
    const Functions* functions;
    int init;  // Its place among those.
    std::optional<std::string> digest;
    std::optional<std::string> properties;
    std::uint64_t fetch_epoch;

    bool operator==(const Cause&) const = default;
  };

  SignatureStart(Cause its_cause, DefaultSignatureContext its_context, Owned<EVP_MD> its_digest)
      : cause(std::move(its_cause)), context(std::move(its_context)), digest(std::move(its_digest)) {}

  const Cause cause;
  const DefaultSignatureContext context;
  const Owned<EVP_MD> digest;
  Derived<std::shared_ptr<const void>> for_subclass;
};

}  // namespace convoy::provider
