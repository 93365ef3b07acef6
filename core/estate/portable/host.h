/* ESTATE on strings of bytes in ordinary memory, for a CPU and for WebAssembly. Needs no C library. */
#pragma once

#include <stddef.h>

#include "core/estate/portable/block.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "ESTATE's blocks are loaded as little-endian words"
#endif

typedef size_t estate_size;

typedef struct {
  u8* bytes;
  estate_size size;
} estate_text;

ESTATE_INLINE estate_block estate_load(const u8* bytes) {
  estate_block block;
  __builtin_memcpy(&block, bytes, 16);
  return block;
}

ESTATE_INLINE estate_block estate_read(const estate_text* text, estate_size offset) {
  if (text->size - offset >= 16) return estate_load(text->bytes + offset);
  u8 piece[16] = {0};
  __builtin_memcpy(piece, text->bytes + offset, text->size - offset);
  return estate_load(piece);
}

ESTATE_INLINE void estate_write(const estate_text* text, estate_size offset, estate_block block) {
  if (text->size - offset >= 16) {
    __builtin_memcpy(text->bytes + offset, &block, 16);
  } else {
    __builtin_memcpy(text->bytes + offset, &block, text->size - offset);
  }
}

#include "core/estate/portable/mode.h"

/* Seals or opens `size` bytes, as estate_crypt does, and leaves zeros in place of a message that is not genuine.
 * The caller must wipe the stack. */
KERNEL_FN u32 estate_crypt_bytes(u32 variant, bool opening, u8* output, u8* tag, const u8* key, const u8* nonce,
                                 const u8* aad, size_t aad_size, const u8* input, size_t size) {
  estate_cipher cipher;
  estate_set_key(&cipher, variant, estate_load(key));
  estate_text output_text = {output, size}, aad_text = {(u8*)aad, aad_size}, input_text = {(u8*)input, size};
  estate_block tag_block = {{0}};
  if (opening) tag_block = estate_load(tag);

  const u32 genuine =
      estate_crypt(&cipher, opening, &output_text, &tag_block, estate_load(nonce), &aad_text, &input_text);

  if (opening) {
    for (size_t done = 0; done < size; done += 16) {
      estate_block piece = estate_read(&output_text, done);
      for (u32 i = 0; i < 4; ++i) piece.w[i] &= 0 - genuine;
      estate_write(&output_text, done, piece);
    }
  } else {
    __builtin_memcpy(tag, &tag_block, 16);
  }
  return genuine;
}
