#include "core/rsa/key_cache.h"

#include <openssl/evp.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "core/base/lasting.h"
#include "core/base/number.h"

namespace convoy::rsa {
namespace {

struct Entry {
  SecretVector<number::Word> numbers;
  SharedRsaKey converted;
};

// The owner is a key's address with these flags in its low bits, or 0. Only the thread that has set kBusy touches the
// entry. It holds a reference to the owner or is freeing it, so no other thread frees a key whose slot is busy.
using Owner = std::uintptr_t;
constexpr Owner kBusy = 1, kPrivate = 2;

struct Slot {
  bool claim(Owner expected, Owner claimant) {
    return owner.load(std::memory_order_relaxed) == expected &&
           owner.compare_exchange_strong(expected, claimant | kBusy, std::memory_order_acquire);
  }

  // Ends a claim.
  void replace(Owner next, std::unique_ptr<Entry> made) {
    made.reset(std::exchange(entry, made.release()));
    owner.store(next, std::memory_order_release);
  }

  std::atomic<Owner> owner{0};
  Entry* entry = nullptr;  // Not destroyed at exit, when other threads may still free keys.
};

constexpr std::size_t kWays = 8;
using Set = std::array<Slot, kWays>;
constinit std::array<Set, kMostCachedKeys / kWays> sets;

Set& set_of(const void* key) {
  return sets[(reinterpret_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15 >> 32) % sets.size()];
}

Owner owner_of(const void* key, RsaKind kind) {
  return reinterpret_cast<Owner>(key) | (kind == RsaKind::kPrivate ? kPrivate : 0);
}

// The last word is the length, which says where one number ends and the next begins.
SecretVector<number::Word> words_of(Bytes numbers) {
  SecretVector<number::Word> words((numbers.size() + 7) / 8 + 1);
  number::copy(words, numbers);
  words.back() = numbers.size();
  return words;
}

void on_key_freed(void* key, void* /*data*/, CRYPTO_EX_DATA* /*all_data*/, int /*index*/, long /*argl*/,
                  void* /*argp*/) {
  for (Slot& slot : set_of(key)) {
    for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
      if (slot.claim(owner_of(key, kind), owner_of(key, kind))) slot.replace(0, nullptr);
    }
  }
}

// The callback joins the list of this thread's default library context, which must be the global one.
void listen_for_frees() {
  static Lasting<int> index;
  index.get([] {
    const int made = EVP_PKEY_get_ex_new_index(0, nullptr, nullptr, nullptr, on_key_freed);
    return made >= 0 ? made : throw std::bad_alloc();
  });
}

}  // namespace

bool thread_reports_frees() { return OSSL_LIB_CTX_set0_default(nullptr) == OSSL_LIB_CTX_get0_global_default(); }

SharedRsaKey find_converted(const EVP_PKEY* key, RsaKind kind, Bytes numbers) {
  // Another reader needs the slot for some nanoseconds. One that was preempted, or lost in a fork, is not waited for.
  constexpr int kMostTries = 1000;
  const Owner owner = owner_of(key, kind);
  const SecretVector<number::Word> words = words_of(numbers);
  for (Slot& slot : set_of(key)) {
    for (int tries = 0; tries < kMostTries && (slot.owner & ~kBusy) == owner; ++tries) {
      if (!slot.claim(owner, owner)) continue;
      if (slot.entry->numbers.size() != words.size() || !number::equal(slot.entry->numbers, words)) {
        slot.replace(0, nullptr);
        break;
      }
      SharedRsaKey converted = slot.entry->converted;
      slot.owner.store(owner, std::memory_order_release);
      return converted;
    }
  }
  return nullptr;
}

void keep_converted(const EVP_PKEY* key, RsaKind kind, Bytes numbers, SharedRsaKey converted) {
  static std::atomic<std::size_t> displaced{0};
  if (!thread_reports_frees()) return;
  listen_for_frees();
  auto entry = std::make_unique<Entry>(Entry{words_of(numbers), std::move(converted)});
  const Owner owner = owner_of(key, kind);
  Set& set = set_of(key);
  if (std::ranges::any_of(set, [&](const Slot& slot) { return (slot.owner & ~kBusy) == owner; })) return;
  for (Slot& slot : set) {
    if (slot.claim(0, owner)) return slot.replace(owner, std::move(entry));
  }
  Slot& slot = set[displaced++ % kWays];
  if (slot.claim(slot.owner & ~kBusy, owner)) slot.replace(owner, std::move(entry));
}

}  // namespace convoy::rsa
