// The `convoy` command's arguments, output and exit status.
#include <openssl/crypto.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>

#include "convoy/convoy.h"
#include "tools/bench/bench.h"
#include "tools/json.h"
#include "tools/reference.h"
#include "tools/serve.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

constexpr int kBadUsage = 2;
constexpr int kRefusedToRun = 125;  // As env and timeout have it.

struct Arguments {
  bool json = false;
  std::string application = "openssl_conf";
  std::vector<std::string> command;
  std::string report_file;
  std::string folder;
  bool prometheus = false;
  bool watch = false;
  serve::Options serve;
  bench::Options bench;
  std::string bench_stem = "convoy-bench";

  template <class Report>
  std::string render(const Report& report) const {
    return json ? to_json(report) : to_text(report);
  }
};

[[noreturn]] void doctor(const Arguments& arguments) {
  const Diagnosis diagnosis = diagnose(arguments.application);
  std::cout << arguments.render(diagnosis) << std::flush;
  std::_Exit(diagnosis.problems.empty() ? EXIT_SUCCESS : EXIT_FAILURE);  // A hung driver would hang `exit` too.
}

// Standard output is the program's.
[[noreturn]] void run(const Arguments& arguments) {
  const std::string& file = arguments.report_file;
  if (!file.empty()) write_file(file, "");
  const RunReport report = run_with_convoy(arguments.command, arguments.application, [&](const Problem& warning) {
    if (!arguments.json || !file.empty()) std::cerr << "convoy: " << warning.cause << ". " << warning.cure << "\n";
  });
  if (file.empty()) std::cerr << arguments.render(report);
  if (!file.empty()) write_file(file, arguments.render(report));
  end_likewise(report.ending);
}

void stats(const Arguments& arguments) {
  constexpr const char* kClearScreen = "\033[H\033[2J";
  const bool is_table = !arguments.json && !arguments.prometheus;
  for (std::optional<Totals> earlier; std::cout; sleep(1)) {
    Totals totals = read_totals(arguments.folder);
    if (arguments.watch && is_table) std::cout << (isatty(STDOUT_FILENO) ? kClearScreen : "\n");
    if (is_table) std::cout << to_text(totals, earlier ? &*earlier : nullptr);
    if (!is_table) std::cout << (arguments.prometheus ? to_prometheus(totals) : to_json(totals));
    if (std::cout.flush() && !arguments.watch) return;
    earlier = std::move(totals);
  }
  throw std::runtime_error("cannot write the report");
}

void benchmark(const Arguments& arguments) {
  setenv("OPENSSL_CONF", "/dev/null", 1);  // The host's limits and live counters are not for benchmarks.
  const bench::Report report = run_benchmarks(arguments.bench, [&](const bench::Report& so_far) {
    write_file(arguments.bench_stem + ".txt", to_text(so_far));
    write_file(arguments.bench_stem + ".json", to_json(so_far));
    write_file(arguments.bench_stem + ".svg", to_svg(so_far));
  });
  std::cout << arguments.render(report) << std::flush;
  std::cerr << "convoy: wrote " << arguments.bench_stem << ".txt, .json and .svg\n";
  if (!report.failures.empty()) throw CLI::RuntimeError(EXIT_FAILURE);
}

CLI::App* add_command(CLI::App& app, const char* name, const char* description, Arguments& arguments) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_flag("--json", arguments.json, "Report in JSON");
  return command;
}

void add_application_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--application", arguments.application, "The key that names the program's section of openssl.cnf")
      ->type_name("KEY")
      ->capture_default_str()
      ->check([](const std::string& key) {
        const bool is_key = !key.empty() && std::ranges::all_of(key, [](unsigned char letter) {
          return std::isalnum(letter) || letter == '_';
        });
        return is_key ? "" : "a key has only letters, digits and underscores";
      });
}

void add_doctor(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "doctor", "Check the OpenSSL configuration and test the devices", arguments);
  add_application_option(*command, arguments);
  command->callback([&] { doctor(arguments); });
}

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "run", "Run a program with Convoy on, and say what went where", arguments);
  add_application_option(*command, arguments);
  command->add_option("-o,--output", arguments.report_file, "Report to this file, not to stderr")->type_name("FILE");
  command->footer("The program and its arguments follow --, as in:\n  convoy run -- openssl speed -elapsed ecdsap256");
  command->allow_extras()->callback([&, command] {
    if (command->remaining_size() > 0) {
      throw CLI::ValidationError(command->remaining().front(), "not an option. The program goes after --");
    }
    if (arguments.command.empty()) throw CLI::RequiredError("A program, as in `convoy run -- PROGRAM...`,");
    run(arguments);
  });
}

void add_stats(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "stats", "Show the live counters of running and ended programs", arguments);
  command->add_option("folder", arguments.folder, "The one that the setting live_stats names")->required();
  command->add_flag("--prometheus", arguments.prometheus, "Report in Prometheus's text format")->excludes("--json");
  command->add_flag("--watch", arguments.watch, "Report again every second");
  command->callback([&] { stats(arguments); });
}

void add_serve(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("serve", "Own the devices, and batch the calls of every process on the host");
  command->add_option("--socket", arguments.serve.socket, "Listen on this Unix socket")->type_name("PATH");
  command->add_option("--group", arguments.serve.group, "Admit this group's members, as well as this user");
  command->footer("Settings come from the CONVOY_* variables. A program uses the service if it has `service = PATH`.");
  command->callback([&] { serve::run_service(arguments.serve); });
}

void add_bench(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "bench", "Measure throughput and latency against the CPU's best", arguments);
  bench::Options& options = arguments.bench;
  // First, so that the other options override it.
  command->add_flag_callback(
      "--quick", [&] { options = bench::Options::quick(); }, "Only see that it all runs");
  command->add_option("operations", options.operations, "Names, or parts of names (default: all)")
      ->check([](const std::string& filter) {
        return bench::operations_matching(filter).empty() ? "none is named like " + filter : "";
      });
  const auto add_list = [&](const char* name, auto& values, const char* description) {
    return command->add_option(name, values, description)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--paths", options.paths, "What to measure (default: all)")
      ->check(CLI::IsMember(std::vector<std::string>(bench::kPathNames.begin(), bench::kPathNames.end())));
  add_list("--callers", options.callers, "Numbers of jobs and threads")
      ->capture_default_str()
      ->check(CLI::Range(1, int{bench::kMostCallers}).description(""));
  add_list("--sizes", options.sizes, "Sizes of arrays and batches")
      ->capture_default_str()
      ->check(CLI::Range(1, int{bench::kLargestArray}).description(""));
  command->add_option("--seconds", options.seconds, "For each row")
      ->capture_default_str()
      ->check([](const std::string& text) {
        const double seconds = std::strtod(text.c_str(), nullptr);
        return seconds >= 0.001 && seconds <= 10 ? "" : "it takes a number from 0.001 to 10";
      });
  command
      ->add_option("--rounds", options.rounds, "Take so many turns with the default provider in each row, for a ratio")
      ->check(CLI::Range(1, 1000).description(""));
  command->add_option("-o,--output", arguments.bench_stem, "Write STEM.txt, STEM.json and STEM.svg")
      ->type_name("STEM")
      ->capture_default_str();
  const std::string footer = "Settings come from the CONVOY_* variables. The operations, and an item of each, are:\n" +
                             bench::describe_operations();
  command->footer(footer)->callback([&] { benchmark(arguments); });
}

void add_help_and_version(CLI::App& app) {
  const std::string version = std::string("convoy ") + convoy_version();
  app.set_version_flag("--version", version);
  app.add_subcommand("version", "Print the version")->callback([version] { std::cout << version << "\n"; });

  CLI::App* help = app.add_subcommand("help", "Describe this program, or one of its subcommands");
  const CLI::Option* topic = help->add_option("subcommand", "The one to describe");
  const CLI::Option* markdown = help->add_flag("--markdown")->group("");  // For the man page.
  help->callback([&app, topic, markdown] {
    const auto named = app.get_subcommands([&](CLI::App* each) { return each->check_name(topic->as<std::string>()); });
    if (*topic && named.empty()) throw CLI::ValidationError(topic->as<std::string>(), "no subcommand has this name");
    if (*markdown) std::cout << reference_of(app);
    if (*topic) std::cout << named.front()->help(app.get_name());
    if (!*markdown && !*topic)
      std::cout << app.get_formatter()->make_help(&app, app.get_name(), CLI::AppFormatMode::Normal);
  });
}

int fail(const Arguments& arguments, const std::exception& problem, std::ostream& report, int status) {
  if (arguments.json) report << error_json(problem.what());
  if (!arguments.json) std::cerr << "convoy: " << problem.what() << "\n";
  return status;
}

int run_command_line(std::span<char*> words) {
  Arguments arguments;
  CLI::App app(
      "Convoy is an OpenSSL provider that speeds up ECDSA P-256 and RSA, with the processor's\n"
      "vector instructions or a GPU. To see whether a program gains: convoy run -- PROGRAM",
      "convoy");
  app.add_flag("--json", arguments.json, "Report in JSON");
  app.require_subcommand(1);
  add_doctor(app, arguments);
  add_run(app, arguments);
  add_stats(app, arguments);
  add_bench(app, arguments);
  add_serve(app, arguments);
  add_help_and_version(app);

  // The program's words bypass CLI11, which would read one such as [a,b] as a list.
  auto divider = std::ranges::find(words, std::string_view("--"));
  if (std::find(words.begin(), divider, std::string_view("run")) == divider) divider = words.end();
  if (divider != words.end()) arguments.command.assign(divider + 1, words.end());
  try {
    app.parse(static_cast<int>(divider - words.begin()), words.data());
    return EXIT_SUCCESS;
  } catch (const CLI::RuntimeError& reported) {
    return reported.get_exit_code();
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? EXIT_SUCCESS : kBadUsage;
  } catch (const NotStarted& problem) {
    return fail(arguments, problem, std::cerr, problem.exit_status);
  } catch (const std::exception& problem) {
    if (app.got_subcommand("run")) return fail(arguments, problem, std::cerr, kRefusedToRun);
    return fail(arguments, problem, std::cout, EXIT_FAILURE);
  }
}

}  // namespace
}  // namespace convoy::tools

int main(int count, char** words) {
  // The host's configuration is what this command examines, so it must not act on the command itself.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  try {
    return convoy::tools::run_command_line({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& problem) {
    std::cerr << "convoy: " << problem.what() << "\n";
    return EXIT_FAILURE;
  }
}
