#include "test/support/libraries.h"

#include <openssl/err.h>

#include <stdexcept>

#include "test/support/data.h"

namespace convoy::test {

OSSL_LIB_CTX* convoy_library() {
  static OSSL_LIB_CTX* const library = new_convoy_library().release();
  return library;
}

Owned<OSSL_LIB_CTX> new_convoy_library() {
  Owned<OSSL_LIB_CTX> made(OSSL_LIB_CTX_new());
  if (!OSSL_LIB_CTX_load_config(made.get(), build_file("convoy.cnf").c_str()) ||
      !OSSL_PROVIDER_available(made.get(), "convoy")) {
    throw std::runtime_error("cannot load Convoy: " + take_errors());
  }
  return made;
}

OSSL_LIB_CTX* reference_library() {
  static OSSL_LIB_CTX* const library = OSSL_LIB_CTX_new();
  return library;
}

Owned<EVP_PKEY> copy_key(OSSL_LIB_CTX* library, const EVP_PKEY* key, int selection, const char* query) {
  OSSL_PARAM* exported = nullptr;
  EVP_PKEY_todata(key, selection, &exported);
  const Owned<OSSL_PARAM> parameters(exported);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(library, EVP_PKEY_get0_type_name(key), query));
  EVP_PKEY* copy = nullptr;
  if (!parameters || !context || EVP_PKEY_fromdata_init(context.get()) <= 0 ||
      EVP_PKEY_fromdata(context.get(), &copy, selection, parameters.get()) <= 0) {
    throw std::runtime_error("cannot copy a key: " + take_errors());
  }
  return Owned<EVP_PKEY>(copy);
}

void copy_point(EVP_PKEY* to, EVP_PKEY* from) {
  unsigned char* point = nullptr;
  const std::size_t size = EVP_PKEY_get1_encoded_public_key(from, &point);
  const int result = EVP_PKEY_set1_encoded_public_key(to, point, size);
  OPENSSL_free(point);
  if (result != 1) throw std::runtime_error("cannot change a key: " + take_errors());
}

std::string take_errors() {
  std::string text;
  ERR_print_errors_cb(
      [](const char* line, std::size_t size, void* all) {
        static_cast<std::string*>(all)->append(line, size);
        return 1;
      },
      &text);
  return text;
}

}  // namespace convoy::test
