#include "tools/run/run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "runtime/stats.h"
#include "tools/doctor/doctor.h"
#include "tools/json.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

// Holds the extended configuration, and the file that each process appends its counters to. A server's workers need
// both after they have changed user, so the folder can be entered but not listed, and the second has a secret name.
struct Workspace {
  Workspace() {
    if (!mkdtemp(folder.data())) throw std::system_error(errno, std::generic_category(), "cannot make " + folder);
    chmod(folder.c_str(), 0711);
  }
  Workspace(const Workspace&) = delete;
  ~Workspace() {
    std::error_code ignored;
    if (!is_kept) std::filesystem::remove_all(folder, ignored);
  }

  std::string add(const std::string& name, const std::string& text, mode_t mode) const {
    std::string path = folder + "/" + name;
    close(creat(path.c_str(), 0600));
    write_file(path, text);
    chmod(path.c_str(), mode);
    return path;
  }

  std::string folder = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "convoy-XXXXXX";
  bool is_kept = false;
};

// OpenSSL skips a byte-order mark only at the start of the first file, so a file that has one is copied and not
// included. The copy is no more widely readable.
std::string add_configuration(const Workspace& workspace, const Configuration& host) {
  const std::string extension = extension_of(host, module_path());
  const std::string text = runtime::text_of_file(host.path);
  if (text.starts_with("\ufeff")) {
    const auto mode = static_cast<mode_t>(std::filesystem::status(host.path).permissions());
    return workspace.add("openssl.cnf", text + "\n\n" + extension, 0600 | (mode & 0004));
  }
  return workspace.add("openssl.cnf", (host.exists ? ".include " + as_value(host.path) + "\n" : "") + extension, 0644);
}

// Each line also goes where the `stats` setting would have sent it.
void collect_stats(const std::string& path, const std::string& destination, RunReport& report) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::vector<batch::Counters::Reading> readings;
    for (const auto& [name, value] : counters_from_json(line)) {
      report.counters[name] += value;
      readings.push_back({name, value});
    }
    if (readings.empty()) continue;
    ++report.processes;
    if (!destination.empty()) runtime::write_stats(destination, readings);
  }
}

}  // namespace

RunReport run_with_convoy(const std::vector<std::string>& command, const std::string& application,
                          const std::function<void(const Problem&)>& warn) {
  const Configuration host = Configuration::active(application);
  if (const auto conflict = policy_conflict(host)) throw std::runtime_error(conflict->cause + ". " + conflict->cure);
  const runtime::Settings settings = host.settings();

  Workspace workspace;
  std::random_device random;
  const std::string stats = workspace.add(formatted("stats-%08x%08x", random(), random()), "", 0622);
  setenv("OPENSSL_CONF", add_configuration(workspace, host).c_str(), 1);
  setenv("CONVOY_STATS", stats.c_str(), 1);

  RunReport report{.command = command, .warnings = ignored_settings(host)};
  for (const Problem& warning : report.warnings) warn(warning);
  try {
    report.ending = run_to_end(command);
  } catch (const std::system_error& problem) {
    throw NotStarted(problem.what(), problem.code().value() == ENOENT ? 127 : 126);
  }
  collect_stats(stats, settings.stats, report);
  // Without the file, whatever a survivor starts later would lose the host's configuration too.
  workspace.is_kept = report.ending.has_survivors;
  if (workspace.is_kept) report.kept_folder = workspace.folder;
  return report;
}

}  // namespace convoy::tools
