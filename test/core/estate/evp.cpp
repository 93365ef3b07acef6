#include "test/core/estate/evp.h"

#include <stdexcept>

#include "test/support/libraries.h"

namespace convoy::test {

EstateEvp::EstateEvp(estate::Job job) {
  const Owned<EVP_CIPHER> cipher(EVP_CIPHER_fetch(convoy_library(), kEstateVariants[job.variant].cipher, nullptr));
  if (!cipher || !EVP_CipherInit_ex2(context(), cipher.get(), nullptr, nullptr, !job.opening, nullptr)) {
    throw std::runtime_error(take_errors());
  }
}

bool EstateEvp::init(const std::uint8_t* key, const std::uint8_t* nonce) {
  return EVP_CipherInit_ex2(context(), nullptr, key, nonce, -1, nullptr) == 1;
}

bool EstateEvp::set_tag(Bytes tag) {
  return EVP_CIPHER_CTX_ctrl(context(), EVP_CTRL_AEAD_SET_TAG, static_cast<int>(tag.size()),
                             const_cast<std::uint8_t*>(tag.data())) == 1;
}

bool EstateEvp::update(std::uint8_t* output, Bytes input) {
  const int size = static_cast<int>(input.size());
  int written = -1;
  return EVP_CipherUpdate(context(), output, &written, input.data(), size) == 1 && written == size;
}

bool EstateEvp::finish() {
  int written = -1;
  return EVP_CipherFinal_ex(context(), nullptr, &written) == 1 && written == 0;
}

bool EstateEvp::get_tag(MutableBytes tag) {
  return EVP_CIPHER_CTX_ctrl(context(), EVP_CTRL_AEAD_GET_TAG, static_cast<int>(tag.size()), tag.data()) == 1;
}

bool EstateEvp::crypt(const estate::Message& message) {
  const bool opening = !EVP_CIPHER_CTX_is_encrypting(context());
  const MutableBytes tag(message.tag, estate::kBlockSize);
  return init(message.key, message.nonce) && (!opening || set_tag(tag)) && add_aad({message.aad, message.aad_size}) &&
         update(message.output, {message.input, message.size}) && finish() && (opening || get_tag(tag));
}

}  // namespace convoy::test
