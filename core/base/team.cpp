#include "core/base/team.h"

#include <atomic>
#include <exception>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/threads.h"

namespace convoy {

void run_team(std::size_t size, const std::function<void()>& work) {
  const CancellationDeferred deferred;
  std::atomic<bool> is_all_taken = false, has_failed = false;
  std::exception_ptr failure;
  const auto take_part = [&] {
    try {
      work();
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
    is_all_taken = true;
  };
  std::vector<Thread> others;
  try {
    while (others.size() + 1 < size && !is_all_taken) others.emplace_back(take_part);
  } catch (const std::exception&) {
    // A smaller team does the same work.
  }
  take_part();
  for (Thread& other : others) other.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace convoy
