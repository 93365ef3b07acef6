/* Seals and opens a batch on a GPU, one message to a thread. This is also the CUDA source. */
#include "core/estate/portable/block.h"
#include "core/estate/portable/record.h"
#include "gpu/kernels/checksum.h"

typedef u32 estate_size;

/* Blocks of a record, and the checksum of those that have been read or written through this view. */
typedef struct {
  KERNEL_GLOBAL estate_block* blocks;
  estate_size size;
  u32 position;
  u64 checksum;
} estate_text;

KERNEL_FN estate_text estate_view(KERNEL_GLOBAL estate_block* record, u32 block, u32 size, u32 position_base) {
  const estate_text text = {record + block, size, position_base + 4 * block, 0};
  return text;
}

KERNEL_FN void estate_note(estate_text* text, estate_size offset, estate_block block) {
  KERNEL_UNROLL
  for (u32 i = 0; i < 4; ++i) text->checksum += checksum_term(text->position + offset / 4 + i, block.w[i]);
}

KERNEL_FN estate_block estate_read(estate_text* text, estate_size offset) {
  const estate_block block = text->blocks[offset / 16];
  estate_note(text, offset, block);
  return block;
}

KERNEL_FN void estate_write(estate_text* text, estate_size offset, estate_block block) {
  const estate_size left = text->size - offset;
  KERNEL_UNROLL
  for (u32 i = 0; i < 4; ++i) {
    if (left < 4 * i + 4) block.w[i] &= left > 4 * i ? (1U << 8 * (left % 4)) - 1 : 0;
  }
  text->blocks[offset / 16] = block;
  estate_note(text, offset, block);
}

#include "core/estate/portable/mode.h"

/* Answers this thread's record. A batch that arrived damaged fails its checksums, and touches nothing beyond its end.
 */
KERNEL_FN void estate_answer(bool is_gift, KERNEL_GLOBAL estate_block* batch, u32 batch_blocks) {
  const u32 start = ((KERNEL_GLOBAL const u32*)batch)[KERNEL_THREAD_INDEX];
  if (start == 0 || start > batch_blocks - ESTATE_STRINGS) return;
  KERNEL_GLOBAL estate_block* record = batch + start;

  estate_text head = estate_view(record, 0, 16 * ESTATE_STRINGS, 0);
  const estate_block header = estate_read(&head, 16 * ESTATE_HEADER);
  const u32 aad_size = header.w[ESTATE_AAD_SIZE], size = header.w[ESTATE_TEXT_SIZE], job = header.w[ESTATE_JOB];
  const u32 text_start = ESTATE_STRINGS + (aad_size + 15) / 16;
  if ((aad_size | size) >= 4 * ESTATE_WRITTEN || text_start + (size + 15) / 16 > batch_blocks - start) return;

  estate_cipher cipher;
  const u32 aes_variant = job & ESTATE_TWEAES_6;
  estate_set_key(&cipher, is_gift ? ESTATE_TWEGIFT : aes_variant, estate_read(&head, 16 * ESTATE_KEY));
  const estate_block nonce = estate_read(&head, 16 * ESTATE_NONCE);
  estate_block tag = estate_read(&head, 16 * ESTATE_TAG);
  estate_text aad = estate_view(record, ESTATE_STRINGS, aad_size, 0);
  estate_text input = estate_view(record, text_start, size, 0);
  estate_text output = estate_view(record, text_start, size, ESTATE_WRITTEN);
  const u32 genuine = estate_crypt(&cipher, job & ESTATE_OPENING, &output, &tag, nonce, &aad, &input);

  estate_text answer = estate_view(record, 0, 16 * ESTATE_STRINGS, ESTATE_WRITTEN);
  estate_write(&answer, 16 * ESTATE_TAG, tag);
  const u64 checksum = checksum_start(header.w[ESTATE_REQUEST_NONCE]) + head.checksum + aad.checksum + input.checksum +
                       output.checksum + answer.checksum + checksum_term(ESTATE_WRITTEN + 4 * ESTATE_KEY, genuine);
  const estate_block receipt = {{(u32)checksum, (u32)(checksum >> 32), genuine, 0}};
  record[ESTATE_KEY] = receipt;
}

/* Each cipher has its own entry, so that its round keys fit in registers. */
KERNEL_ENTRY estate_aes(KERNEL_GLOBAL estate_block* batch, u32 batch_blocks) {
  estate_answer(false, batch, batch_blocks);
}

KERNEL_ENTRY estate_gift(KERNEL_GLOBAL estate_block* batch, u32 batch_blocks) {
  estate_answer(true, batch, batch_blocks);
}
