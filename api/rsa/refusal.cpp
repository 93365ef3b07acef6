#include "api/rsa/refusal.h"

#include <openssl/crypto.h>

#include "base/errors.h"

namespace convoy::api {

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

}  // namespace convoy::api
