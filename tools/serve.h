// `convoy serve`: one process that owns the devices, and batches the calls of all its clients.
#pragma once

#include <string>

namespace convoy::tools::serve {

struct Options {
  std::string socket;  // Needless if systemd has passed one.
  std::string group;   // Whose members may connect. Empty for the service's own.
};

// Takes its settings from the CONVOY_* variables, and returns on SIGTERM or SIGINT. Throws if it cannot start.
void run_service(const Options& options);

}  // namespace convoy::tools::serve
