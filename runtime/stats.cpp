#include "runtime/stats.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace convoy::runtime {
namespace {

// One write, so that the lines of processes that exit together do not mix.
bool append(const std::string& path, const std::string& line) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return false;
  const bool is_written = write(file, line.data(), line.size()) == static_cast<ssize_t>(line.size());
  return close(file) == 0 && is_written;
}

}  // namespace

void write_stats(const std::string& destination, std::span<const batch::Counters::Reading> counters) {
  std::string line;
  for (const auto& [name, value] : counters) {
    line.append(line.empty() ? "{\"" : ",\"").append(name).append("\":").append(std::to_string(value));
  }
  line += "}\n";
  if (destination != "stderr") {
    if (append(destination, line)) return;
    std::fprintf(stderr, "convoy: cannot write stats to %s: %s\n", destination.c_str(), std::strerror(errno));
  }
  std::fputs(line.c_str(), stderr);
}

}  // namespace convoy::runtime
