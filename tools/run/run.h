// `convoy run`: a program with Convoy switched on, and what went where.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/extension.h"
#include "tools/library.h"
#include "tools/run/child.h"

namespace convoy::tools {

struct RunReport {
  std::vector<std::string> command;
  Ending ending;
  std::size_t processes = 0;  // That loaded Convoy, or were forked and made a call.
  Counters counters;          // Summed over those.
  std::string kept_folder;    // Left in place for processes that are still running.
  std::vector<Problem> warnings;
};

// The program could not be started. The status is a shell's: 127 if it was not found, and otherwise 126.
struct NotStarted : std::runtime_error {
  NotStarted(const char* what, int status) : std::runtime_error(what), exit_status(status) {}
  int exit_status;
};

// Throws, before the program starts, if Convoy cannot be switched on without dropping a policy. Settings that
// will be ignored, and counters that cannot be read, go to `warn` at once and are in the report too.
RunReport run_with_convoy(const std::vector<std::string>& command, const std::string& application,
                          const std::function<void(const Problem&)>& warn);

std::string to_text(const RunReport& report);

}  // namespace convoy::tools
