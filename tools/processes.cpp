#include "tools/processes.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace convoy::tools {

std::vector<pid_t> running_processes() {
  std::vector<pid_t> processes;
  std::error_code absent;
  for (const std::filesystem::path& entry : std::filesystem::directory_iterator("/proc", absent)) {
    if (const pid_t id = std::atoi(entry.filename().c_str()); id > 0) processes.push_back(id);
  }
  return processes;
}

std::string read_of(pid_t process, const char* file) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(process) + "/" + file).rdbuf();
  return text.str();
}

}  // namespace convoy::tools
