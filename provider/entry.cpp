// The provider's entry point, and what OpenSSL asks of a provider as a whole.
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <strings.h>

#include <utility>

#include "core/base/lasting.h"
#include "provider/instance.h"
#include "provider/runtime/fail_safe.h"
#include "provider/runtime/process.h"
#include "provider/switched_off.h"

namespace convoy::provider {
namespace {

using GetCapabilities = CONVOY_SLOT(PROVIDER_GET_CAPABILITIES, provider_get_capabilities);

struct Text {
  const char* name;
  const char* value;
};

constexpr Text kTexts[] = {
    {OSSL_PROV_PARAM_NAME, "Convoy"},
    {OSSL_PROV_PARAM_VERSION, CONVOY_VERSION},
    {OSSL_PROV_PARAM_BUILDINFO, CONVOY_BUILD_INFO},
};

const OSSL_PARAM* list_parameters() {
  static Lasting<std::vector<OSSL_PARAM>> lasting;
  const auto make = [] {
    std::vector<OSSL_PARAM> list{OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, nullptr)};
    for (const Text& text : kTexts) list.push_back(OSSL_PARAM_utf8_ptr(text.name, nullptr, 0));
    for (const std::string& name : runtime::counter_names()) list.push_back(OSSL_PARAM_uint64(name.c_str(), nullptr));
    list.push_back(OSSL_PARAM_END);
    return list;
  };
  return lasting.get(make).data();
}

int get_parameters(OSSL_PARAM* wanted) {
  OSSL_PARAM* status = OSSL_PARAM_locate(wanted, OSSL_PROV_PARAM_STATUS);
  if (status && !OSSL_PARAM_set_int(status, 1)) return 0;
  for (const Text& text : kTexts) {
    OSSL_PARAM* parameter = OSSL_PARAM_locate(wanted, text.name);
    if (parameter && !OSSL_PARAM_set_utf8_ptr(parameter, text.value)) return 0;
  }
  for (const auto& counter : runtime::engine().counters()) {
    OSSL_PARAM* parameter = OSSL_PARAM_locate(wanted, counter.name.c_str());
    if (parameter && !OSSL_PARAM_set_uint64(parameter, counter.value)) return 0;
  }
  return 1;
}

// Before version 3.5, libssl takes a group only from the provider that manages its keys, so ours must list the NIST
// curves. Later versions would have them twice. It treats failure as fatal, so what we lack is an empty success.
int get_capabilities(Instance& instance, const char* capability, OSSL_CALLBACK* callback, void* argument) {
  if (strcasecmp(capability, "TLS-GROUP") != 0) return 1;
  const HostProvider* theirs = instance.key_algorithms().default_provider();
  if (!theirs || (instance.key_algorithms().has_default_beside() && theirs->is_at_least(3, 5))) return 1;
  return GetCapabilities::in(theirs->functions)(theirs->context, capability, callback, argument);
}

// OpenSSL asks only once, unless it is told not to cache the answer, as it is after a failure.
const OSSL_ALGORITHM* query_operation(void* provctx, int operation, int* no_cache) {
  *no_cache = 1;
  // To answer we ask our neighbours, which may lead OpenSSL, or Convoy under another name, to ask us in turn.
  static thread_local bool is_answering = false;
  if (std::exchange(is_answering, true)) return nullptr;
  const OSSL_ALGORITHM* const answer = guarded([&] {
    const OSSL_ALGORITHM* const list = Instance::from(provctx).algorithms(operation);
    *no_cache = 0;
    return list;
  });
  is_answering = false;
  return answer;
}

const OSSL_DISPATCH* provider_functions() {
  static Lasting<std::vector<OSSL_DISPATCH>> lasting;
  const auto make = []() -> std::vector<OSSL_DISPATCH> {
    return {
        deleting<CONVOY_SLOT(PROVIDER_TEARDOWN, provider_teardown), Instance>(),
        CONVOY_SLOT(PROVIDER_GETTABLE_PARAMS,
                    provider_gettable_params)::filled_by([](void*) { return guarded(list_parameters); }),
        CONVOY_SLOT(PROVIDER_GET_PARAMS, provider_get_params)::filled_by(
            [](void*, OSSL_PARAM* wanted) { return guarded([&] { return get_parameters(wanted); }); }),
        CONVOY_SLOT(PROVIDER_QUERY_OPERATION, provider_query_operation)::filled_by(query_operation),
        GetCapabilities::filled_by([](void* provctx, auto... arguments) {
          return guarded([&] { return get_capabilities(Instance::from(provctx), arguments...); });
        }),
        {0, nullptr},
    };
  };
  return lasting.get(make).data();
}

runtime::Configured section_of(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core) {
  auto* const get_core_parameters = CONVOY_SLOT(CORE_GET_PARAMS, core_get_params)::in(core);
  return [=](const char* name) {
    const char* value = nullptr;
    OSSL_PARAM wanted[] = {OSSL_PARAM_utf8_ptr(name, static_cast<void*>(&value), 0), OSSL_PARAM_END};
    get_core_parameters(handle, wanted);
    return value;
  };
}

int load(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core, const OSSL_DISPATCH** functions, void** provctx) {
  const runtime::Configured section = section_of(handle, core);
  if (is_switched_off(section("activate"))) {
    *provctx = nullptr;
    *functions = switched_off_functions();
    return 1;
  }
  try {
    runtime::configure_for_provider(section);
  } catch (const runtime::BadSetting& problem) {
    return raise(Error::kBadSetting, problem.what());
  }
  *functions = provider_functions();
  *provctx = new Instance(handle, core);
  return 1;
}

}  // namespace
}  // namespace convoy::provider

extern "C" __attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE* handle,
                                                                         const OSSL_DISPATCH* in,
                                                                         const OSSL_DISPATCH** out, void** provctx) {
  return convoy::guarded([&] { return convoy::provider::load(handle, in, out, provctx); });
}
