#include "provider/keymgmt/stale_copies.h"

#include <openssl/core_names.h>

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "provider/host.h"
#include "provider/keymgmt/copy_probe.h"

namespace convoy::provider {
namespace {

thread_local struct {
  KeyHandle* just_imported;  // No key has been used since. Only compared, unless OpenSSL passes it.
  int selection;
  KeyHandle* discarded;  // Owned.
} recent;

std::atomic<std::uint64_t> copies_made{0};

bool match(const Key& one, const Key& other, int selection) {
  return one.forward<CONVOY_SLOT(KEYMGMT_MATCH, keymgmt_match)>(other.inner(), selection) == 1;
}

bool has(const Key& key, int selection) { return key.forward<CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has)>(selection) == 1; }

int cofactor_mode(const Key& key) {
  int mode = 0;
  OSSL_PARAM wanted[] = {OSSL_PARAM_int(OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, &mode), OSSL_PARAM_END};
  key.get(wanted);
  return mode;
}

// Two threads that copy one key at once also lead to a discarded copy, which is no news.
bool give_the_same_answers(const Key& one, const Key& other) {
  const HostErrorsDropped errors_dropped;
  return match(one, other, OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS | OSSL_KEYMGMT_SELECT_KEYPAIR) &&
         has(one, OSSL_KEYMGMT_SELECT_PUBLIC_KEY) == has(other, OSSL_KEYMGMT_SELECT_PUBLIC_KEY) &&
         cofactor_mode(one) == cofactor_mode(other);
}

int several_callbacks(const OSSL_PARAM* /*parameters*/, void* /*argument*/) { return 0; }

}  // namespace

void FreshCopy::note_import(KeyHandle& blank, int selection) {
  drop();
  blank.copy_number = ++copies_made;
  recent.just_imported = &blank;
  recent.selection = selection;
}

// OpenSSL asks a new key for its size as it gives the key to the program, and asks that of no copy.
void FreshCopy::note_query(const KeyHandle* handle) {
  if (handle && handle == recent.just_imported) std::exchange(recent.just_imported, nullptr)->copy_number = 0;
}

// Another key may be freed first: EVP_PKEY_fromdata frees the one that it replaces before it queries the new one.
void FreshCopy::free_or_keep(KeyHandle* handle, const void* return_address) {
  if (handle == recent.just_imported) {
    recent.just_imported = nullptr;
    handle->freed_from = CallSite::returning_to(return_address);
    std::swap(handle, recent.discarded);
  }
  delete handle;
}

FreshCopy FreshCopy::take() {
  FreshCopy taken;
  recent.just_imported = nullptr;
  taken.handle_.reset(std::exchange(recent.discarded, nullptr));
  taken.selection_ = recent.selection;
  return taken;
}

KeyHandle* FreshCopy::in_place_of(const void* keydata, int selection) const {
  auto* given = static_cast<KeyHandle*>(const_cast<void*>(keydata));
  if (!handle_ || !given || given->copy_number == 0 || (selection_ & selection) != selection) return given;
  // A later copy may have been given the address of the one that ours was discarded for.
  if (given->copy_number > handle_->copy_number) return given;
  if ((selection & OSSL_KEYMGMT_SELECT_KEYPAIR) == 0) return given;  // A key never changes its curve.
  if (&given->key->functions() != &handle_->key->functions() || give_the_same_answers(*given->key, *handle_->key)) {
    return given;
  }
  const std::optional<Discarding>& discarding = copying_habits().discarding;
  if (!discarding) throw std::runtime_error("a key may have changed since its last use. Use an EVP_PKEY_dup of it");
  return discarding->is_for(given, handle_->freed_from) ? handle_.get() : given;
}

bool ExportHistory::allows(OSSL_CALLBACK* callback) {
  if (stale_in_ == callback || stale_in_ == several_callbacks) {
    OSSL_CALLBACK* importer = copying_habits().importer;
    if (!importer || callback == importer) return false;
  }
  OSSL_CALLBACK* known = nullptr;
  if (!exported_to_.compare_exchange_strong(known, callback) && known != callback) exported_to_ = several_callbacks;
  return true;
}

void ExportHistory::note_change() { stale_in_ = exported_to_; }

}  // namespace convoy::provider
