// What /proc shows of the host's processes.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace convoy::tools {

std::vector<pid_t> running_processes();

// One of a process's files. Empty if it has ended, or is another user's.
std::string read_of(pid_t process, const char* file);

}  // namespace convoy::tools
