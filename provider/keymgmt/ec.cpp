#include "provider/keymgmt/ec.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "provider/keymgmt/management.h"

namespace convoy::provider {
namespace {

// Returns the size of what was written, or 0. An incomplete key leaves its errors for the default provider to raise
// when the operation reaches it.
std::size_t ask_quietly(const Key& key, OSSL_PARAM wanted) {
  OSSL_PARAM list[] = {wanted, OSSL_PARAM_END};
  const HostErrorsDropped errors_dropped;
  return key.get(list) && OSSL_PARAM_modified(list) ? list[0].return_size : 0;
}

// EC keys can change, so their management also watches for stale copies.
struct EcManagement : KeyManagement<EcKey, EcManagement> {
  static std::vector<OSSL_DISPATCH> entries() {
    std::vector<OSSL_DISPATCH> all = {
        Import::filled_by(import),
        Export::filled_by(export_key),
        SetParameters::filled_by(set_parameters),
        Free::filled_by([](void* keydata) { FreshCopy::free_or_keep(static_cast<KeyHandle*>(keydata)); }),
        Match::filled_by(match),
        Has::filled_by(has),
        Validate::filled_by(validate),
        Duplicate::filled_by(duplicate),
        SetTemplate::filled_by(set_template),
        GetParameters::filled_by(get_parameters),
        OperationName::filled_by(operation_name),
    };
    std::ranges::copy(KeyManagement::entries(), std::back_inserter(all));
    return all;
  }

  static EcKey& key_of(void* keydata) { return static_cast<EcKey&>(*static_cast<KeyHandle*>(keydata)->key); }

  static int import(void* keydata, int selection, const OSSL_PARAM* parameters) {
    auto* handle = static_cast<KeyHandle*>(keydata);
    Instance* instance = handle && handle->key.use_count() == 1 ? std::exchange(handle->blank_in, nullptr) : nullptr;
    if (!instance) {
      if (handle) key_of(handle).exports().note_change();
      return change<Import>(keydata, selection, parameters);
    }

    auto quick = instance->p256_importer().import(theirs(), instance->default_context(), selection, parameters);
    if (quick) {
      handle->key = std::move(quick);
    } else if (const int result = change<Import>(keydata, selection, parameters); result != 1) {
      return result;
    }
    // OpenSSL keeps its copies of a low-level key up to date. The default provider's own exports have this parameter.
    const bool is_foreign = !OSSL_PARAM_locate_const(parameters, OSSL_PKEY_PARAM_EC_GROUP_CHECK_TYPE);
    handle->may_hide_method = is_foreign && takes_low_level_keys(theirs());
    FreshCopy::note_import(*handle, is_foreign && selection == OSSL_KEYMGMT_SELECT_ALL ? 0 : selection);
    return 1;
  }

  static int export_key(void* keydata, int selection, OSSL_CALLBACK* callback, void* argument) {
    const auto is_allowed = [&] {
      if (key_of(keydata).exports().allows(callback)) return true;
      // A comparison asks for less, and succeeds by copying the other key.
      if (selection == OSSL_KEYMGMT_SELECT_ALL) {
        raise(Error::kBadKey, "the key has changed since another provider copied it. Use an EVP_PKEY_dup of it");
      }
      return false;
    };
    // Only a program asks for the public key with all its parameters.
    const bool may_be_copy = (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0 && selection != EVP_PKEY_PUBLIC_KEY;
    if (keydata && may_be_copy && !guarded(is_allowed)) return 0;
    return KeyManagement::export_key(keydata, selection, callback, argument);
  }

  // The other parameters say only how the key is written or checked, and a copy is not used for that.
  static int set_parameters(void* keydata, const OSSL_PARAM* parameters) {
    const auto is_given = [&](const char* name) { return OSSL_PARAM_locate_const(parameters, name) != nullptr; };
    if (keydata && (is_given(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY) || is_given(OSSL_PKEY_PARAM_USE_COFACTOR_ECDH))) {
      key_of(keydata).exports().note_change();
    }
    return change<SetParameters>(keydata, parameters);
  }

  static int match(const void* one, const void* other, int selection) {
    const FreshCopy fresh = FreshCopy::take();
    const auto compare = [&]() -> std::optional<int> {
      return KeyManagement::match(fresh.to_compare(one, selection), fresh.to_compare(other, selection), selection);
    };
    return guarded(compare).value_or(-2);  // 0 would be an answer.
  }

  static int validate(const void* keydata, int selection, int depth) {
    const FreshCopy fresh = FreshCopy::take();
    return guarded([&] {
      fresh.refuse_stale(keydata, selection);
      return call<Validate>(KeyHandle::inner_of(keydata), selection, depth);
    });
  }

  // These three may follow a copy too, but read nothing that can change.
  static int has(const void* keydata, int selection) {
    FreshCopy::note_has(static_cast<const KeyHandle*>(keydata));
    return call<Has>(KeyHandle::inner_of(keydata), selection);
  }
  static void* duplicate(const void* keydata, int selection) {
    FreshCopy::drop();
    return KeyManagement::duplicate(keydata, selection);
  }
  static int set_template(void* generator, void* keydata) {
    FreshCopy::drop();
    return KeyManagement::set_template(generator, keydata);
  }

  // OpenSSL 3.0.0 asks after it has copied the key, and gives up on an operation that EC keys lack.
  static const char* operation_name(int operation) {
    const char* const name = call<OperationName>(operation);
    if (!name) FreshCopy::drop();
    return name;
  }

  static int get_parameters(void* keydata, OSSL_PARAM* wanted) {
    FreshCopy::note_get(static_cast<KeyHandle*>(keydata));
    return call<GetParameters>(KeyHandle::inner_of(keydata), wanted);
  }
};

}  // namespace

// The default provider names a group given by explicit parameters only if every one of them matches.
bool EcKey::is_p256() const {
  return !has_custom_method() && is_p256_.get([&] {
    std::array<char, 64> name{};
    const std::size_t size =
        ask_quietly(*this, OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, name.data(), name.size()));
    return std::string_view(name.data(), size) == SN_X9_62_prime256v1;
  });
}

Bytes EcKey::public_point() const {
  return public_point_.get([&] {
    // OpenSSL 3.0.0 crashes if it is asked for a point that the key lacks.
    if (!has(OSSL_KEYMGMT_SELECT_PUBLIC_KEY)) return std::vector<std::uint8_t>();
    std::vector<std::uint8_t> point(65);
    point.resize(
        ask_quietly(*this, OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.data(), point.size())));
    return point;
  });
}

bool EcKey::read_private_scalar(std::span<std::uint8_t, 32> scalar) const {
  const auto read = [&](MutableBytes into) {
    if (ask_quietly(*this, OSSL_PARAM_BN(OSSL_PKEY_PARAM_PRIV_KEY, into.data(), into.size())) == 0) return false;
    std::ranges::reverse(into);  // OpenSSL gives it in the machine's order.
    return true;
  };
  const auto& kept = private_scalar_.get([&] {
    SecretVector<std::uint8_t> bytes(host_has_secure_heap() ? 0 : scalar.size());
    if (!bytes.empty() && !read(bytes)) bytes.clear();
    return bytes;
  });
  std::ranges::copy(kept, scalar.begin());
  return !kept.empty() || read(scalar);
}

bool ec_keys_may_hide_methods(const HostProvider& default_provider) {
  const OSSL_ALGORITHM* const management = default_provider.algorithm(OSSL_OP_KEYMGMT, "EC");
  return management && takes_low_level_keys(Functions(management->implementation)) && host_can_make_ec_methods();
}

void refuse_hidden_method(const void* keydata) {
  const auto* handle = static_cast<const KeyHandle*>(keydata);
  if (!handle || !handle->may_hide_method || handle->copy_number == 0 || !host_can_make_ec_methods()) return;
  throw std::runtime_error(
      "this key may have an EC_KEY_METHOD, which only the default provider can call. Use the property query "
      "provider=default, or load the library that makes the method before the first use of OpenSSL");
}

void add_ec_key_management(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add<EcManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "EC"));
}

}  // namespace convoy::provider
