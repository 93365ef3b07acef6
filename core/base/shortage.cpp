#include "core/base/shortage.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

#include <stdexcept>

#include "core/base/errors.h"

namespace convoy {

bool has_custom_allocator() {
  CRYPTO_malloc_fn allocate = nullptr;
  CRYPTO_get_mem_functions(&allocate, nullptr, nullptr);
  return allocate != CRYPTO_malloc;
}

bool has_memory_to_spare() {
  const ErrorsDropped errors_dropped;
  void* const memory = OPENSSL_malloc(64 << 10);
  OPENSSL_free(memory);
  return memory != nullptr;
}

void require_reason_to_lack(OSSL_LIB_CTX* library) {
  const bool is_configured_so = with_all_its_memory(
      [&] { return EVP_default_properties_is_fips_enabled(library) || !OSSL_PROVIDER_available(library, "default"); });
  if (!is_configured_so) throw std::runtime_error("the library context has lost an algorithm, as if short of memory");
}

}  // namespace convoy
