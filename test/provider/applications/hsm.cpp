#include "test/provider/applications/hsm.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>

#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace hsm {
namespace {

// A key is an EVP_PKEY of the reference library, and a signature context is an EVP_MD_CTX.

std::size_t signatures = 0;

template <class Function>
OSSL_DISPATCH entry(int id, Function* function) {
  return {id, reinterpret_cast<void (*)()>(function)};
}

const OSSL_PARAM* no_parameters() {
  static const OSSL_PARAM none[] = {OSSL_PARAM_END};
  return none;
}

int export_key(EVP_PKEY* key, int selection, OSSL_CALLBACK* take, void* argument) {
  return !(selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) && EVP_PKEY_export(key, selection, take, argument);
}

template <const KeyKind* kKind>
const OSSL_DISPATCH* key_functions() {
  static const OSSL_DISPATCH table[] = {
      entry(
          OSSL_FUNC_KEYMGMT_GEN_INIT, +[](void*, int, const OSSL_PARAM*) { return kKind; }),
      entry(
          OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, +[](void*, const OSSL_PARAM*) { return 1; }),
      entry(
          OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS, +[](void*, void*) { return no_parameters(); }),
      entry(
          OSSL_FUNC_KEYMGMT_GEN,
          +[](void*, OSSL_CALLBACK*, void*) { return generate_key(reference_library(), *kKind).release(); }),
      entry(
          OSSL_FUNC_KEYMGMT_GEN_CLEANUP, +[](void*) {}),
      entry(OSSL_FUNC_KEYMGMT_FREE, EVP_PKEY_free),
      entry(
          OSSL_FUNC_KEYMGMT_HAS, +[](const void*, int) { return 1; }),
      entry(OSSL_FUNC_KEYMGMT_GET_PARAMS, EVP_PKEY_get_params),
      entry(
          OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS, +[](void*) { return no_parameters(); }),
      entry(OSSL_FUNC_KEYMGMT_EXPORT, export_key),
      entry(
          OSSL_FUNC_KEYMGMT_EXPORT_TYPES, +[](int) { return no_parameters(); }),
      entry(
          OSSL_FUNC_KEYMGMT_QUERY_OPERATION_NAME, +[](int) { return kKind->signing ? "RSA" : "ECDSA"; }),
      {},
  };
  return table;
}

int start_signing(EVP_MD_CTX* context, const char* digest, EVP_PKEY* key, const OSSL_PARAM* parameters) {
  return EVP_DigestSignInit_ex(context, nullptr, digest, reference_library(), nullptr, key, parameters);
}

int sign(EVP_MD_CTX* context, std::uint8_t* signature, std::size_t* size, std::size_t /*room*/,
         const std::uint8_t* message, std::size_t message_size) {
  if (signature) ++signatures;
  return EVP_DigestSign(context, signature, size, message, message_size);
}

const OSSL_ALGORITHM* algorithms(void* /*provctx*/, int operation, int* no_cache) {
  static const OSSL_DISPATCH signing[] = {
      entry(
          OSSL_FUNC_SIGNATURE_NEWCTX, +[](void*, const char*) { return EVP_MD_CTX_new(); }),
      entry(OSSL_FUNC_SIGNATURE_FREECTX, EVP_MD_CTX_free),
      entry(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT, start_signing),
      entry(OSSL_FUNC_SIGNATURE_DIGEST_SIGN, sign),
      {},
  };
  static constexpr KeyKind kEc = kKeyKinds[0];
  static constexpr KeyKind kRsa = kKeyKinds[1];
  static const OSSL_ALGORITHM keys[] = {
      {"EC", "provider=hsm", key_functions<&kEc>()}, {"RSA", "provider=hsm", key_functions<&kRsa>()}, {}};
  static const OSSL_ALGORITHM signers[] = {{"ECDSA", "provider=hsm", signing}, {"RSA", "provider=hsm", signing}, {}};
  *no_cache = 0;
  if (operation == OSSL_OP_KEYMGMT) return keys;
  return operation == OSSL_OP_SIGNATURE ? signers : nullptr;
}

}  // namespace
}  // namespace hsm

int start_hsm(const OSSL_CORE_HANDLE* /*handle*/, const OSSL_DISPATCH* /*core*/, const OSSL_DISPATCH** functions,
              void** provctx) {
  static const OSSL_DISPATCH table[] = {hsm::entry(OSSL_FUNC_PROVIDER_QUERY_OPERATION, hsm::algorithms), {}};
  *functions = table;
  *provctx = &hsm::signatures;
  return 1;
}

std::size_t hsm_signatures() { return hsm::signatures; }

}  // namespace convoy::test
