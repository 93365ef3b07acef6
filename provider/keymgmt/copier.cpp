#include "provider/keymgmt/copier.h"

#include <openssl/evp.h>
#include <openssl/provider.h>

#include <array>
#include <atomic>
#include <memory>
#include <new>

#include "core/base/lasting.h"
#include "provider/dispatch.h"
#include "provider/host.h"

namespace convoy::provider {
namespace {

std::atomic<OSSL_CALLBACK*> seen_callback{nullptr};

// A provider of one type of key, which holds nothing and has no `dup`. So OpenSSL duplicates a key by exporting it.
struct Recorder {
  static int record(void* /*key*/, int /*selection*/, OSSL_CALLBACK* callback, void* /*argument*/) {
    seen_callback = callback;
    return 0;
  }
  static const OSSL_PARAM* no_types(int /*selection*/) { return nullptr; }
  static const OSSL_ALGORITHM* query(void* recorder, int operation, int* no_cache) {
    *no_cache = 0;
    return operation == OSSL_OP_KEYMGMT ? static_cast<Recorder*>(recorder)->algorithms.data() : nullptr;
  }
  static int start(const OSSL_CORE_HANDLE*, const OSSL_DISPATCH*, const OSSL_DISPATCH** functions, void** provctx) {
    static Lasting<Recorder> lasting;
    return guarded([&] {
      const Recorder& recorder = lasting.get([] { return Recorder(); });
      *functions = recorder.functions.data();
      *provctx = const_cast<Recorder*>(&recorder);
      return 1;
    });
  }

  std::array<OSSL_DISPATCH, 2> functions{
      CONVOY_SLOT(PROVIDER_QUERY_OPERATION, provider_query_operation)::filled_by(query)};
  std::array<OSSL_DISPATCH, 8> key_functions{
      CONVOY_SLOT(KEYMGMT_NEW, keymgmt_new)::filled_by([](void* recorder) { return recorder; }),
      CONVOY_SLOT(KEYMGMT_FREE, keymgmt_free)::filled_by([](void*) {}),
      CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has)::filled_by([](auto...) { return 1; }),
      CONVOY_SLOT(KEYMGMT_IMPORT, keymgmt_import)::filled_by([](auto...) { return 1; }),
      CONVOY_SLOT(KEYMGMT_IMPORT_TYPES, keymgmt_import_types)::filled_by(no_types),
      CONVOY_SLOT(KEYMGMT_EXPORT, keymgmt_export)::filled_by(record),
      CONVOY_SLOT(KEYMGMT_EXPORT_TYPES, keymgmt_export_types)::filled_by(no_types)};
  std::array<OSSL_ALGORITHM, 2> algorithms{{{"RECORDER", "provider=recorder", key_functions.data(), nullptr}}};
};

struct NotExported {};

template <class Function>
Function* required(Function* function) {
  return function ? function : throw NotExported();
}

#define HOST(name) required(CONVOY_HOST_FUNCTION(name))

template <class Free, class Make>
auto owning(Free* free, const Make& make) {
  std::unique_ptr<std::remove_pointer_t<decltype(make())>, Free*> object(make(), free);
  if (!object) throw std::bad_alloc();
  return object;
}

OSSL_CALLBACK* duplicate_a_key() try {
  const HostErrorsDropped errors_dropped;
  const auto library = owning(HOST(OSSL_LIB_CTX_free), HOST(OSSL_LIB_CTX_new));
  if (!HOST(OSSL_PROVIDER_add_builtin)(library.get(), "recorder", Recorder::start)) throw std::bad_alloc();
  const auto recorder =
      owning(HOST(OSSL_PROVIDER_unload), [&] { return HOST(OSSL_PROVIDER_load)(library.get(), "recorder"); });
  const auto maker = owning(HOST(EVP_PKEY_CTX_free),
                            [&] { return HOST(EVP_PKEY_CTX_new_from_name)(library.get(), "RECORDER", nullptr); });
  const auto key = owning(HOST(EVP_PKEY_free), [&] {
    OSSL_PARAM nothing[] = {OSSL_PARAM_END};
    EVP_PKEY* made = nullptr;
    HOST(EVP_PKEY_fromdata_init)(maker.get());
    HOST(EVP_PKEY_fromdata)(maker.get(), &made, EVP_PKEY_KEYPAIR, nothing);
    return made;
  });
  HOST(EVP_PKEY_dup)(key.get());  // It fails, once `record` has seen the callback.
  return seen_callback ? seen_callback.load() : throw std::bad_alloc();
} catch (const NotExported&) {
  return nullptr;
}

}  // namespace

OSSL_CALLBACK* host_copier() {
  static Lasting<OSSL_CALLBACK*> lasting;
  return lasting.get(duplicate_a_key);
}

}  // namespace convoy::provider
