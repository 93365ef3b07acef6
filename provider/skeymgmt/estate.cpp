#include "provider/skeymgmt/estate.h"

#include <convoy/estate.h>
#include <openssl/params.h>

#include <vector>

#include "core/base/bytes.h"
#include "core/base/lasting.h"
#include "provider/cipher/estate.h"
#include "provider/dispatch.h"

namespace convoy::provider {
namespace {

using SecretKey = SecretVector<std::uint8_t>;

void* import_key(void* /*provctx*/, int selection, const OSSL_PARAM* parameters) {
  const OSSL_PARAM* given = OSSL_PARAM_locate_const(parameters, OSSL_SKEY_PARAM_RAW_BYTES);
  if ((selection & OSSL_SKEYMGMT_SELECT_SECRET_KEY) == 0 || !given || given->data_type != OSSL_PARAM_OCTET_STRING ||
      !given->data || given->data_size != CONVOY_ESTATE_KEY_SIZE) {
    raise(Error::kBadKey, "an ESTATE key is 16 raw bytes");
    return nullptr;
  }
  const auto* start = static_cast<const std::uint8_t*>(given->data);
  return guarded([&] { return new SecretKey(start, start + given->data_size); });
}

// OpenSSL gets the bytes this way, and gives them to the cipher's usual init.
int export_key(void* keydata, int selection, OSSL_CALLBACK* callback, void* argument) {
  auto& key = *static_cast<SecretKey*>(keydata);
  const OSSL_PARAM parameters[] = {OSSL_PARAM_octet_string(OSSL_SKEY_PARAM_RAW_BYTES, key.data(), key.size()),
                                   OSSL_PARAM_END};
  return (selection & OSSL_SKEYMGMT_SELECT_SECRET_KEY) != 0 && callback(parameters, argument);
}

std::vector<OSSL_DISPATCH> entries() {
  return {CONVOY_SLOT(SKEYMGMT_IMPORT, skeymgmt_import)::filled_by(import_key),
          CONVOY_SLOT(SKEYMGMT_EXPORT, skeymgmt_export)::filled_by(export_key),
          deleting<CONVOY_SLOT(SKEYMGMT_FREE, skeymgmt_free), SecretKey>(),
          {0, nullptr}};
}

std::vector<OSSL_ALGORITHM> list_algorithms() {
  static Lasting<std::vector<OSSL_DISPATCH>> table;
  std::vector<OSSL_ALGORITHM> list;
  for (const OSSL_ALGORITHM* cipher = estate_ciphers(); cipher->algorithm_names; ++cipher) {
    list.emplace_back(*cipher).implementation = table.get(entries).data();
  }
  list.emplace_back();
  return list;
}

}  // namespace

const OSSL_ALGORITHM* estate_key_management() {
  static Lasting<std::vector<OSSL_ALGORITHM>> list;
  return list.get(list_algorithms).data();
}

}  // namespace convoy::provider
