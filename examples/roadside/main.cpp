// A V2X roadside unit under load: its options and its report.
#include <CLI/CLI.hpp>
#include <cinttypes>
#include <cstdio>

#include "examples/roadside/unit.h"

namespace {

constexpr int kWrongVerdict = 1;
constexpr int kCannotRun = 2;

void print(const roadside::Score& score, const roadside::Load& load) {
  const auto verified = static_cast<double>(score.verified);
  if (load.warm_up_seconds > 0) std::printf("warm-up   %g s, left out of these figures\n", load.warm_up_seconds);
  std::printf("verified  %" PRIu64 ", of which %" PRIu64 " forged\n", score.verified, score.forged);
  std::printf("dropped   %" PRIu64 "\n", score.dropped);
  std::printf("rate      %.0f/s, of %.0f/s offered\n", verified / score.seconds, load.rate);
  std::printf("latency   p50 %.2f ms, p99 %.2f ms\n", score.latency_ms(0.5), score.latency_ms(0.99));
  for (const auto& [route, count] : score.routes) {
    if (count == 0) continue;
    std::printf("route     %s %" PRIu64 " (%.1f%%)\n", route.c_str(), count,
                100 * static_cast<double>(count) / verified);
  }
  std::printf("wrong     %" PRIu64 "\n", score.wrong);
}

// CLI::Range lets NaN through.
CLI::Validator between(double least, double most) {
  const auto is_number = [](const std::string& text) {
    return std::isnan(std::strtod(text.c_str(), nullptr)) ? text + " is not a number" : "";
  };
  return CLI::Range(least, most) & CLI::Validator(is_number, "");
}

int run(int argc, char** argv) {
  roadside::Load load;
  std::size_t vehicles = 320;
  std::string recording;
  CLI::App app("Verifies V2X traffic as it arrives. Exits with 1 after a wrong verdict, and with 2 if it cannot run.");
  app.option_defaults()->always_capture_default();
  CLI::Option* replay = app.add_option("recording", recording, "JSON messages to replay, in place of simulated ones");
  app.add_option("--vehicles", vehicles, "Simulated vehicles")->check(CLI::Range(1, 10'000))->excludes(replay);
  app.add_option("--rate", load.rate, "Messages a second")->check(between(1, 5e6));
  app.add_option("--seconds", load.seconds, "How long messages arrive")->check(between(0.01, 3600));
  app.add_option("--forged", load.forged_percent, "Percentage of messages forged")->check(between(0, 100));
  app.add_option("--gather-ms", load.gather_ms, "How long a message waits for others")->check(between(0, 100));
  app.add_option("--warm-up", load.warm_up_seconds, "Seconds of unscored work before the run")->check(between(0, 60));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kCannotRun;
  }

  roadside::Traffic traffic = *replay ? roadside::read_recording(recording) : roadside::simulate(vehicles);
  std::printf("traffic   %zu messages from %zu signers\n", traffic.messages.size(), traffic.signers.size());
  const roadside::Score score = roadside::serve(std::move(traffic), load);
  print(score, load);
  if (score.wrong == 0) return 0;
  std::fprintf(stderr, "roadside: the first wrong verdict was on %s\n", score.first_wrong.c_str());
  return kWrongVerdict;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "roadside: %s\n", error.what());
    return kCannotRun;
  }
}
