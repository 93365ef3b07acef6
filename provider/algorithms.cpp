#include "provider/algorithms.h"

#include <array>

#include "provider/asym_cipher/rsa.h"
#include "provider/cipher/estate.h"
#include "provider/exchange/ecdh.h"
#include "provider/keymgmt/ec.h"
#include "provider/keymgmt/rsa.h"
#include "provider/signature/ecdsa.h"
#include "provider/signature/rsa.h"

namespace convoy::provider {
namespace {

struct Family {
  int operation;
  void (*add_to)(AlgorithmList& list);
};

constexpr Family kFamilies[] = {
    {OSSL_OP_CIPHER, add_estate},
    {OSSL_OP_KEYMGMT, add_ec_key_management},
    {OSSL_OP_KEYEXCH, add_ecdh},
    {OSSL_OP_SIGNATURE, add_ecdsa},
    {OSSL_OP_KEYMGMT, add_rsa_key_management},
    {OSSL_OP_SIGNATURE, add_rsa_signature},
    {OSSL_OP_ASYM_CIPHER, add_rsa_encryption},
};

// Threads that race to make a list each keep theirs, since its tables are already in use. `earlier` keeps them in
// reach.
struct Published {
  AlgorithmList list;
  const OSSL_ALGORITHM* algorithms = nullptr;
  const Published* earlier = nullptr;
};

}  // namespace

const OSSL_ALGORITHM* algorithms_for(Instance& instance, int operation) {
  static std::array<std::atomic<const Published*>, OSSL_OP__HIGHEST + 1> lists{};
  if (operation < 0 || operation > OSSL_OP__HIGHEST) return nullptr;
  if (const Published* published = lists[operation]) return published->algorithms;

  auto made = std::make_unique<Published>(Published{{instance, operation}});
  for (const Family& family : kFamilies) {
    if (family.operation == operation) family.add_to(made->list);
  }
  const OSSL_ALGORITHM* algorithms = made->list.finish();
  made->algorithms = algorithms->algorithm_names ? algorithms : nullptr;
  Published* published = made.release();
  published->earlier = lists[operation].exchange(published);
  return published->algorithms;
}

}  // namespace convoy::provider
