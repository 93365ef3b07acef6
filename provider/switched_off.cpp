#include "provider/switched_off.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>

#include "provider/runtime/values.h"

namespace convoy::provider {
namespace {

int get_inactive_parameters(void* /*provctx*/, OSSL_PARAM* wanted) {
  OSSL_PARAM* name = OSSL_PARAM_locate(wanted, OSSL_PROV_PARAM_NAME);
  OSSL_PARAM* status = OSSL_PARAM_locate(wanted, OSSL_PROV_PARAM_STATUS);
  return (!name || OSSL_PARAM_set_utf8_ptr(name, "Convoy")) && (!status || OSSL_PARAM_set_int(status, 0));
}

const OSSL_DISPATCH kSwitchedOff[] = {
    {OSSL_FUNC_PROVIDER_GET_PARAMS, reinterpret_cast<void (*)()>(get_inactive_parameters)},
    {0, nullptr},
};

}  // namespace

// A later version loads a provider with this value only when the program asks for it.
bool is_switched_off(const char* activate) {
  const bool takes_any_value = OPENSSL_version_major() == 3 && OPENSSL_version_minor() < 3;
  return takes_any_value && activate && runtime::means_no(runtime::folded(activate));
}

const OSSL_DISPATCH* switched_off_functions() { return kSwitchedOff; }

}  // namespace convoy::provider
