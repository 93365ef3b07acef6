#include "tools/run/workspace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>

#include "provider/runtime/live/segment.h"
#include "tools/processes.h"
#include "tools/stats/totals.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

std::vector<int> segments_named_in(const std::string& counters) {
  std::error_code absent;  // The program may have emptied the folder of temporary files.
  return std::filesystem::exists(counters, absent) ? read_totals(counters).segments : std::vector<int>();
}

}  // namespace

Workspace::Workspace() : folder_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "convoy-XXXXXX") {
  std::random_device random;
  const std::string secret = formatted("/counters-%08x%08x", random(), random());
  if (!mkdtemp(folder_.data())) throw std::system_error(errno, std::generic_category(), "cannot make " + folder_);
  counters_ = folder_ + secret;
  start_janitor();
  chmod(folder_.c_str(), 0711);
  mkdir(counters_.c_str(), 0700);
  chmod(counters_.c_str(), 01733);
}

Workspace::~Workspace() {
  if (!is_kept_) remove();
  if (janitor_ > 0 && kill(janitor_, SIGKILL) == 0) waitpid(janitor_, nullptr, __WCLONE);
  close(lifeline_);
}

std::string Workspace::add(const std::string& name, const std::string& text, mode_t mode) const {
  std::string path = folder_ + "/" + name;
  close(creat(path.c_str(), 0600));
  write_file(path, text);
  chmod(path.c_str(), mode);
  return path;
}

// A child that is made without an exit signal is hidden from `wait`, so it is not taken for a survivor of the program.
void Workspace::start_janitor() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  janitor_ = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (janitor_ == 0) clean_up_after_death(ends[0]);
  if (janitor_ > 0) setpgid(janitor_, janitor_);  // Whatever kills this whole group of processes must spare it.
  close(ends[0]);
  lifeline_ = ends[1];
}

// It holds no stream of the program's, whose readers would wait for it. A process that is in the middle of exec shows
// no variables, so two looks in a row must agree.
void Workspace::clean_up_after_death(int lifeline) const {
  constexpr useconds_t kShortestPause = 20'000, kLongestPause = 1'000'000;
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  for (char none = 0; read(STDIN_FILENO, &none, 1) != 0;) {
  }
  try {
    useconds_t pause = kShortestPause;
    for (int idle_looks = 0; idle_looks < 2; pause = std::min(pause + pause / 4, kLongestPause)) {
      usleep(idle_looks > 0 ? kShortestPause : pause);
      idle_looks = is_in_use() ? 0 : idle_looks + 1;
    }
    remove();
  } catch (const std::exception&) {
    // Nobody is left to tell.
  }
  _exit(0);
}

// A process that has loaded Convoy has its counters, and one that may yet do so has the variable that names them.
bool Workspace::is_in_use() const {
  const auto names_them = [&](pid_t process) {
    return read_of(process, "environ").find(counters_) != std::string::npos;
  };
  return std::ranges::any_of(segments_named_in(counters_), runtime::live::is_attached) ||
         std::ranges::any_of(running_processes(), names_them);
}

void Workspace::remove() const {
  try {
    std::ranges::for_each(segments_named_in(counters_), runtime::live::remove_segment);
  } catch (const std::exception&) {
    // The next process that makes a segment removes those whose files are gone.
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace convoy::tools
