// Finds the processes that still run a library which an upgrade has replaced.
#include <filesystem>
#include <map>
#include <sstream>

#include "provider/runtime/printable.h"
#include "tools/doctor/doctor.h"
#include "tools/library.h"
#include "tools/processes.h"

namespace convoy::tools {
namespace {

// Whether the process has mapped another libconvoy from the same folder. The kernel adds " (deleted)" to the name of
// one that was removed or overwritten.
bool has_replaced_library(pid_t process, const std::filesystem::path& library) {
  const std::string any_version = " " + (library.parent_path() / "libconvoy.so").native();
  std::istringstream mappings(read_of(process, "maps"));
  for (std::string line; std::getline(mappings, line);) {
    if (line.find(any_version) != std::string::npos && !line.ends_with(library.native())) return true;
  }
  return false;
}

}  // namespace

void note_old_libraries(Diagnosis& diagnosis) {
  const std::filesystem::path library = std::filesystem::canonical(module_path());
  std::map<std::string, std::string> ids_by_program;
  for (const pid_t process : running_processes()) {
    if (!has_replaced_library(process, library)) continue;
    const std::string name = read_of(process, "comm");
    std::string& ids = ids_by_program[runtime::printable(name.substr(0, name.rfind('\n')))];
    ids.append(ids.empty() ? "" : ", ").append(std::to_string(process));
  }
  for (const auto& [program, ids] : ids_by_program) {
    diagnosis.notes.push_back(std::string(program).append(" (pid ").append(ids).append(
        ") still has the library that was installed before this one. Restart it to use this one"));
  }
}

}  // namespace convoy::tools
