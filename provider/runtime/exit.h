// Lets a process that has started a driver end as it would have without one. Workers must leave the driver before its
// exit handlers tear it down, and its threads must not keep the process alive.
#pragma once

#include "core/engine/backends.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// Adds to the back ends what must happen as their drivers start. It makes no system call until one does.
void prepare_for_exit(engine::Backends& backends, const Settings& settings);

// For each thread that uses the engine, since any of them may call exit.
void prepare_thread_for_exit();

// Must live while `auto` loads OpenCL's drivers, so that callers prepare for their exit handlers.
struct SearchingOpenCl {
  SearchingOpenCl();
  SearchingOpenCl(const SearchingOpenCl&) = delete;
  ~SearchingOpenCl();
};

}  // namespace convoy::runtime
