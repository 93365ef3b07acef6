// Keeps a key that has crossed between providers, and has then changed, from being used as it was before.
//
// When a key of one provider is used by another, OpenSSL copies it and caches the copy. After the key changes, as by
// EVP_PKEY_set1_encoded_public_key, each use makes a fresh copy. But evp_keymgmt_util_export_to_provider then finds the
// old one in the cache, takes that for another thread's work, and discards the fresh one. Only EC keys can change, and
// Convoy holds the ordinary ones, so this concerns a program that names a provider or uses two library contexts.
#pragma once

#include <atomic>
#include <memory>

#include "provider/keymgmt/key.h"

namespace convoy::provider {

// A key that comes to Convoy: the discarded copy is kept for the call that OpenSSL is making on this thread. Every
// entry that OpenSSL may call next either takes it or drops it.
class FreshCopy {
 public:
  // Key management reports each of these.
  static void note_has(const KeyHandle* handle);
  static void note_import(KeyHandle& blank, int selection);  // 0 for a copy that cannot be a sign of a change.
  static void note_get(const KeyHandle* handle);
  static void free_or_keep(KeyHandle* handle);

  // Usually empty.
  static FreshCopy take();
  static void drop() { take(); }

  // Throws if `keydata`, which may be null, is stale in the parts of `selection`. The fresh copy cannot stand in for
  // it, since OpenSSL may have abandoned another key's operation without a word.
  void refuse_stale(const void* keydata, int selection = OSSL_KEYMGMT_SELECT_ALL) const;

  // The same, for a call that takes two keys. OpenSSL copies them in this order.
  void refuse_either_stale(const void* first, const void* second) const;

  // What to compare in place of `keydata`. The fresh copy stands in only if EVP_PKEY_eq showed where it began, by
  // calling `has`. Early versions do not, and then this throws.
  const void* to_compare(const void* keydata, int selection) const;

 private:
  bool supersedes(const void* keydata, int selection) const;

  std::unique_ptr<KeyHandle> handle_;
  std::unique_ptr<KeyHandle> earlier_;  // A whole copy that was discarded just before the latest one was made.
  int selection_ = 0;
  bool follows_has_ = false;
};

// A key that Convoy holds: the stale copy is out of our reach, so the export for a new copy is refused. OpenSSL then
// brings the operation, or the other key of a comparison, to Convoy.
class ExportHistory {
 public:
  // Threads may share the key.
  bool allows(OSSL_CALLBACK* callback);

  void note_change() { stale_in_ = exported_to_; }

 private:
  // Null for none. Of several callbacks, the one that makes copies, or a mark if we cannot tell.
  std::atomic<OSSL_CALLBACK*> exported_to_{nullptr};
  OSSL_CALLBACK* stale_in_ = nullptr;
};

}  // namespace convoy::provider
