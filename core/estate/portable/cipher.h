/* One interface to the three variants' block ciphers. Chains keep their state sliced, since XOR works in any order. */
#pragma once

#include "core/estate/portable/aes.h"
#include "core/estate/portable/gift.h"

typedef struct {
  u32 variant;
  estate_block round_keys[20];
} estate_cipher;

ESTATE_INLINE void estate_set_key(estate_cipher* cipher, u32 variant, estate_block key) {
  cipher->variant = variant;
  if (variant == ESTATE_TWEGIFT) {
    gift_expand_key(cipher->round_keys, key);
  } else {
    aes_expand_key(cipher->round_keys, key);
  }
}

ESTATE_INLINE estate_block estate_slice(const estate_cipher* cipher, estate_block x) {
  return cipher->variant == ESTATE_TWEGIFT ? gift_slice(x) : aes_slice(x);
}

ESTATE_INLINE estate_block estate_unslice(const estate_cipher* cipher, estate_block x) {
  return cipher->variant == ESTATE_TWEGIFT ? gift_unslice(x) : aes_slice(x);
}

/* Enciphers a sliced block in place. */
KERNEL_FN void estate_encipher(const estate_cipher* cipher, u32 tweak, estate_block* x) {
  if (cipher->variant == ESTATE_TWEGIFT) {
    *x = gift_encipher(cipher->round_keys, tweak, *x);
  } else {
    *x = aes_encipher(cipher->round_keys, tweak, *x);
  }
}
