/* The entry points for CUDA and OpenCL alike. Each starts by checking its header, since a damaged one would send it out
 * of bounds. One that does nothing leaves results or tables that fail their own checks. */
#include "gpu/kernels/p256/verify.h"

/* One thread for each job. */
KERNEL_ENTRY KERNEL_RESIDENT_THREADS(384)
    p256_verify(KERNEL_GLOBAL const p256_header* input, KERNEL_GLOBAL p256_result* results,
                KERNEL_GLOBAL const p256_affine* generator, KERNEL_GLOBAL const p256_affine* pool,
                KERNEL_GLOBAL p256_field* scratch, u32 count) {
  const p256_batch batch = {*input, p256_jobs(input), generator, pool, scratch};
  const u32 index = KERNEL_THREAD_INDEX;
  if (index >= count || batch.header.checksum != p256_header_checksum(batch.header)) return;
  p256_claim claim = p256_open_claim_var(&batch, index);
  const p256_point sum = p256_share_of_sum_var(&batch, &claim, index, 0, 1);
  results[index] = p256_close_claim_var(&batch, &claim, sum);
}

/* One thread for each run of each job's table. A job carries its key's checksum in place of a digest, since a damaged
 * job could overwrite a table that is in use. */
KERNEL_ENTRY p256_build_tables(KERNEL_GLOBAL const p256_header* input, KERNEL_GLOBAL p256_affine* pool,
                               KERNEL_GLOBAL p256_field* scratch, u32 count) {
  const p256_header header = *input;
  if (header.checksum != p256_header_checksum(header)) return;
  const u32 window = header.slot_window;
  const u32 runs = p256_table_size(window) / p256_run_size(window);
  const u32 thread = KERNEL_THREAD_INDEX;
  if (thread / runs >= count) return;
  const p256_job job = p256_jobs(input)[thread / runs];
  p256_affine key;
  if (job.signature.digest.limb[0] != (u32)p256_key_checksum(&job.key) || job.key.slot >= header.slots) return;
  if (!p256_key_point_var(&key, &job.key)) return;
  p256_build_run_var(pool + (u64)job.key.slot * p256_table_size(window), scratch + (u64)thread * p256_run_size(window),
                     window, job.key.seal, key, thread % runs);
}
