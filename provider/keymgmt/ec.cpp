#include "provider/keymgmt/ec.h"

#include <openssl/core_names.h>
#include <openssl/obj_mac.h>

#include <algorithm>
#include <array>
#include <iterator>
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
        Free::filled_by(free_key),
        Match::filled_by(match),
        Has::filled_by(has),
        Validate::filled_by(validate),
        Duplicate::filled_by(duplicate),
        SetTemplate::filled_by(set_template),
        GetParameters::filled_by(get_parameters),
    };
    std::ranges::copy(KeyManagement::entries(), std::back_inserter(all));
    return all;
  }

  static int import(void* keydata, int selection, const OSSL_PARAM* parameters) {
    auto* handle = static_cast<KeyHandle*>(keydata);
    Instance* instance = handle && handle->key.use_count() == 1 ? std::exchange(handle->blank_in, nullptr) : nullptr;
    if (!instance) return change<Import>(keydata, selection, parameters);

    auto quick = instance->p256_importer().import(theirs(), instance->default_context(), selection, parameters);
    if (quick) {
      handle->key = std::move(quick);
    } else if (const int result = change<Import>(keydata, selection, parameters); result != 1) {
      return result;
    }
    FreshCopy::note_import(*handle, selection);
    return 1;
  }

  static int export_key(void* keydata, int selection, OSSL_CALLBACK* callback, void* argument) {
    const auto is_allowed = [&] {
      return static_cast<EcKey&>(*static_cast<KeyHandle*>(keydata)->key).exports().allows(callback);
    };
    if (keydata && (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0 && !guarded(is_allowed)) return 0;
    return call<Export>(KeyHandle::inner_of(keydata), selection, callback, argument);
  }

  static void free_key(void* keydata) {
    if (keydata) FreshCopy::free_or_keep(static_cast<KeyHandle*>(keydata), __builtin_return_address(0));
  }

  static int match(const void* one, const void* other, int selection) {
    const FreshCopy fresh = FreshCopy::take();
    return guarded([&] {
      return KeyManagement::match(fresh.in_place_of(one, selection), fresh.in_place_of(other, selection), selection);
    });
  }

  static int validate(const void* keydata, int selection, int depth) {
    const FreshCopy fresh = FreshCopy::take();
    return guarded(
        [&] { return call<Validate>(KeyHandle::inner_of(fresh.in_place_of(keydata, selection)), selection, depth); });
  }

  // These three may follow a copy too, but read nothing that can change.
  static int has(const void* keydata, int selection) {
    FreshCopy::drop();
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

  static int get_parameters(void* keydata, OSSL_PARAM* wanted) {
    FreshCopy::note_query(static_cast<KeyHandle*>(keydata));
    return call<GetParameters>(KeyHandle::inner_of(keydata), wanted);
  }
};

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

void add_ec_key_management(StandIns& stand_ins, const HostProvider& default_provider) {
  CallSite::returning_to(__builtin_return_address(0));  // The first use must come before the program's sandbox.
  stand_ins.add<EcManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "EC"));
}

}  // namespace convoy::provider
