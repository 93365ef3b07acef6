/* The entry points for CUDA: those that it shares with OpenCL, and the latency form. */
#include "gpu/kernels/p256/kernels.cl"
#include "gpu/kernels/p256/lanes.h"

/* header.lanes threads for each job, in groups of whole warps. */
KERNEL_ENTRY p256_verify_lanes(const p256_header* input, p256_result* results, const p256_affine* generator,
                               const p256_affine* pool, p256_field* scratch, u32 count) {
  const p256_batch batch = {*input, p256_jobs(input), generator, pool, scratch};
  if (batch.header.checksum != p256_header_checksum(batch.header)) return;
  const u32 lanes = batch.header.lanes;
  const u32 lane = KERNEL_THREAD_INDEX % lanes;
  /* Threads beyond the last job only keep their warp company. */
  const bool wanted = KERNEL_THREAD_INDEX / lanes < count;
  if (!__any_sync(WHOLE_WARP, wanted)) return;
  const u32 index = wanted ? KERNEL_THREAD_INDEX / lanes : count - 1;

  p256_claim claim = p256_open_claim_var(&batch, index);
  const u32 window = batch.header.new_key_window;
  const u32 place = p256_bits_below(window, p256_share_of_rows(window, lane, lanes).end);
  claim.key = p256_double_together(claim.key, claim.slot == P256_NO_SLOT ? place : 0, lane);
  p256_point sum = wanted ? p256_share_of_sum_var(&batch, &claim, index, lane, lanes) : p256_infinity();
  sum = p256_add_lanes_var(sum, lane, lanes);
  if (wanted && lane == 0) results[index] = p256_close_claim_var(&batch, &claim, sum);
}
