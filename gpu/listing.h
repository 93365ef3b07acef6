// What the listing of any driver's devices needs.
#pragma once

#include <functional>
#include <string>

namespace convoy::gpu {

// Is told why a driver or a device was passed over.
using Log = std::function<void(const std::string&)>;

// Throws a std::system_error unless the process could open this many more descriptors. It opens none. Drivers remember
// a start that failed, so none is started during a shortage, and the search is tried again later.
void require_free_descriptors(int count);

}  // namespace convoy::gpu
