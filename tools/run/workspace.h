// The temporary folder of `convoy run`, which holds the extended configuration and a folder for live counters.
#pragma once

#include <sys/types.h>

#include <string>

namespace convoy::tools {

// A server's workers need both after they have changed user, so the folder can be entered but not listed, and the one
// for counters has a secret name. If this process is killed, another removes it all once the program has no more use
// for it.
class Workspace {
 public:
  // Only while this process has one thread.
  Workspace();
  Workspace(const Workspace&) = delete;
  ~Workspace();

  const std::string& folder() const { return folder_; }
  const std::string& counters() const { return counters_; }

  // Returns the file's path.
  std::string add(const std::string& name, const std::string& text, mode_t mode) const;

  // Leaves it for processes that are still running.
  void keep() { is_kept_ = true; }

 private:
  void start_janitor();
  [[noreturn]] void clean_up_after_death(int lifeline) const;
  bool is_in_use() const;
  void remove() const;

  std::string folder_;
  std::string counters_;
  pid_t janitor_ = -1;
  int lifeline_ = -1;  // The janitor reads the other end of this pipe, which closes however this process ends.
  bool is_kept_ = false;
};

}  // namespace convoy::tools
