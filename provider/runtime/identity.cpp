#include "provider/runtime/identity.h"

#include <cerrno>
#include <ctime>

#include "provider/runtime/printable.h"

namespace convoy::runtime {

std::string program_name() { return printable(program_invocation_short_name ? program_invocation_short_name : ""); }

// The fine clock takes a system call on a machine whose timer cannot be read from user space.
std::uint64_t unix_time() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return time.tv_sec;
}

}  // namespace convoy::runtime
