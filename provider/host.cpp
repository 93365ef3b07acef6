#include "provider/host.h"

#include <dlfcn.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <new>
#include <utility>

#include "core/base/lasting.h"
#include "provider/dispatch.h"

namespace convoy::provider {
namespace {

using GetLibrary = CONVOY_SLOT(CORE_GET_LIBCTX, core_get_libctx);

std::atomic<const OSSL_DISPATCH*> served_core{nullptr};

template <class Function>
Dl_info file_of(Function* function) {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(function), &found);
  return found;
}

// Where this thread is collecting providers. Another thread's load may reach the callback too, and then finds null.
thread_local std::vector<const OSSL_CORE_HANDLE*>* collected = nullptr;

int note_unload(const OSSL_CORE_HANDLE* /*provider*/, void* /*freed_preference*/) {
  Preference::note_unload();
  return 1;
}

int collect(const OSSL_CORE_HANDLE* provider, void* preference) {
  static_cast<Preference*>(preference)->note_load();
  if (!collected) return 1;
  return guarded([&] {
    collected->push_back(provider);
    return 1;
  });
}

int follow_properties(const char* query, void* preference) {
  static_cast<Preference*>(preference)->set_default_properties(query);
  return 1;
}

bool goes_by(const OSSL_ALGORITHM& algorithm, std::string_view name) {
  for (std::string_view rest = algorithm.algorithm_names;;) {
    const std::size_t colon = rest.find(':');
    if (rest.substr(0, colon) == name) return true;
    if (colon == std::string_view::npos) return false;
    rest.remove_prefix(colon + 1);
  }
}

}  // namespace

bool HostProvider::manages(std::string_view key_type) const {
  const auto listed = algorithms(OSSL_OP_KEYMGMT);
  const bool is_listed = std::ranges::any_of(listed, [&](const auto& each) { return goes_by(each, key_type); });
  auto* const release = CONVOY_SLOT(PROVIDER_UNQUERY_OPERATION, provider_unquery_operation)::in(functions);
  if (release) release(context, OSSL_OP_KEYMGMT, listed.data());
  return is_listed;
}

std::span<const OSSL_ALGORITHM> HostProvider::algorithms(int operation) const {
  auto* const query = CONVOY_SLOT(PROVIDER_QUERY_OPERATION, provider_query_operation)::in(functions);
  int no_cache = 0;
  const OSSL_ALGORITHM* first = query ? query(context, operation, &no_cache) : nullptr;
  const OSSL_ALGORITHM* end = first;
  while (end && end->algorithm_names) ++end;
  return {first, end};
}

const OSSL_ALGORITHM* HostProvider::algorithm(int operation, std::string_view wanted) const {
  for (const OSSL_ALGORITHM& each : algorithms(operation)) {
    if (goes_by(each, wanted)) return &each;
  }
  return nullptr;
}

std::vector<const OSSL_ALGORITHM*> HostProvider::algorithms_for(int operation,
                                                                std::initializer_list<std::string_view> names) const {
  std::vector<const OSSL_ALGORITHM*> found;
  for (const OSSL_ALGORITHM& each : algorithms(operation)) {
    if (std::ranges::any_of(names, [&](auto wanted) { return goes_by(each, wanted); })) found.push_back(&each);
  }
  return found;
}

bool HostProvider::is_at_least(int major, int minor) const {
  const char* version = "0.0";
  OSSL_PARAM wanted[] = {OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, static_cast<void*>(&version), 0), OSSL_PARAM_END};
  CONVOY_SLOT(PROVIDER_GET_PARAMS, provider_get_params)::in(functions)(context, wanted);
  std::pair<int, int> own;
  return std::sscanf(version, "%d.%d", &own.first, &own.second) == 2 && own >= std::pair(major, minor);
}

// The core tells a new subscriber of each active provider and of the default properties at once. The subscription ends
// with the library context. A child library context would have to end its own, and could not be freed after its parent.
std::vector<HostProvider> join_providers(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core,
                                         Preference& preference) {
  std::vector<const OSSL_CORE_HANDLE*> handles;
  collected = &handles;
  const int is_subscribed = CONVOY_SLOT(PROVIDER_REGISTER_CHILD_CB, provider_register_child_cb)::in(
      core)(handle, collect, note_unload, follow_properties, &preference);
  collected = nullptr;
  if (!is_subscribed) throw std::bad_alloc();

  std::vector<HostProvider> providers;
  for (const OSSL_CORE_HANDLE* each : handles) {
    if (each == handle) {
      preference.set_is_first(std::ranges::count(providers, "default", &HostProvider::name) == 0);
      continue;
    }
    providers.push_back({CONVOY_SLOT(PROVIDER_NAME, provider_name)::in(core)(each),
                         CONVOY_SLOT(PROVIDER_GET0_PROVIDER_CTX, provider_get0_provider_ctx)::in(core)(each),
                         CONVOY_SLOT(PROVIDER_GET0_DISPATCH, provider_get0_dispatch)::in(core)(each)});
  }
  return providers;
}

// The core hands out this one of its public functions as it is.
bool is_our_libcrypto(const OSSL_DISPATCH* core) {
  return CONVOY_SLOT(CRYPTO_SECURE_ALLOCATED, CRYPTO_secure_allocated)::in(core) == CRYPTO_secure_allocated;
}

bool serve(const OSSL_DISPATCH* core) {
  const OSSL_DISPATCH* first = nullptr;
  return served_core.compare_exchange_strong(first, core) || first == core;
}

void* find_host_function(const char* name, void* ours) {
  static Lasting<bool> is_ours;
  if (is_ours.get([] { return is_our_libcrypto(served_core); })) return ours;
  const Dl_info host = file_of(GetLibrary::in(served_core));
  void* library =
      dlopen(host.dli_fname, RTLD_LAZY | RTLD_NOLOAD);  // Null for the program itself, which is searched first.
  void* function = dlsym(library ? library : RTLD_DEFAULT, name);
  if (library) dlclose(library);
  return function && file_of(function).dli_fbase == host.dli_fbase ? function : nullptr;
}

// A heap that is full gives null.
bool host_has_secure_heap() {
  const HostErrorsDropped errors_dropped;
  void* const block = CONVOY_SLOT(CRYPTO_SECURE_MALLOC, CRYPTO_secure_malloc)::in(served_core)(1, nullptr, 0);
  const bool has = !block || CONVOY_SLOT(CRYPTO_SECURE_ALLOCATED, CRYPTO_secure_allocated)::in(served_core)(block);
  CONVOY_SLOT(CRYPTO_SECURE_FREE, CRYPTO_secure_free)::in(served_core)(block, nullptr, 0);
  return has;
}

HostErrorsDropped::HostErrorsDropped() {
  CONVOY_SLOT(CORE_SET_ERROR_MARK, core_set_error_mark)::in(served_core)(nullptr);
}

HostErrorsDropped::~HostErrorsDropped() {
  CONVOY_SLOT(CORE_POP_ERROR_TO_MARK, core_pop_error_to_mark)::in(served_core)(nullptr);
}

}  // namespace convoy::provider
