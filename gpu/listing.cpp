#include "gpu/listing.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

namespace convoy::gpu {

void require_free_descriptors(int count) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  // From the top, because the lowest numbers are taken first.
  for (int number = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX)); count > 0 && number > 0;) {
    if (fcntl(--number, F_GETFD) < 0) --count;
  }
  if (count > 0) throw std::system_error(EMFILE, std::generic_category(), "cannot start a driver within `ulimit -n`");
}

}  // namespace convoy::gpu
