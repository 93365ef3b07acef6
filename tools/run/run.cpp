#include "tools/run/run.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "provider/runtime/live/recorder.h"
#include "provider/runtime/service.h"
#include "tools/counter_tables.h"
#include "tools/doctor/doctor.h"
#include "tools/run/workspace.h"
#include "tools/service_probe.h"
#include "tools/stats/totals.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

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
  const std::string& counters = workspace.counters();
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
  if (report.ending.has_survivors) {
    workspace.keep();
    report.kept_folder = workspace.folder();
  }
  return report;
}

std::string to_text(const RunReport& report) {
  const std::string reasons = table_of_reasons(report.counters);
  std::string text = "convoy: what went where, in " + count_of_processes(report.processes) + "\n" +
                     table_of_routes(report.counters) +
                     (reasons.empty() ? "" : "convoy: why OpenSSL answered calls itself\n") + reasons;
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
