#include "provider/keymgmt/copy_probe.h"

#include <openssl/evp.h>
#include <openssl/provider.h>

#include <array>
#include <memory>
#include <new>
#include <utility>

#include "core/base/lasting.h"
#include "provider/dispatch.h"
#include "provider/host.h"

namespace convoy::provider {
namespace {

// What the toy providers have seen.
struct Seen {
  OSSL_CALLBACK* callback = nullptr;
  const void* exported = nullptr;
  std::size_t keys_made = 0;
  void* newest_key = nullptr;
  void* key_before_it = nullptr;
  CallSite first_free;
};

thread_local Seen* seen_here;  // While this thread probes.

// A toy key is only an address. One from the heap might already be in some register, as a dangling pointer.
void* new_toy(void* /*provctx*/) {
  static std::array<char, 4> keys;
  seen_here->key_before_it = std::exchange(seen_here->newest_key, &keys[seen_here->keys_made++ % keys.size()]);
  return seen_here->newest_key;
}

int export_toy(void* key, int /*selection*/, OSSL_CALLBACK* callback, void* argument) {
  const OSSL_PARAM nothing[] = {OSSL_PARAM_END};
  seen_here->callback = callback;
  seen_here->exported = key;
  return callback(nothing, argument);
}

void free_toy(void* /*key*/) {
  if (!seen_here->first_free.address) seen_here->first_free = CallSite::returning_to(__builtin_return_address(0));
}

std::array<OSSL_DISPATCH, 9> toy_key_functions() {
  const auto succeed = [](auto...) { return 1; };
  const auto no_types = [](int) -> const OSSL_PARAM* { return nullptr; };
  return {CONVOY_SLOT(KEYMGMT_NEW, keymgmt_new)::filled_by(new_toy),
          CONVOY_SLOT(KEYMGMT_FREE, keymgmt_free)::filled_by(free_toy),
          CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has)::filled_by(succeed),
          CONVOY_SLOT(KEYMGMT_MATCH, keymgmt_match)::filled_by(succeed),
          CONVOY_SLOT(KEYMGMT_IMPORT, keymgmt_import)::filled_by(succeed),
          CONVOY_SLOT(KEYMGMT_IMPORT_TYPES, keymgmt_import_types)::filled_by(no_types),
          CONVOY_SLOT(KEYMGMT_EXPORT, keymgmt_export)::filled_by(export_toy),
          CONVOY_SLOT(KEYMGMT_EXPORT_TYPES, keymgmt_export_types)::filled_by(no_types)};
}

struct Toy {
  explicit Toy(const char* properties) : algorithms{{{"TOY", properties, key_functions.data(), nullptr}}} {}

  static const OSSL_ALGORITHM* query(void* toy, int operation, int* no_cache) {
    *no_cache = 0;
    return operation == OSSL_OP_KEYMGMT ? static_cast<Toy*>(toy)->algorithms.data() : nullptr;
  }

  std::array<OSSL_DISPATCH, 2> functions{
      CONVOY_SLOT(PROVIDER_QUERY_OPERATION, provider_query_operation)::filled_by(query)};
  std::array<OSSL_DISPATCH, 9> key_functions = toy_key_functions();
  std::array<OSSL_ALGORITHM, 2> algorithms;
};

template <int kWhich>
int start_toy(const OSSL_CORE_HANDLE*, const OSSL_DISPATCH*, const OSSL_DISPATCH** functions, void** provctx) {
  static Lasting<Toy> lasting;
  return guarded([&] {
    const Toy& toy = lasting.get([] { return Toy(kWhich == 0 ? "toy.first=yes" : "toy.first=no"); });
    *functions = toy.functions.data();
    *provctx = const_cast<Toy*>(&toy);
    return 1;
  });
}

template <class Object, class Free>
auto owning(Object* object, Free* free) {
  if (!object) throw std::bad_alloc();
  return std::unique_ptr<Object, Free*>(object, free);
}

struct NotExported {};

template <class Function>
Function* required(Function* function) {
  return function ? function : throw NotExported();
}

#define HOST(name) required(CONVOY_HOST_FUNCTION(name))

auto load_toy(OSSL_LIB_CTX* library, const char* name, OSSL_provider_init_fn* start) {
  if (!HOST(OSSL_PROVIDER_add_builtin)(library, name, start)) throw std::bad_alloc();
  auto* const unload = HOST(OSSL_PROVIDER_unload);
  return owning(HOST(OSSL_PROVIDER_load)(library, name), unload);
}

auto toy_key(OSSL_LIB_CTX* library, const char* query) {
  auto* const free_context = HOST(EVP_PKEY_CTX_free);
  auto* const free_key = HOST(EVP_PKEY_free);
  const auto context = owning(HOST(EVP_PKEY_CTX_new_from_name)(library, "TOY", query), free_context);
  OSSL_PARAM nothing[] = {OSSL_PARAM_END};
  EVP_PKEY* key = nullptr;
  HOST(EVP_PKEY_fromdata_init)(context.get());
  HOST(EVP_PKEY_fromdata)(context.get(), &key, EVP_PKEY_KEYPAIR, nothing);
  return owning(key, free_key);
}

CopyingHabits probe() {
  const auto seen = std::make_unique<Seen>();
  seen_here = seen.get();
  const HostErrorsDropped errors_dropped;
  auto* const free_library = HOST(OSSL_LIB_CTX_free);
  const auto library = owning(HOST(OSSL_LIB_CTX_new)(), free_library);
  const auto first = load_toy(library.get(), "first", start_toy<0>);
  const auto second = load_toy(library.get(), "second", start_toy<1>);
  const auto other = toy_key(library.get(), "toy.first=no");
  auto key = toy_key(library.get(), "toy.first=yes");
  // If there is no memory to copy that key, OpenSSL copies the other one instead.
  const auto copy_key = [&, original = seen->newest_key] {
    seen->exported = nullptr;
    if (HOST(EVP_PKEY_eq)(key.get(), other.get()) != 1 || seen->exported != original) throw std::bad_alloc();
  };

  copy_key();
  if (seen->first_free.address) throw std::bad_alloc();  // The copy could not be cached.
  OSSL_PARAM nothing[] = {OSSL_PARAM_END};
  HOST(EVP_PKEY_set_params)(key.get(), nothing);
  copy_key();
  const void* discarding_site = seen->first_free.address;
  const auto place_of_cached = seen->first_free.place_of(seen->key_before_it);
  if (!place_of_cached) return {seen->callback};

  // A key's cached copy is freed before the key, and the site says nothing if that happens there too. So it does in a
  // libcrypto that is not optimised, and would in one that replaced the stale copy as it should.
  seen->first_free = {};
  key.reset();
  if (seen->first_free.address == discarding_site) return {seen->callback};
  return {seen->callback, Discarding{discarding_site, *place_of_cached}};
}

}  // namespace

const CopyingHabits& copying_habits() {
  static Lasting<CopyingHabits> habits;
  return habits.get([] {
    try {
      return probe();
    } catch (const NotExported&) {
      return CopyingHabits{};
    }
  });
}

}  // namespace convoy::provider
