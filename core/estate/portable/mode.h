/* The ESTATE mode, on one message. The including file first defines how strings are reached:
 *
 *   estate_size, and estate_text with a member `size` of that type, in bytes;
 *   estate_read(text, offset), which gives the block at a multiple of 16, with zeros beyond the text's end;
 *   estate_write(text, offset, block), which drops what lies beyond the end.
 *
 * Each pass calls the cipher from one place, because a GPU gets a copy of all its rounds for each call. */
#pragma once

#include "core/estate/portable/cipher.h"

/* Reads a piece of a string, and ends a short one with the byte 1. */
ESTATE_INLINE estate_block estate_read_padded(estate_text* text, estate_size offset) {
  estate_block piece = estate_read(text, offset);
  const estate_size left = text->size - offset;
  if (left >= 16) return piece;
  KERNEL_UNROLL
  for (u32 i = 0; i < 4; ++i) piece.w[i] |= (u32)(left / 4 == i) << 8 * (left % 4);
  return piece;
}

KERNEL_FN estate_block estate_tag(const estate_cipher* cipher, estate_block nonce, estate_text* aad,
                                  estate_text* message) {
  const u32 aad_end = message->size == 0 ? ESTATE_TWEAK_LONE_AAD_END : ESTATE_TWEAK_AAD_END;
  u32 tweak = estate_first_tweak(cipher->variant, aad->size == 0 && message->size == 0);
  estate_block state = {{0}}, piece = nonce;
  estate_size aad_done = 0, message_done = 0;
  for (;;) {
    state = estate_xor(state, estate_slice(cipher, piece));
    estate_encipher(cipher, tweak, &state);
    if (aad_done < aad->size) {
      piece = estate_read_padded(aad, aad_done);
      tweak = estate_piece_tweak(cipher->variant, aad->size - aad_done, aad_end);
      aad_done += 16;
    } else if (message_done < message->size) {
      piece = estate_read_padded(message, message_done);
      tweak = estate_piece_tweak(cipher->variant, message->size - message_done, ESTATE_TWEAK_MESSAGE_END);
      message_done += 16;
    } else {
      return estate_unslice(cipher, state);
    }
  }
}

/* output = input + the key stream that starts from the tag. */
KERNEL_FN void estate_add_key_stream(const estate_cipher* cipher, estate_block tag, estate_text* output,
                                     estate_text* input) {
  estate_block state = estate_slice(cipher, tag);
  KERNEL_NO_UNROLL
  for (estate_size done = 0; done < input->size; done += 16) {
    estate_encipher(cipher, ESTATE_TWEAK_PLAIN, &state);
    estate_write(output, done, estate_xor(estate_read(input, done), estate_unslice(cipher, state)));
  }
}

/* Seals and sets the tag, or opens under the tag. Returns 1, or 0 if an opened message is not genuine, and then the
 * caller must not release the output. The output may lie exactly on the input. The plaintext is visited twice, and the
 * other strings once. */
KERNEL_FN u32 estate_crypt(const estate_cipher* cipher, bool opening, estate_text* output, estate_block* tag,
                           estate_block nonce, estate_text* aad, estate_text* input) {
  estate_block due = *tag;
  KERNEL_NO_UNROLL
  for (u32 pass = 0; pass < 2; ++pass) {
    if (pass == (opening ? 0 : 1)) {
      estate_add_key_stream(cipher, due, output, input);
    } else {
      estate_text plaintext = opening ? *output : *input;
      due = estate_tag(cipher, nonce, aad, &plaintext);
      if (opening) {
        *output = plaintext;
      } else {
        *input = plaintext;
      }
    }
  }
  if (!opening) *tag = due;
  const estate_block difference = estate_xor(due, *tag);
  return (u32)(((u64)(difference.w[0] | difference.w[1] | difference.w[2] | difference.w[3]) - 1) >> 63);
}
