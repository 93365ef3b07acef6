#include "provider/keymgmt/ec.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include <array>
#include <string_view>

#include "provider/keymgmt/management.h"

namespace convoy::provider {
namespace {

// Returns the size of what was written, or 0. An incomplete key leaves its errors for the default provider to raise
// when the operation reaches it.
std::size_t ask_quietly(const Key& key, OSSL_PARAM wanted) {
  OSSL_PARAM list[] = {wanted, OSSL_PARAM_END};
  ERR_set_mark();
  const bool is_answered = key.get(list) && OSSL_PARAM_modified(list);
  ERR_pop_to_mark();
  return is_answered ? list[0].return_size : 0;
}

}  // namespace

// The default provider names a group given by explicit parameters only if every one of them matches.
bool EcKey::is_p256() const {
  return is_p256_.get([&] {
    std::array<char, 64> name{};
    const std::size_t size =
        ask_quietly(*this, OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, name.data(), name.size()));
    return std::string_view(name.data(), size) == SN_X9_62_prime256v1;
  });
}

Bytes EcKey::public_point() const {
  return public_point_.get([&] {
    std::vector<std::uint8_t> point(65);
    point.resize(
        ask_quietly(*this, OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.data(), point.size())));
    return point;
  });
}

void add_ec_key_management(AlgorithmList& list) { list.stand_in<KeyManagement<EcKey>>("EC"); }

}  // namespace convoy::provider
