#include "provider/keymgmt/p256_importer.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/obj_mac.h>

#include <algorithm>
#include <new>
#include <string_view>
#include <tuple>

#include "provider/keymgmt/ec.h"

namespace convoy::provider {
namespace {

constexpr char kUncompressed = 4;

std::string_view value_of(const OSSL_PARAM& parameter) {
  return parameter.data ? std::string_view(static_cast<const char*>(parameter.data), parameter.data_size) : "";
}

// Null unless this imports an uncompressed public point on P-256, and no more. Replacing a point also sets the form in
// which the key is written, so that must be uncompressed too.
const OSSL_PARAM* lone_public_point(int selection, const OSSL_PARAM* parameters) {
  const auto find = [&](const char* name) { return OSSL_PARAM_locate_const(parameters, name); };
  const OSSL_PARAM* group = find(OSSL_PKEY_PARAM_GROUP_NAME);
  const OSSL_PARAM* form = find(OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT);
  const OSSL_PARAM* point = find(OSSL_PKEY_PARAM_PUB_KEY);
  const bool is_plain = (selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) != 0 && !find(OSSL_PKEY_PARAM_PRIV_KEY) && group &&
                        (value_of(*group) == SN_X9_62_prime256v1 || value_of(*group) == "P-256") &&
                        (!form || value_of(*form) == OSSL_PKEY_EC_POINT_CONVERSION_FORMAT_UNCOMPRESSED);
  const bool is_point =
      point && point->data_type == OSSL_PARAM_OCTET_STRING && value_of(*point).starts_with(kUncompressed);
  return is_plain && is_point ? point : nullptr;
}

// OpenSSL reads these up to their terminator, whatever size they are given. Any other text is left to it.
bool is_bounded(const OSSL_PARAM& parameter) {
  constexpr std::string_view kTexts[] = {OSSL_PKEY_PARAM_GROUP_NAME, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT,
                                         OSSL_PKEY_PARAM_EC_ENCODING, OSSL_PKEY_PARAM_EC_GROUP_CHECK_TYPE};
  if (parameter.data_type == OSSL_PARAM_UTF8_PTR || parameter.data_type == OSSL_PARAM_OCTET_PTR) return false;
  return parameter.data_type != OSSL_PARAM_UTF8_STRING ||
         (std::ranges::count(kTexts, parameter.key) != 0 && parameter.data &&
          value_of(parameter) == static_cast<const char*>(parameter.data));
}

// Equal only for imports that agree in everything but the point. Empty if a value's size does not bound it.
std::string describe(int selection, const OSSL_PARAM* parameters, const OSSL_PARAM* point) {
  std::string text = std::to_string(selection);
  for (const OSSL_PARAM* each = parameters; each->key; ++each) {
    if (!is_bounded(*each)) return {};
    if (each == point) continue;
    text.append(1, '\0').append(each->key).append(1, '\0').append(1, static_cast<char>(each->data_type));
    text.append(std::to_string(value_of(*each).size())).append(":").append(value_of(*each));
  }
  return text;
}

std::shared_ptr<EcKey> adopt(const Functions& functions, void* inner) {
  return inner ? make_key<EcKey>(functions, inner) : nullptr;
}

}  // namespace

std::shared_ptr<Key> P256Importer::import(const Functions& functions, void* default_context, int selection,
                                          const OSSL_PARAM* parameters) const {
  try {
    return copy_model(functions, default_context, selection, parameters);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

std::shared_ptr<Key> P256Importer::copy_model(const Functions& functions, void* default_context, int selection,
                                              const OSSL_PARAM* parameters) const {
  const OSSL_PARAM* point = lone_public_point(selection, parameters);
  const std::string description = point ? describe(selection, parameters, point) : "";
  if (description.empty() || EcKey::gets_custom_method()) return nullptr;

  const HostErrorsDropped errors_dropped;
  if (!model_) {
    auto key = adopt(functions, functions.get<CONVOY_SLOT(KEYMGMT_NEW, keymgmt_new)>()(default_context));
    if (!key || key->forward<CONVOY_SLOT(KEYMGMT_IMPORT, keymgmt_import)>(selection, parameters) != 1) return nullptr;
    auto first = std::make_unique<Model>(Model{description, std::move(key), CONVOY_HOST_FUNCTION(OPENSSL_init_crypto)});
    Model* none = nullptr;
    if (model_.compare_exchange_strong(none, first.get())) std::ignore = first.release();
  }
  const Model& model = *model_;
  if (model.description != description) return nullptr;

  auto key = adopt(functions, model.key->forward<CONVOY_SLOT(KEYMGMT_DUP, keymgmt_dup)>(OSSL_KEYMGMT_SELECT_ALL));
  const OSSL_PARAM replacement[] = {
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point->data, point->data_size), OSSL_PARAM_END};
  if (!key || key->forward<CONVOY_SLOT(KEYMGMT_SET_PARAMS, keymgmt_set_params)>(replacement) != 1) return nullptr;
  key->set_p256_point({static_cast<const std::uint8_t*>(point->data), point->data_size});
  return key;
}

// This may run during or after the host's clean-up, when freeing a key could crash. The model is then kept.
P256Importer::~P256Importer() {
  static std::atomic<Model*> kept_at_exit{nullptr};
  Model* model = model_;
  if (!model || (model->start_host && model->start_host(0, nullptr) == 1)) {
    delete model;
  } else {
    model->kept_earlier = kept_at_exit.exchange(model);
  }
}

}  // namespace convoy::provider
