#include "provider/runtime/stats.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/base/fork.h"
#include "core/base/lasting.h"
#include "provider/runtime/identity.h"
#include "provider/runtime/printable.h"

namespace convoy::runtime {
namespace {

constexpr int kClosed = -1;

// A pipe that nobody reads must not hold up the program.
int open_to_append(const std::string& path) {
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
}

// A sandbox that refuses fstat, as sshd's does, may also answer a write to a file with a fatal signal.
bool is_sandboxed(int descriptor, struct stat& status) { return fstat(descriptor, &status) != 0 && errno != EBADF; }

class StatsFile {
 public:
  explicit StatsFile(const std::string& path) {
    getrlimit(RLIMIT_FSIZE, &size_limit_);
    // A pipe is left for the exit, since its reader would wait for as long as a daemon held it.
    if (path == "stderr" || (stat(path.c_str(), &opened_) == 0 && S_ISFIFO(opened_.st_mode))) return;
    const int file = open_to_append(path);
    error_at_load_ = file == kClosed ? errno : 0;
    if (file == kClosed) return;
    // A program that starts without its standard streams expects their numbers to be free.
    if (fstat(file, &opened_) == 0) descriptor_ = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
  }

  const std::string& program() const { return program_; }

  // Returns 0, or why the file cannot be written.
  int append(const std::string& path, const std::string& line) const {
    if (error_at_load_ != 0) return error_at_load_;
    struct stat now {};
    if (descriptor_ != kClosed) {
      if (is_sandboxed(descriptor_, now)) return 0;
      // Daemons close descriptors, and then reuse their numbers.
      const bool is_ours = now.st_dev == opened_.st_dev && now.st_ino == opened_.st_ino && now.st_nlink > 0;
      if (is_ours) return write_line(descriptor_, now, line);
    }
    const int file = open_to_append(path);
    if (file == kClosed) return errno;
    const int error = fstat(file, &now) == 0 ? write_line(file, now, line) : errno;
    close(file);
    return error;
  }

 private:
  // One write, so that the lines of processes that exit together do not mix.
  int write_line(int file, const struct stat& status, const std::string& line) const {
    if (S_ISREG(status.st_mode) && status.st_size + line.size() > size_limit_.rlim_cur) return EFBIG;  // Or SIGXFSZ.
    const ssize_t written = write(file, line.data(), line.size());
    if (written < 0) return errno;
    return written == static_cast<ssize_t>(line.size()) ? 0 : ENOSPC;
  }

  std::string program_ = program_name();
  int descriptor_ = kClosed;
  int error_at_load_ = 0;
  struct stat opened_ {};
  rlimit size_limit_{RLIM_INFINITY, RLIM_INFINITY};
};

const StatsFile& stats_file(const std::string& destination) {
  static Lasting<StatsFile> lasting;
  return lasting.get([&] { return StatsFile(destination); });
}

}  // namespace

void open_stats(const std::string& destination) {
  if (!destination.empty()) stats_file(destination);
}

void write_stats(const std::string& destination, std::span<const engine::Counters::Reading> counters) {
  const StatsFile& file = stats_file(destination);
  std::string line = "{";
  for (const auto& [name, value] : counters) line += '"' + name + "\":" + std::to_string(value) + ',';
  line += "\"time\":" + std::to_string(unix_time()) + ",\"pid\":" + std::to_string(process_id()) +
          ",\"program\":" + in_quotes(file.program()) + "}\n";
  if (destination != "stderr") {
    const int error = file.append(destination, line);
    if (error == 0) return;
    // Not strerror, which may open a file of translations.
    const char* cause = strerrordesc_np(error);
    line = "convoy: cannot write stats to " + destination + ": " + (cause ? cause : "") + "\n" + line;
  }
  struct stat status {};
  if (!is_sandboxed(STDERR_FILENO, status)) std::fputs(line.c_str(), stderr);
}

}  // namespace convoy::runtime
