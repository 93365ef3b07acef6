#include "test/provider/differential/world.h"

#include <openssl/core_names.h>
#include <openssl/err.h>

#include <cstdio>
#include <string_view>

namespace convoy::test {

EVP_PKEY* World::some_key() {
  last_used = (below(4) == 0 ? below(keys.size()) : last_used + keys.size() - below(2)) % keys.size();
  std::printf("key %zu: ", last_used);
  return keys[last_used].get();
}

void World::keep(const std::string& how, EVP_PKEY* key, bool is_pinned) {
  report(how, key != nullptr);
  if (!key) return;
  keys.emplace_back(key);
  last_used = keys.size() - 1;
  pinned.erase(key);  // It may have the address of one that was freed.
  if (is_pinned) pinned.insert(key);
}

EVP_PKEY* World::key_to_change() {
  EVP_PKEY* const key = some_key();
  if (!is_last_pinned()) return key;
  keys[last_used].reset(EVP_PKEY_dup(key));
  pinned.insert(keys[last_used].get());
  return keys[last_used].get();
}

std::string group_of(EVP_PKEY* key) {
  char name[64] = "";
  EVP_PKEY_get_group_name(key, name, sizeof name, nullptr);
  return name;
}

bool lacks_rsa_secret(EVP_PKEY* key) {
  BIGNUM* secret = nullptr;
  const bool lacks = !key || (!EVP_PKEY_is_a(key, "EC") && !EVP_PKEY_is_a(key, "SM2") &&
                              !EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_D, &secret));
  BN_free(secret);
  return lacks;
}

const char* required_provider() {
  static const bool has_convoy = OSSL_PROVIDER_available(nullptr, "convoy") == 1;
  return has_convoy ? "provider=convoy" : "provider=default";
}

OSSL_LIB_CTX* other_library() {
  static OSSL_LIB_CTX* const library = OSSL_LIB_CTX_new();
  return library;
}

void report(const std::string& call, int result, const Data& output) {
  const std::string_view bytes(reinterpret_cast<const char*>(output.data()), output.size());
  std::printf("%s = %d", call.c_str(), result);
  if (!output.empty()) std::printf(", %zu bytes %zx", output.size(), std::hash<std::string_view>()(bytes));
  std::puts("");
  ERR_clear_error();
}

}  // namespace convoy::test
