// A provider that offers to manage EC keys, as a TPM's does. It never makes one.
#include <openssl/core_dispatch.h>

static void* make_key(void* provider) { return provider; }

static void free_key(void* key) { (void)key; }

static int has(const void* key, int selection) { return key && selection; }

static const OSSL_ALGORITHM* query(void* provider, int operation, int* no_cache) {
  static const OSSL_DISPATCH functions[] = {{OSSL_FUNC_KEYMGMT_NEW, (void (*)(void))make_key},
                                            {OSSL_FUNC_KEYMGMT_FREE, (void (*)(void))free_key},
                                            {OSSL_FUNC_KEYMGMT_HAS, (void (*)(void))has},
                                            {0, NULL}};
  static const OSSL_ALGORITHM algorithms[] = {{"EC", "provider=key_maker", functions, NULL}, {NULL, NULL, NULL, NULL}};
  (void)provider;
  *no_cache = 0;
  return operation == OSSL_OP_KEYMGMT ? algorithms : NULL;
}

int OSSL_provider_init(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* in, const OSSL_DISPATCH** out,
                       void** provctx) {
  static const OSSL_DISPATCH functions[] = {{OSSL_FUNC_PROVIDER_QUERY_OPERATION, (void (*)(void))query}, {0, NULL}};
  (void)handle;
  (void)in;
  *out = functions;
  *provctx = NULL;
  return 1;
}
