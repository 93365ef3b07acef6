#include "tools/bench/other_programs.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>

namespace convoy::tools::bench {

OtherPrograms::Reading OtherPrograms::read() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  Reading reading{.available = static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line);) {
    int processor = 0;
    double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, hard = 0, soft = 0, stolen = 0;
    const int found = std::sscanf(line.c_str(), "cpu%d %lf %lf %lf %lf %lf %lf %lf %lf", &processor, &user, &nice,
                                  &system, &idle, &waiting, &hard, &soft, &stolen);
    if (line.starts_with("cpu ") || found != 9 || !CPU_ISSET(processor, &allowed)) continue;
    ++reading.processors;
    reading.all += tick * (user + nice + system + idle + waiting + hard + soft + stolen);
    reading.available += tick * (idle + waiting + hard + soft);  // A GPU's interrupts are the benchmark's own.
  }
  return reading;
}

std::optional<double> OtherPrograms::cores_taken(std::size_t cores) {
  constexpr engine::Seconds kShortest = 0.3;
  const Reading now = read();
  const engine::Seconds elapsed = (now.all - last_.all) / static_cast<double>(std::max<std::size_t>(now.processors, 1));
  if (elapsed < kShortest) return std::nullopt;
  const double free = (now.available - last_.available) / elapsed;
  last_ = now;
  return std::max(0.0, static_cast<double>(cores) - free);
}

}  // namespace convoy::tools::bench
