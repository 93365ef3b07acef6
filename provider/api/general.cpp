// The C API's version, statuses and counters.
#include "convoy/convoy.h"
#include "provider/api/call.h"
#include "provider/runtime/process.h"

using convoy::api::api_call;

const char* convoy_version(void) { return CONVOY_VERSION; }

const char* convoy_status_text(convoy_status status) {
  switch (status) {
    case CONVOY_NOT_DONE:
      return "not done";
    case CONVOY_OK:
      return "ok";
    case CONVOY_BAD_SIGNATURE:
      return "the signature is not valid";
    case CONVOY_MALFORMED:
      return "the input has the wrong length or encoding";
    case CONVOY_BAD_KEY:
      return "the key cannot be used for this";
    case CONVOY_BAD_ARGUMENT:
      return "an argument is null, unknown or too long";
    case CONVOY_SHORT_BUFFER:
      return "the output buffer is too short";
    case CONVOY_DECRYPTION_FAILED:
      return "the ciphertext is not authentic, or not for this key";
    case CONVOY_BAD_SETTING:
      return "a CONVOY_* variable has a bad value";
    case CONVOY_INTERNAL_ERROR:
      return "internal error";
  }
  return "unknown status";
}

const char* convoy_counter_name(size_t index) {
  return convoy::guarded([&]() -> const char* {
    const auto& names = convoy::runtime::counter_names();
    return index < names.size() ? names[index].c_str() : nullptr;
  });
}

convoy_status convoy_counter(const char* name, uint64_t* value) {
  if (!name || !value) return CONVOY_BAD_ARGUMENT;
  return api_call([&] {
    for (const auto& counter : convoy::runtime::engine().counters()) {
      if (counter.name != name) continue;
      *value = counter.value;
      return CONVOY_OK;
    }
    return CONVOY_BAD_ARGUMENT;
  });
}
