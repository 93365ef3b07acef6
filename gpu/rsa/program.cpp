// Chooses how many threads share each RSA request, and so which module runs a batch.
#include "gpu/rsa/program.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/engine/self_test.h"
#include "gpu/kernels/rsa/layout.h"
#include "gpu/rsa/batch.h"
#include "gpu/tuning.h"

namespace convoy::gpu {
namespace {

using rsa::RsaKind;
using rsa::RsaWorkload;

constexpr std::size_t kWarpSize = 32;
constexpr std::size_t kMostBitsInShortKernels = 2048;

// A wide team answers sooner, and a narrow one wastes less.
struct Form {
  std::size_t own_limbs;  // That a thread holds of each number.
  bool is_fp64 = false;
};

// Who shares a number. On a CPU, a team's threads would only take turns, and one thread is far faster. But
// a team divides the turns of each loop among its threads.
enum class Sharing { kWarp, kWorkGroup, kNobody };

Sharing sharing_on(const Adapter& adapter) {
  if (adapter.has_warp_shuffles) return Sharing::kWarp;
  return tuning("RSA_IN_GROUPS", adapter.is_cpu && !adapter.needs_short_kernels ? 0 : 1, 0, 1) ? Sharing::kWorkGroup
                                                                                               : Sharing::kNobody;
}

// The widest comes first. The FP64 units gain nothing on short rows, which mostly wait for their quotients.
std::vector<Form> forms_of(const RsaWorkload& workload, Sharing sharing, bool has_fast_fp64) {
  const std::size_t limbs = workload.limbs();
  if (sharing == Sharing::kNobody) return {{limbs}};
  if (sharing == Sharing::kWorkGroup) return {{4}};  // With 8, a private operation outgrows the registers.

  const bool is_fp64 = has_fast_fp64 && workload.kind() == RsaKind::kPrivate;
  // A team's size is a power of two.
  std::vector<Form> forms = {{limbs % 3 == 0 ? 6 : std::max<std::size_t>(2, limbs / kWarpSize)}};
  for (std::size_t own = 2 * forms.front().own_limbs; own <= (is_fp64 ? 16 : 8); own *= 2) {
    forms.push_back({own, is_fp64 && own >= 8});
  }
  return forms;
}

std::string entry_of(RsaKind kind) {
  constexpr const char* kEntries[] = {"rsa_public", "rsa_private", "rsa_product", "rsa_product_check"};
  return kEntries[static_cast<std::size_t>(kind)];
}

class RsaProgram final : public Program {
 public:
  RsaProgram(Runner& runner, const Adapter& adapter)
      : runner_(runner),
        sharing_(sharing_on(adapter)),
        has_fast_fp64_(adapter.has_fast_fp64 && tuning("RSA_FP64", 1, 0, 1)),
        fewest_limbs_(tuning("RSA_FEWEST_LIMBS", 2, 2, 16)),
        // A team gains nothing from its width once each of a unit's four schedulers has a warp.
        most_wide_threads_(adapter.compute_units * kWarpSize * tuning("RSA_WIDE_WARPS", 4, 0, 1 << 16)),
        group_size_(sharing_ == Sharing::kNobody
                        ? 1
                        : kWarpSize * tuning("RSA_GROUP_WARPS", sharing_ == Sharing::kWarp ? 1 : 2, 1, 8)),
        key_slots_(tuning("RSA_KEY_SLOTS", 1024, 1, 1 << 16)) {}

  // The engine's known answers make a small batch, so they would never reach the narrower forms.
  void prepare(const engine::Workload& any_workload, Channel& channel) override {
    const RsaWorkload& workload = *RsaWorkload::from(any_workload);
    const std::vector<Form> forms = forms_of(workload, sharing_, has_fast_fp64_);
    launch_of(workload, forms.front());
    for (const Form& form : std::span(forms).subspan(1)) {
      engine::check_known_answers(workload, [&](std::span<engine::Item> items) {
        run_rsa_batch(workload, items, launch_of(workload, form), cache_for(workload), channel);
      });
    }
  }

  void run(const engine::Workload& any_workload, std::span<engine::Item> items, Channel& channel) override {
    if (items.empty()) return;
    const RsaWorkload& workload = *RsaWorkload::from(any_workload);
    run_rsa_batch(workload, items, launch_of(workload, form_for(workload, items.size())), cache_for(workload), channel);
  }

  void forget_dead_keys(Channel& channel) override {
    std::unique_lock lock(mutex_);
    if (!cache_) return;
    lock.unlock();
    cache_->forget_dead_keys(channel.queue());
  }

 private:
  // The widest form for which the device has room, or else the narrowest.
  Form form_for(const RsaWorkload& workload, std::size_t requests) const {
    const std::vector<Form> forms = forms_of(workload, sharing_, has_fast_fp64_);
    for (const Form& form : forms) {
      const std::size_t threads = requests * workload.limbs() / form.own_limbs;
      if (form.own_limbs >= fewest_limbs_ && threads <= most_wide_threads_) return form;
    }
    return forms.back();
  }

  RsaLaunch launch_of(const RsaWorkload& workload, Form form) {
    if (sharing_ == Sharing::kWorkGroup) return launch_in_groups(workload, form.own_limbs);
    const Module& module = module_named((form.is_fp64 ? "rsa_fp64_" : "rsa_") + std::to_string(form.own_limbs));
    return {runner_.kernel(module, entry_of(workload.kind())), workload.limbs() / form.own_limbs,
            form.is_fp64 ? kWarpSize : group_size_};
  }

  // A work-group holds a whole number of teams. Where the kernel's largest is too small for one, each thread takes
  // twice the limbs. It never comes to one thread, which would run for seconds.
  RsaLaunch launch_in_groups(const RsaWorkload& workload, std::size_t fewest_limbs) {
    for (const std::size_t own_limbs : {fewest_limbs, 2 * fewest_limbs}) {
      const Kernel& kernel =
          runner_.kernel(module_named("rsa_group_" + std::to_string(own_limbs)), entry_of(workload.kind()));
      const std::size_t team_size = workload.limbs() / own_limbs;
      const std::size_t most =
          std::min({std::max(group_size_, team_size), kernel.largest_group(), std::size_t{RSA_LARGEST_GROUP}});
      if (team_size <= most) return {kernel, team_size, most / team_size * team_size};
    }
    throw std::runtime_error("the device's work-groups are too small for " + workload.traits().name);
  }

  RsaKeyCache* cache_for(const RsaWorkload& workload) {
    if (workload.kind() != RsaKind::kPrivate) return nullptr;
    const std::lock_guard lock(mutex_);
    return cache_ ? &*cache_ : &cache_.emplace(runner_, key_slots_);
  }

  Runner& runner_;
  const Sharing sharing_;
  const bool has_fast_fp64_;
  const std::size_t fewest_limbs_;
  const std::size_t most_wide_threads_;
  const std::size_t group_size_;
  const std::size_t key_slots_;
  std::mutex mutex_;
  std::optional<RsaKeyCache> cache_;  // Made at the first private operation.
};

// On a GPU, private operations fill the device twice over. The cheaper kinds need more to outweigh a launch.
std::size_t capacity(const engine::Workload& any_workload, const Adapter& adapter) {
  const RsaWorkload* workload = RsaWorkload::from(any_workload);
  if (!workload || (adapter.needs_short_kernels && workload->class_bits() > kMostBitsInShortKernels)) return 0;
  constexpr std::size_t kMostBytes = std::size_t{256} << 20;
  const std::size_t limbs_per_unit = adapter.is_cpu && !adapter.has_warp_shuffles ? 1024 : 4096;
  const std::size_t requests = adapter.compute_units * limbs_per_unit / workload->limbs();
  return std::min(workload->kind() == RsaKind::kPrivate ? requests : 4 * requests,
                  kMostBytes / workload->traits().item_bytes);
}

double effort(const engine::Workload& workload, const engine::Item& item) {
  return static_cast<const RsaWorkload&>(workload).multiplications(item);
}

std::unique_ptr<Program> make(Runner& runner, const Adapter& adapter) {
  return std::make_unique<RsaProgram>(runner, adapter);
}

}  // namespace

ProgramType rsa_program() { return {capacity, make, effort}; }

}  // namespace convoy::gpu
