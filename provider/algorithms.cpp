#include "provider/algorithms.h"

#include <openssl/provider.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/base/own_library.h"
#include "provider/asym_cipher/rsa.h"
#include "provider/cipher/estate.h"
#include "provider/decoder/decoders.h"
#include "provider/encoder/encoders.h"
#include "provider/exchange/ecdh.h"
#include "provider/keymgmt/ec.h"
#include "provider/keymgmt/rsa.h"
#include "provider/signature/ecdsa.h"
#include "provider/signature/rsa.h"
#include "provider/skeymgmt/estate.h"

namespace convoy::provider {
namespace {

using AddStandIns = void(StandIns& stand_ins, const HostProvider& default_provider);

struct KeyType {
  const char* name;
  std::array<AddStandIns*, 5> parts;
  bool (*must_be_left)(const HostProvider& default_provider) = nullptr;
};

constexpr std::array<KeyType, 2> kKeyTypes{{
    {"EC", {add_ec_key_management, add_ec_decoders, add_ec_encoders, add_ecdsa, add_ecdh}, ec_keys_may_hide_methods},
    {"RSA", {add_rsa_key_management, add_rsa_decoders, add_rsa_encoders, add_rsa_signature, add_rsa_encryption}},
}};

// Threads that race to make these each keep theirs, since the functions in them are already in use. `earlier` keeps
// them in reach.
struct Made {
  StandIns stand_ins;
  const Made* earlier = nullptr;
};

const StandIns& stand_ins_for(std::size_t type, const HostProvider& default_provider) {
  static std::array<std::atomic<const Made*>, kKeyTypes.size()> finished{};
  static std::atomic<const Made*> started{nullptr};
  if (const Made* known = finished[type]) return known->stand_ins;
  auto* made = new Made;
  made->earlier = started.exchange(made);
  for (AddStandIns* add : kKeyTypes[type].parts) add(made->stand_ins, default_provider);
  finished[type] = made;
  return made->stand_ins;
}

// For a host that has loaded no default provider.
HostProvider own_default_provider() {
  static Lasting<OSSL_PROVIDER*> lasting;
  OSSL_PROVIDER* provider = lasting.get([] {
    OSSL_PROVIDER* loaded = OSSL_PROVIDER_load(rsa_library(), "default");
    if (!loaded) throw std::runtime_error("OpenSSL's default provider cannot be loaded, and Convoy needs it");
    return loaded;
  });
  return {"default", OSSL_PROVIDER_get0_provider_ctx(provider), OSSL_PROVIDER_get0_dispatch(provider)};
}

}  // namespace

KeyAlgorithms::KeyAlgorithms(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core, Preference& preference) {
  const std::vector<HostProvider> providers = join_providers(handle, core, preference);
  const auto found = std::ranges::find(providers, "default", &HostProvider::name);
  has_default_beside_ = found != providers.end();
  if ((!has_default_beside_ && !is_our_libcrypto(core)) || !serve(core)) return;
  default_ = has_default_beside_ ? *found : own_default_provider();

  for (std::size_t type = 0; type < kKeyTypes.size(); ++type) {
    const auto manages = [&](const HostProvider& each) { return each.manages(kKeyTypes[type].name); };
    if (std::any_of(providers.begin(), found, manages)) continue;
    if (kKeyTypes[type].must_be_left && kKeyTypes[type].must_be_left(*default_)) continue;
    const StandIns& stand_ins = stand_ins_for(type, *default_);
    if (!stand_ins.is_complete()) continue;
    for (const auto& stand_in : stand_ins.all()) lists_[stand_in.operation].push_back(stand_in.listed());
  }
  for (auto& [operation, list] : lists_) list.push_back({});
}

bool KeyAlgorithms::covers(int operation) {
  return operation == OSSL_OP_KEYMGMT || operation == OSSL_OP_DECODER || operation == OSSL_OP_ENCODER ||
         operation == OSSL_OP_SIGNATURE || operation == OSSL_OP_KEYEXCH || operation == OSSL_OP_KEM ||
         operation == OSSL_OP_ASYM_CIPHER;
}

const OSSL_ALGORITHM* KeyAlgorithms::listed(int operation) const {
  const auto found = lists_.find(operation);
  return found == lists_.end() ? nullptr : found->second.data();
}

const OSSL_ALGORITHM* own_algorithms(int operation) {
  if (operation == OSSL_OP_CIPHER) return estate_ciphers();
  return operation == OSSL_OP_SKEYMGMT ? estate_key_management() : nullptr;
}

}  // namespace convoy::provider
