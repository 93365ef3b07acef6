// The back ends of a process that uses `convoy serve`, and of the one that is it.
#pragma once

#include "core/engine/backends.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// Whether the settings send any work to a service.
bool is_client(const Settings& settings);

// Connects now, before the program enters a chroot or gives up its privileges. Once in a process and all its forks.
void connect_to_service(const Settings& settings);

void use_service(engine::Backends& backends, const Settings& settings);

// A service has no callers to run the vector code, so that becomes its device where there is no GPU.
void become_service(engine::Backends& backends, const Settings& settings);

}  // namespace convoy::runtime
