// Shares one piece of work among threads that last as long as it does.
#pragma once

#include <cstddef>
#include <functional>

namespace convoy {

// Runs `work` on the calling thread and on up to `size` - 1 new ones, and returns when all have ended. Each must take
// part after part until none is left, since the team is smaller if the process may start no more threads. If any
// throws, so does this.
void run_team(std::size_t size, const std::function<void()>& work);

}  // namespace convoy
