// Keeps a key that has changed from being used as it was before.
//
// When a key of one provider is used by another, OpenSSL copies it and caches the copy. After the key changes, as by
// EVP_PKEY_set1_encoded_public_key, each use makes a fresh copy. But evp_keymgmt_util_export_to_provider then finds the
// old one in the cache, takes that for another thread's work, and discards the fresh one. Without Convoy no key crosses
// between providers, so this is Convoy's to mend, in both directions. Only EC keys can change.
#pragma once

#include <atomic>
#include <memory>

#include "provider/keymgmt/key.h"

namespace convoy::provider {

// A key that comes to Convoy: the discarded copy is kept for the operation that OpenSSL is starting on this thread.
// Every entry that OpenSSL may call next either takes it or drops it. OpenSSL may also abandon the operation without a
// word, so the copy stands in only for the one that it was discarded for.
class FreshCopy {
 public:
  // Key management reports each of these.
  static void note_import(KeyHandle& blank, int selection);
  static void note_query(const KeyHandle* handle);
  static void free_or_keep(KeyHandle* handle, const void* return_address);

  // Usually empty.
  static FreshCopy take();
  static void drop() { take(); }

  // What an operation that needs the parts in `selection` must use when OpenSSL gives it `keydata`, which may be null.
  // Throws if the copy differs and this libcrypto does not show whether it belongs to that key.
  KeyHandle* in_place_of(const void* keydata, int selection = OSSL_KEYMGMT_SELECT_ALL) const;

 private:
  std::unique_ptr<KeyHandle> handle_;
  int selection_ = 0;
};

// A key that Convoy holds: the stale copy is out of our reach, so the export for a new copy is refused. OpenSSL then
// brings the operation, or the other key of a comparison, to Convoy.
class ExportHistory {
 public:
  // Threads may share the key.
  bool allows(OSSL_CALLBACK* callback);

  void note_change();

 private:
  // A callback, null for none, or a mark for several.
  std::atomic<OSSL_CALLBACK*> exported_to_{nullptr};
  OSSL_CALLBACK* stale_in_ = nullptr;
};

}  // namespace convoy::provider
