#include "tools/run/run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "provider/runtime/live/recorder.h"
#include "provider/runtime/live/segment.h"
#include "provider/runtime/service.h"
#include "tools/counter_tables.h"
#include "tools/doctor/doctor.h"
#include "tools/service_probe.h"
#include "tools/stats/totals.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

// Holds the extended configuration, and a folder for live counters. A server's workers need both after they have
// changed user, so this can be entered but not listed, and the second has a secret name.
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

  std::string add_counters() const {
    std::random_device random;
    std::string path = folder + formatted("/counters-%08x%08x", random(), random());
    std::filesystem::create_directory(path);
    chmod(path.c_str(), 01733);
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

void collect_counters(const Totals& totals, RunReport& report) {
  for (const auto& [name, program] : totals.programs) {
    report.processes += program.processes;
    for (const auto& [counter, value] : program.counters()) report.counters[counter] += value;
  }
}

}  // namespace

RunReport run_with_convoy(const std::vector<std::string>& command, const std::string& application,
                          const std::function<void(const Problem&)>& warn) {
  const Configuration host = Configuration::active(application);
  if (const auto conflict = policy_conflict(host)) throw std::runtime_error(conflict->cause + ". " + conflict->cure);
  const runtime::Settings settings = host.settings();  // Refuses a bad one.

  Workspace workspace;
  const std::string counters = workspace.add_counters();
  setenv("OPENSSL_CONF", add_configuration(workspace, host).c_str(), 1);
  setenv(runtime::live::kRunVariable, counters.c_str(), 1);

  RunReport report{.command = command, .warnings = ignored_settings(host)};
  if (runtime::is_client(settings)) {
    if (auto problem = ServiceProbe(settings).problem()) report.warnings.push_back(std::move(*problem));
  }
  for (const Problem& warning : report.warnings) warn(warning);
  try {
    report.ending = run_to_end(command);
  } catch (const std::system_error& problem) {
    throw NotStarted(problem.what(), problem.code().value() == ENOENT ? 127 : 126);
  }
  std::error_code absent;  // The program may have emptied the folder of temporary files.
  const Totals totals = std::filesystem::exists(counters, absent) ? read_totals(counters) : Totals();
  collect_counters(totals, report);
  for (const auto& [file, cause] : totals.skipped) {
    warn(report.warnings.emplace_back(
        Problem{"counters_left_out", std::string("the report leaves out ").append(file).append(": ").append(cause),
                "If it is another user's, run this command as that user"}));
  }
  // Without the file, whatever a survivor starts later would lose the host's configuration too.
  workspace.is_kept = report.ending.has_survivors;
  if (workspace.is_kept) report.kept_folder = workspace.folder;
  if (!workspace.is_kept) std::ranges::for_each(totals.segments, runtime::live::remove_segment);
  return report;
}

std::string to_text(const RunReport& report) {
  const std::string reasons = table_of_reasons(report.counters);
  std::string text = "convoy: what went where, in " + count_of_processes(report.processes) + "\n" +
                     table_of_routes(report.counters) +
                     (reasons.empty() ? "" : "convoy: why calls stayed on the CPU\n") + reasons;
  if (report.processes == 0) {
    text =
        "convoy: no process reported. One reports if it reads OPENSSL_CONF with the system's OpenSSL 3.\n"
        "  `convoy run -- convoy doctor` checks the configuration that it was given.\n";
  }
  if (report.kept_folder.empty()) return text;
  return text + "convoy: some processes are still running. They use " + report.kept_folder +
         ", so remove it after they end. Until then, `convoy stats` can read the folder of counters in it.\n";
}

}  // namespace convoy::tools
