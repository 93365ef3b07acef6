// Runs a program in this command's stead: it gets our signals, and we end as it does.
#pragma once

#include <string>
#include <vector>

namespace convoy::tools {

struct Ending {
  int exit_status;     // As a shell gives it: 128 and the signal, if one ended the program.
  int signal;          // 0 if none did.
  bool has_survivors;  // Whether processes that it started are still running.
};

// Searches PATH. Throws std::system_error if the program cannot be started.
Ending run_to_end(const std::vector<std::string>& command);

[[noreturn]] void end_likewise(const Ending& ending);

}  // namespace convoy::tools
