/* The entry points for CUDA: those that it shares with OpenCL, and the latency form. */
#include "gpu/kernels/p256/kernels.cl"
#include "gpu/kernels/p256/lanes.h"

/* header.lanes threads for each job, in groups of whole warps. */
KERNEL_ENTRY p256_verify_lanes(const p256_header* input, p256_result* results, const p256_affine* generator,
                               const p256_affine* pool, p256_field* scratch, u32 count) {
  const p256_batch batch = {*input, generator, pool, scratch};
  if (batch.header.checksum != p256_header_checksum(batch.header)) return;
  const u32 index = KERNEL_THREAD_INDEX / batch.header.lanes;
  const u32 lane = KERNEL_THREAD_INDEX % batch.header.lanes;
  const bool wanted = index < count;
  if (!__any_sync(WHOLE_WARP, wanted)) return;
  const u32 job = wanted ? index : count - 1;
  const p256_result result = p256_verify_lanes_var(&batch, p256_jobs(input)[job], job, lane, wanted);
  if (wanted && lane == 0) results[index] = result;
}
