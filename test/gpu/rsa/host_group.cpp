#include "test/gpu/rsa/host_group.h"

#include <ucontext.h>

#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>

namespace {

struct WorkGroup {
  std::function<void()> kernel;
  std::vector<ucontext_t> threads;
  ucontext_t scheduler;
  u32 running;
  u32 ended;
} * group;

// What the kernels use of OpenCL C.
constexpr int CLK_LOCAL_MEM_FENCE = 1;  // NOLINT(readability-identifier-naming)
u32 get_local_id(int /*dimension*/) { return group->running; }
std::size_t get_local_size(int /*dimension*/) { return group->threads.size(); }
u32 get_group_id(int /*dimension*/) {
  const volatile u32 only = 0;
  return only;
}
void barrier(int /*fence*/) { swapcontext(&group->threads[group->running], &group->scheduler); }

#define RSA_IN_GROUPS
#define RSA_OWN_LIMBS 4
#define KERNEL_LOCAL
#define KERNEL_ENTRY static void
#define KERNEL_THREAD_INDEX get_local_id(0)
#include "gpu/kernels/rsa/operations.h"

rsa_boards local_memory;
#undef RSA_DEFINE_TEAM
#define RSA_DEFINE_TEAM(team, size) const rsa_team team = rsa_team_of(size, &local_memory)
#include "gpu/kernels/rsa/entries.cl"

void run_threads(u32 count, std::function<void()> kernel) {
  constexpr std::size_t kStackBytes = 4 << 20;  // Valgrind takes a shorter jump for one stack's growth.
  const auto stacks = std::make_unique_for_overwrite<char[]>(count * kStackBytes);
  WorkGroup own{std::move(kernel), std::vector<ucontext_t>(count)};
  group = &own;
  for (u32 i = 0; i < count; ++i) {
    getcontext(&own.threads[i]);
    own.threads[i].uc_stack = {.ss_sp = &stacks[i * kStackBytes], .ss_size = kStackBytes};
    own.threads[i].uc_link = &own.scheduler;
    const auto body = [] {
      group->kernel();
      ++group->ended;
    };
    makecontext(&own.threads[i], body, 0);
  }
  while (own.ended == 0) {
    for (own.running = 0; own.running < count; ++own.running) swapcontext(&own.scheduler, &own.threads[own.running]);
  }
  group = nullptr;
  if (own.ended != count) throw std::logic_error("only some threads reached a barrier");
}

}  // namespace

namespace convoy::test {

std::vector<std::uint32_t> run_host_group(const rsa::RsaWorkload& workload, const std::uint32_t* input,
                                          rsa_receipt* output) {
  using rsa::RsaKind;
  const auto team_size = static_cast<u32>(workload.limbs() / RSA_OWN_LIMBS);
  const u32 shape = RSA_SHAPE_REQUEST + team_size;
  local_memory = {};
  run_threads(team_size, [&] {
    if (workload.kind() == RsaKind::kPublic) rsa_public(input, output, shape);
    if (workload.kind() == RsaKind::kPrivate) rsa_private(input, nullptr, output, shape);
    if (workload.kind() == RsaKind::kProduct) rsa_product(input, output, shape);
    if (workload.kind() == RsaKind::kProductCheck) rsa_product_check(input, output, shape);
  });
  std::vector<std::uint32_t> words(sizeof local_memory / 4);
  std::memcpy(words.data(), &local_memory, sizeof local_memory);
  return words;
}

}  // namespace convoy::test
