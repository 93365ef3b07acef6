#include "provider/keymgmt/stale_copies.h"

#include <openssl/core_names.h>

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "core/base/shortage.h"
#include "provider/host.h"
#include "provider/keymgmt/copier.h"

namespace convoy::provider {
namespace {

// What `has` was last asked about, if nothing has happened since.
enum class Asked : std::uint8_t { kNothing, kKey, kEmptyKey };

thread_local struct {
  KeyHandle* just_imported;  // No key has been used since. Only compared, unless OpenSSL passes it.
  KeyHandle* discarded;      // Owned.
  KeyHandle* earlier;        // Owned.
  int selection;
  bool follows_has;
  Asked asked;
} recent;

std::atomic<std::uint64_t> copies_made{0};

bool match(const Key& one, const Key& other, int selection) {
  return unless_short_of_memory(
      [&] { return one.forward<CONVOY_SLOT(KEYMGMT_MATCH, keymgmt_match)>(other.inner(), selection) == 1; });
}

bool has(const Key& key, int selection) { return key.forward<CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has)>(selection) == 1; }

bool agree_in(const Key& one, const Key& other, int part) {
  return has(one, part) ? has(other, part) && match(one, other, part) : !has(other, part);
}

int cofactor_mode(const Key& key) {
  int mode = 0;
  OSSL_PARAM wanted[] = {OSSL_PARAM_int(OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, &mode), OSSL_PARAM_END};
  key.get(wanted);
  return mode;
}

// A key keeps its curve and its private half, and never loses its point. Two threads that copy one key at once also
// lead to a discarded copy, in which nothing has changed.
bool is_changed_form_of(const Key& old, const Key& fresh, int copied) {
  const HostErrorsDropped errors_dropped;
  const bool may_be_one_key =
      &old.functions() == &fresh.functions() && match(old, fresh, OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS) &&
      ((copied & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) == 0 || agree_in(old, fresh, OSSL_KEYMGMT_SELECT_PRIVATE_KEY)) &&
      (has(fresh, OSSL_KEYMGMT_SELECT_PUBLIC_KEY) || !has(old, OSSL_KEYMGMT_SELECT_PUBLIC_KEY));
  return may_be_one_key &&
         (!agree_in(old, fresh, OSSL_KEYMGMT_SELECT_PUBLIC_KEY) ||
          ((copied & OSSL_KEYMGMT_SELECT_OTHER_PARAMETERS) != 0 && cofactor_mode(old) != cofactor_mode(fresh)));
}

// Either may be null. A copy that was made later cannot be the one that `fresh` was discarded for.
bool is_older_form(const void* keydata, const KeyHandle* fresh, int copied) {
  const auto* given = static_cast<const KeyHandle*>(keydata);
  return fresh && given && given->copy_number != 0 && given->copy_number < fresh->copy_number &&
         is_changed_form_of(*given->key, *fresh->key, copied);
}

[[noreturn]] void refuse_changed_key() {
  throw std::runtime_error("another provider's key has changed since Convoy copied it. Use an EVP_PKEY_dup of it");
}

int several_callbacks(const OSSL_PARAM* /*parameters*/, void* /*argument*/) { return 0; }

}  // namespace

void FreshCopy::note_has(const KeyHandle* handle) {
  drop();
  recent.asked = handle ? Asked::kKey : Asked::kEmptyKey;
}

// OpenSSL copies a key to compare it with an empty one, and then answers by itself.
void FreshCopy::note_import(KeyHandle& blank, int selection) {
  const Asked asked = recent.asked;
  FreshCopy before = take();
  if (before.selection_ == OSSL_KEYMGMT_SELECT_ALL) recent.earlier = before.handle_.release();
  blank.copy_number = ++copies_made;
  recent.just_imported = &blank;
  recent.selection = asked == Asked::kEmptyKey && selection != OSSL_KEYMGMT_SELECT_ALL ? 0 : selection;
  recent.follows_has = asked == Asked::kKey;
}

// OpenSSL asks a new key for its size as it gives the key to the program, and asks that of no copy.
void FreshCopy::note_get(const KeyHandle* handle) {
  if (handle && handle == recent.just_imported) std::exchange(recent.just_imported, nullptr)->copy_number = 0;
}

// Another key may be freed first: EVP_PKEY_fromdata frees the one that it replaces before it queries the new one.
void FreshCopy::free_or_keep(KeyHandle* handle) {
  if (handle && handle == recent.just_imported) {
    recent.just_imported = nullptr;
    if (recent.selection != 0) std::swap(handle, recent.discarded);
  }
  delete handle;
}

FreshCopy FreshCopy::take() {
  FreshCopy taken;
  taken.handle_.reset(recent.discarded);
  taken.earlier_.reset(recent.earlier);
  taken.selection_ = recent.selection;
  taken.follows_has_ = recent.follows_has;
  recent = {};
  return taken;
}

bool FreshCopy::supersedes(const void* keydata, int selection) const {
  return (selection_ & selection) == selection && (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0 &&
         is_older_form(keydata, handle_.get(), selection_);
}

void FreshCopy::refuse_stale(const void* keydata, int selection) const {
  if (supersedes(keydata, selection)) refuse_changed_key();
}

void FreshCopy::refuse_either_stale(const void* first, const void* second) const {
  if (is_older_form(first, earlier_.get(), OSSL_KEYMGMT_SELECT_ALL)) refuse_changed_key();
  refuse_stale(first);
  refuse_stale(second);
}

const void* FreshCopy::to_compare(const void* keydata, int selection) const {
  if (follows_has_ && supersedes(keydata, selection)) return handle_.get();
  refuse_stale(keydata, selection);
  return keydata;
}

// Finding the copier takes a while, so that is put off until the answer matters.
bool ExportHistory::allows(OSSL_CALLBACK* callback) {
  if (stale_in_ == callback || stale_in_ == several_callbacks) {
    if (!host_copier() || callback == host_copier()) return false;
  }
  OSSL_CALLBACK* known = nullptr;
  if (exported_to_.compare_exchange_strong(known, callback) || known == callback) return true;
  if (!host_copier()) exported_to_ = several_callbacks;
  if (callback == host_copier()) exported_to_ = callback;
  return true;
}

}  // namespace convoy::provider
