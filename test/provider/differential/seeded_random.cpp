// A provider whose one algorithm is a generator of predictable bytes, so that generated keys can be compared.
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/rand.h>

#include <algorithm>
#include <stdexcept>

#include "test/provider/differential/world.h"

namespace convoy::test {
namespace {

std::mt19937 stream;

int generate_bytes(void*, unsigned char* out, std::size_t size, unsigned, int, const unsigned char*, std::size_t) {
  std::generate_n(out, size, [] { return static_cast<unsigned char>(stream()); });
  return 1;
}

int describe_generator(void*, OSSL_PARAM* wanted) {
  const auto set = [&](const char* name, int value) {
    if (OSSL_PARAM* found = OSSL_PARAM_locate(wanted, name)) OSSL_PARAM_set_int(found, value);
  };
  set(OSSL_RAND_PARAM_STATE, EVP_RAND_STATE_READY);
  set(OSSL_RAND_PARAM_STRENGTH, 256);
  set(OSSL_RAND_PARAM_MAX_REQUEST, 1 << 16);
  return 1;
}

template <class Function>
OSSL_DISPATCH entry(int id, Function* function) {
  return {id, reinterpret_cast<void (*)()>(function)};
}

const OSSL_ALGORITHM* list_generators(void*, int operation, int* no_cache) {
  const auto succeed = [](auto...) { return 1; };
  static const OSSL_DISPATCH functions[] = {
      entry<OSSL_FUNC_rand_newctx_fn>(OSSL_FUNC_RAND_NEWCTX, [](auto...) -> void* { return &stream; }),
      entry<OSSL_FUNC_rand_freectx_fn>(OSSL_FUNC_RAND_FREECTX, [](void*) {}),
      entry<OSSL_FUNC_rand_instantiate_fn>(OSSL_FUNC_RAND_INSTANTIATE, succeed),
      entry<OSSL_FUNC_rand_uninstantiate_fn>(OSSL_FUNC_RAND_UNINSTANTIATE, succeed),
      entry<OSSL_FUNC_rand_enable_locking_fn>(OSSL_FUNC_RAND_ENABLE_LOCKING, succeed),
      entry(OSSL_FUNC_RAND_GENERATE, generate_bytes),
      entry(OSSL_FUNC_RAND_GET_CTX_PARAMS, describe_generator),
      {}};
  static const OSSL_ALGORITHM algorithms[] = {{"SEEDED", "provider=seeded", functions, nullptr}, {}};
  *no_cache = 0;
  return operation == OSSL_OP_RAND ? algorithms : nullptr;
}

int start_provider(const OSSL_CORE_HANDLE*, const OSSL_DISPATCH*, const OSSL_DISPATCH** functions, void** provctx) {
  static const OSSL_DISPATCH table[] = {entry(OSSL_FUNC_PROVIDER_QUERY_OPERATION, list_generators), {}};
  *functions = table;
  *provctx = &stream;
  return 1;
}

}  // namespace

void use_seeded_random() {
  static OSSL_PROVIDER* volatile provider;  // It is needed until the end, and this keeps it from counting as a leak.
  if (OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr) &&
      OSSL_PROVIDER_add_builtin(nullptr, "seeded", start_provider)) {
    provider = OSSL_PROVIDER_try_load(nullptr, "seeded", 1);
  }
  if (!provider || !RAND_set_DRBG_type(nullptr, "SEEDED", nullptr, nullptr, nullptr)) {
    throw std::runtime_error("cannot replace the random generator");
  }
}

void reseed(unsigned seed) { stream.seed(seed); }

}  // namespace convoy::test
