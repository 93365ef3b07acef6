// The provider's entry point, and what OpenSSL asks of a provider as a whole.
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <strings.h>

#include "provider/algorithms.h"
#include "provider/switched_off.h"
#include "runtime/fail_safe.h"
#include "runtime/process.h"

namespace convoy::provider {
namespace {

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
  static const auto* const parameters = [] {
    auto* list = new std::vector<OSSL_PARAM>{OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, nullptr)};
    for (const Text& text : kTexts) list->push_back(OSSL_PARAM_utf8_ptr(text.name, nullptr, 0));
    for (const std::string& name : runtime::counter_names()) list->push_back(OSSL_PARAM_uint64(name.c_str(), nullptr));
    list->push_back(OSSL_PARAM_END);
    return list;
  }();
  return parameters->data();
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

// libssl takes a group only from the provider that manages its keys, so ours must list the NIST curves. It treats
// failure as fatal, so a capability that we lack is an empty success.
int get_capabilities(Instance& instance, const char* capability, OSSL_CALLBACK* callback, void* argument) {
  if (strcasecmp(capability, "TLS-GROUP") != 0) return 1;
  return OSSL_PROVIDER_get_capabilities(instance.default_provider(), capability, callback, argument);
}

const OSSL_DISPATCH* provider_functions() {
  static const OSSL_DISPATCH table[] = {
      deleting<CONVOY_SLOT(PROVIDER_TEARDOWN, provider_teardown), Instance>(),
      CONVOY_SLOT(PROVIDER_GETTABLE_PARAMS,
                  provider_gettable_params)::filled_by([](void*) { return guarded(list_parameters); }),
      CONVOY_SLOT(PROVIDER_GET_PARAMS, provider_get_params)::filled_by(
          [](void*, OSSL_PARAM* wanted) { return guarded([&] { return get_parameters(wanted); }); }),
      CONVOY_SLOT(PROVIDER_QUERY_OPERATION,
                  provider_query_operation)::filled_by([](void* provctx, int operation, int* no_cache) {
        *no_cache = 0;
        return guarded([&] { return algorithms_for(Instance::from(provctx), operation); });
      }),
      CONVOY_SLOT(PROVIDER_GET_CAPABILITIES,
                  provider_get_capabilities)::filled_by([](void* provctx, auto... arguments) {
        return guarded([&] { return get_capabilities(Instance::from(provctx), arguments...); });
      }),
      {0, nullptr},
  };
  return table;
}

runtime::Configured section_of(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core) {
  auto* const get_core_parameters = Functions(core).get<CONVOY_SLOT(CORE_GET_PARAMS, core_get_params)>();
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
  *provctx = new Instance(handle, core);
  *functions = provider_functions();
  return 1;
}

}  // namespace
}  // namespace convoy::provider

extern "C" __attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE* handle,
                                                                         const OSSL_DISPATCH* in,
                                                                         const OSSL_DISPATCH** out, void** provctx) {
  return convoy::guarded([&] { return convoy::provider::load(handle, in, out, provctx); });
}
