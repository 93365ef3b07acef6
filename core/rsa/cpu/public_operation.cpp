#include "core/rsa/cpu/public_operation.h"

#include "core/rsa/cpu/limbs.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {

PublicOperation::PublicOperation(const Multiplier& multiplier, std::size_t class_bits)
    : ring_(multiplier, class_bits),
      values_(ring_.make_residues()),
      bases_(ring_.make_residues()),
      powers_(ring_.make_residues()),
      words_(class_bits / 64) {}

void PublicOperation::run(std::span<const engine::Item> items) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const engine::Item& item = items[lane % items.size()];
    const RsaKey& key = rsa_key_of(item);
    set(lane, public_constants(key), key.e(), item.request);
  }
  raise();
  for (std::size_t lane = 0; lane < items.size(); ++lane) number::copy(items[lane].result, power(lane));
}

void PublicOperation::set(std::size_t lane, const ModulusConstants& modulus, number::Word e, Bytes value) {
  ring_.set_modulus(lane, modulus);
  e_less_one_[lane] = e - 1;
  put(values_, lane, value);
}

// The last factor is not in Montgomery form, so neither is the product.
void PublicOperation::raise() {
  ring_.times_r(bases_, values_);
  ring_.raise_to_public(powers_, bases_, e_less_one_);
  ring_.multiply(powers_, powers_, values_);
}

number::Words PublicOperation::power(std::size_t lane) {
  ring_.read(words_, powers_, lane);
  return words_;
}

}  // namespace convoy::rsa
