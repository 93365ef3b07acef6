// The provider functions that came after OpenSSL 3.0. Their numbers and types are public and fixed, so a module that
// was built against 3.0 can offer them to a newer library that loads it.
#pragma once

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>

#ifndef OSSL_FUNC_KEYMGMT_GEN_GET_PARAMS
#define OSSL_FUNC_KEYMGMT_GEN_GET_PARAMS 15
#define OSSL_FUNC_KEYMGMT_GEN_GETTABLE_PARAMS 16
using OSSL_FUNC_keymgmt_gen_get_params_fn = int(void* generator, OSSL_PARAM* wanted);
using OSSL_FUNC_keymgmt_gen_gettable_params_fn = const OSSL_PARAM*(void* generator, void* provctx);
#endif

#ifndef OSSL_FUNC_KEYMGMT_NEW_EX
#define OSSL_FUNC_KEYMGMT_NEW_EX 17
using OSSL_FUNC_keymgmt_new_ex_fn = void*(void* provctx, const OSSL_PARAM* parameters);
#endif

#ifndef OSSL_FUNC_SIGNATURE_QUERY_KEY_TYPES
#define OSSL_FUNC_SIGNATURE_QUERY_KEY_TYPES 26
#define OSSL_FUNC_SIGNATURE_SIGN_MESSAGE_INIT 27
#define OSSL_FUNC_SIGNATURE_SIGN_MESSAGE_UPDATE 28
#define OSSL_FUNC_SIGNATURE_SIGN_MESSAGE_FINAL 29
#define OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_INIT 30
#define OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_UPDATE 31
#define OSSL_FUNC_SIGNATURE_VERIFY_MESSAGE_FINAL 32
#define OSSL_SIGNATURE_PARAM_SIGNATURE "signature"
using OSSL_FUNC_signature_query_key_types_fn = const char**();
using OSSL_FUNC_signature_sign_message_init_fn = OSSL_FUNC_signature_sign_init_fn;
using OSSL_FUNC_signature_sign_message_update_fn = OSSL_FUNC_signature_digest_sign_update_fn;
using OSSL_FUNC_signature_sign_message_final_fn = OSSL_FUNC_signature_digest_sign_final_fn;
using OSSL_FUNC_signature_verify_message_init_fn = OSSL_FUNC_signature_verify_init_fn;
using OSSL_FUNC_signature_verify_message_update_fn = OSSL_FUNC_signature_digest_verify_update_fn;
using OSSL_FUNC_signature_verify_message_final_fn = int(void* context);
#endif

#ifndef OSSL_SIGNATURE_PARAM_TLS_VERSION
#define OSSL_SIGNATURE_PARAM_TLS_VERSION "tls-version"
#endif

#ifndef OSSL_FUNC_KEM_AUTH_ENCAPSULATE_INIT
#define OSSL_FUNC_KEM_AUTH_ENCAPSULATE_INIT 12
#define OSSL_FUNC_KEM_AUTH_DECAPSULATE_INIT 13
using OSSL_FUNC_kem_auth_encapsulate_init_fn = int(void* context, void* key, void* sender,
                                                   const OSSL_PARAM* parameters);
using OSSL_FUNC_kem_auth_decapsulate_init_fn = OSSL_FUNC_kem_auth_encapsulate_init_fn;
#endif

#ifndef OSSL_OP_SKEYMGMT
#define OSSL_OP_SKEYMGMT 15
#define OSSL_FUNC_SKEYMGMT_FREE 1
#define OSSL_FUNC_SKEYMGMT_IMPORT 2
#define OSSL_FUNC_SKEYMGMT_EXPORT 3
#define OSSL_SKEYMGMT_SELECT_SECRET_KEY 0x02
#define OSSL_SKEY_PARAM_RAW_BYTES "raw-bytes"
using OSSL_FUNC_skeymgmt_free_fn = void(void* key);
using OSSL_FUNC_skeymgmt_import_fn = void*(void* provctx, int selection, const OSSL_PARAM* parameters);
using OSSL_FUNC_skeymgmt_export_fn = int(void* key, int selection, OSSL_CALLBACK* callback, void* argument);
#endif

#ifndef OSSL_FUNC_KEYEXCH_DERIVE_SKEY
#define OSSL_FUNC_KEYEXCH_DERIVE_SKEY 11
using OSSL_FUNC_keyexch_derive_skey_fn = void*(void* context, const char* key_type, void* provctx,
                                               OSSL_FUNC_skeymgmt_import_fn* import, size_t size,
                                               const OSSL_PARAM* parameters);
#endif
