// Lets a process that has started a driver exit cleanly. Workers must leave the driver before its exit handlers tear it
// down.
#pragma once

#include "core/engine/backends.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// Adds to the back ends what must happen as their drivers start. It makes no system call until one does.
void prepare_for_exit(engine::Backends& backends, const Settings& settings);

// For each thread that uses the engine, in case it is the main one and another has loaded the library.
void prepare_thread_for_exit();

}  // namespace convoy::runtime
