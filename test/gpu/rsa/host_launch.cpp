#include "test/gpu/rsa/host_launch.h"

#include <ucontext.h>

#include <array>
#include <cstring>

#include "gpu/rsa/packing.h"
#include "test/gpu/rsa/host_group.h"

#define RSA_OWN_LIMBS 64
#define KERNEL_ENTRY static void
#define KERNEL_THREAD_INDEX 0
#include "gpu/kernels/rsa/entries.cl"

namespace convoy::test {

using rsa::RsaKind;

static_assert(32 * RSA_OWN_LIMBS == kHostKernelBits);

HostLaunch::HostLaunch(const rsa::RsaWorkload& workload, const engine::Item& item)
    : workload_(workload),
      kind_(workload.kind()),
      item_(item),
      output_((sizeof(rsa_receipt) + 4 * workload.limbs()) / 8) {
  const auto limbs = static_cast<u32>(workload.limbs());
  const rsa::Limbs operands = rsa::rsa_operands(item);
  const u32 key_offset = sizeof(rsa_task) / 4;
  const auto operand_offset = static_cast<u32>(key_offset + gpu::packed_key_words(workload));
  rsa_task task = {1, key_offset, 0, operand_offset, static_cast<u32>(operands.size() / limbs)};
  task.seal = rsa_task_seal(&task, limbs);
  input_.resize(operand_offset + operands.size());
  std::memcpy(input_.data(), &task, sizeof task);
  gpu::pack_key(std::span(input_).subspan(key_offset), workload, rsa::rsa_key_of(item));
  std::ranges::copy(operands, &input_[operand_offset]);
}

void HostLaunch::run() {
  auto* output = reinterpret_cast<rsa_receipt*>(output_.data());
  const u32 shape = RSA_SHAPE_REQUEST + 1;
  if (kind_ == RsaKind::kPublic) rsa_public(input_.data(), output, shape);
  if (kind_ == RsaKind::kPrivate) rsa_private(input_.data(), nullptr, output, shape);
  if (kind_ == RsaKind::kProduct) rsa_product(input_.data(), output, shape);
  if (kind_ == RsaKind::kProductCheck) rsa_product_check(input_.data(), output, shape);
}

std::vector<std::uint32_t> HostLaunch::run_and_keep_stack() {
  static std::array<std::uint32_t, 1 << 15> stack;
  static HostLaunch* current;
  stack.fill(0);
  current = this;
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack.data(), .ss_size = sizeof stack};
  callee.uc_link = &caller;
  makecontext(
      &callee, [] { current->run(); }, 0);
  swapcontext(&caller, &callee);
  return {stack.begin(), stack.end()};
}

std::vector<std::uint32_t> HostLaunch::run_in_group() {
  return run_host_group(workload_, input_.data(), reinterpret_cast<rsa_receipt*>(output_.data()));
}

void HostLaunch::deliver() const {
  const auto* receipt = reinterpret_cast<const rsa_receipt*>(output_.data());
  const void* answer = kind_ == RsaKind::kProductCheck ? static_cast<const void*>(&receipt->verdict) : receipt + 1;
  std::memcpy(item_.result.data(), answer, item_.result.size());
}

}  // namespace convoy::test
