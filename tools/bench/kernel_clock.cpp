#include "tools/bench/kernel_clock.h"

#include "core/engine/self_test.h"

namespace convoy::tools::bench {
namespace {

gpu::Adapter timed(gpu::Adapter adapter, engine::Seconds& spent) {
  adapter.open = [open_timed = adapter.open_timed, &spent] { return open_timed(spent); };
  return adapter;
}

}  // namespace

KernelClock::KernelClock(const gpu::Adapter& adapter, const engine::Workload& workload)
    : workload_(workload), device_(timed(adapter, spent_)), streams_(device_.open()) {
  engine::self_test(*streams_.front(), workload, capacity());
  is_ticking_ = spent_ > 0;
}

engine::Seconds KernelClock::run(std::span<engine::Item> items) {
  spent_ = 0;
  streams_.front()->run(workload_, items);
  return spent_;
}

}  // namespace convoy::tools::bench
