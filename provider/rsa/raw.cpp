#include "provider/rsa/raw.h"

#include <openssl/rsa.h>

#include "provider/rsa/call.h"
#include "provider/rsa/requests.h"

namespace convoy::provider {

RawRsa::RawRsa(const LazyEvpKey& key, RsaKind kind, MutableBytes outputs, Bytes inputs, OSSL_LIB_CTX* library)
    : key_(key),
      kind_(kind),
      outputs_(outputs),
      inputs_(inputs),
      library_(library),
      fallback_(kind == RsaKind::kPrivate ? DefaultRsa::Operation::kDecrypt : DefaultRsa::Operation::kEncrypt,
                {.mode = RSA_NO_PADDING}, library) {}

bool RawRsa::run() {
  if (key_.bytes() == 0) return false;
  run_rsa_array(key_.workload(kind_), kind_, *this, inputs_.size() / key_.bytes());
  return !has_failed_;
}

bool RawRsa::encode(std::size_t index, batch::Parcel& parcel) {
  return add_raw(parcel, key_, kind_, block(inputs_, index), library_);
}

void RawRsa::decode(std::size_t index, const batch::Item& item) {
  workloads::read_rsa_result(item, block(outputs_, index));
}

void RawRsa::compute(std::size_t index) {
  if (!fallback_.transform(key_.get(), block(outputs_, index), block(inputs_, index))) has_failed_ = true;
}

}  // namespace convoy::provider
