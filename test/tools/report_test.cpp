// What a benchmark's report concludes from its rows, on figures that no machine without a GPU would give.
#include "tools/bench/report.h"

#include <gtest/gtest.h>

#include "tools/bench/patience.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

struct Point {
  std::size_t size;
  double rate;
  const char* route;
};

// One core does 10 a second, and all four do 40.
Report report_of(Path path, std::initializer_list<Point> points) {
  Report report{{"<b>&processor", 4}, {{"sign", "Signing"}}};
  report.rows = {{"sign", Path::kBaseline, 1, "default provider", 10},
                 {"sign", Path::kBaseline, 4, "default provider", 40}};
  for (const auto& [size, rate, route] : points) {
    report.rows.push_back({.operation = "sign", .path = path, .size = size, .rate = rate, .routes = {{route, 1}}});
  }
  return report;
}

std::size_t crossover_of(Path path, std::initializer_list<Point> points) {
  const Report report = report_of(path, points);
  const auto crossover = report.crossover("sign", path);
  return crossover ? crossover->row->size : 0;
}

TEST(BenchReport, JobsMustBeatOneCoreAndOthersAll) {
  const auto points = {Point{1, 5, "cuda"}, Point{8, 20, "cuda"}, Point{64, 80, "cuda"}};
  EXPECT_EQ(crossover_of(Path::kJobs, points), 8U);
  EXPECT_EQ(crossover_of(Path::kThreads, points), 64U);
  EXPECT_EQ(crossover_of(Path::kArray, points), 64U);
}

TEST(BenchReport, NoiseIsNoCrossover) {
  EXPECT_EQ(crossover_of(Path::kJobs, {{1, 11, "cpu"}, {8, 12, "cpu"}}), 0U);
  EXPECT_EQ(crossover_of(Path::kJobs, {{1, 11, "cuda"}, {8, 9, "cuda"}, {64, 30, "cuda"}}), 64U);
}

TEST(BenchReport, TableShowsTheCrossover) {
  const Report report = report_of(Path::kJobs, {{1, 10, "cpu"}, {1024, 2000, "cuda"}});
  EXPECT_NE(to_text(report).find("from 1,024 at once, ahead of default provider, 1 core"), std::string::npos);
}

// Each bar of the plot as "label, width in pixels, ratio".
std::vector<std::string> bars_in(const Report& report) {
  std::vector<std::string> bars;
  std::string svg = to_svg(report);
  const auto take_between = [&](const std::string& start, const char* end) {
    svg.erase(0, svg.find(start) + start.size());
    return svg.substr(0, svg.find_first_of(end));
  };
  while (svg.find("<rect x=") != svg.npos) {
    svg.erase(0, svg.rfind("<text", svg.find("<rect x=")));
    std::string& bar = bars.emplace_back(take_between(">", "<"));
    bar += "; " + take_between("width='", ".");
    bar += "; " + take_between("'bold'>", "&<");
  }
  return bars;
}

TEST(BenchPlot, ShowsTheBestPeerAndEachPathsBestRowAgainstOpenSslOnTheSameCores) {
  Report report = report_of(Path::kArray, {{1, 50, "vector"}, {1024, 400, "vector"}, {4096, 390, "vector"}});
  report.rows.push_back({"sign", Path::kBaseline, 4, "slow peer", 80});
  report.rows.push_back({"sign", Path::kBaseline, 4, "fast peer", 120});
  report.rows.push_back({.operation = "sign", .path = Path::kJobs, .size = 64, .rate = 50});
  report.comparisons.push_back({"sign", 10, 21, 2, 100});
  EXPECT_EQ(bars_in(report),
            (std::vector<std::string>{"OpenSSL; 41; 1.0", "fast peer; 123; 3.0", "Convoy, one call at a time; 82; 2.0",
                                      "Convoy, 64 ASYNC jobs; 205; 5.0", "Convoy, arrays of 1,024; 410; 10"}));
}

TEST(BenchPlot, WithoutABaselineShowsRatesAndNoRatio) {
  Report report = report_of(Path::kArray, {{8, 400, "cuda"}});
  std::erase_if(report.rows, [](const Row& row) { return row.path == Path::kBaseline; });
  report.rows[0].hardware = Hardware::kStandIn;
  report.comparisons.push_back({"sign", 40, 80, 2, 100});
  EXPECT_EQ(bars_in(report),
            (std::vector<std::string>{"OpenSSL, one call at a time; 41; ", "Convoy, one call at a time; 82; ",
                                      "Convoy, arrays of 8 (NOT A GPU); 410; "}));
}

TEST(BenchPlot, NamesStayText) {
  EXPECT_NE(to_svg(report_of(Path::kJobs, {})).find("&#60;b&#62;&#38;processor"), std::string::npos);
}

// A device that takes `latency`, and then `each` for every item. No trial may take longer than the patience.
std::optional<Seconds> time_of_a_million_after_one(Seconds latency, Seconds each) {
  constexpr Seconds kPatience = 1.6;
  const auto rate_at = [&](std::size_t size) {
    const Seconds time = latency + each * static_cast<double>(size);
    EXPECT_LE(time, kPatience);
    return static_cast<double>(size) / time;
  };
  return time_if_too_long(1'000'000, 1, rate_at(1), kPatience, rate_at);
}

TEST(BenchSizes, LatencyAtSizeOneLeavesNoLargeSizeOut) {
  EXPECT_EQ(time_of_a_million_after_one(1.2e-3, 0.8e-6), std::nullopt);
}

TEST(BenchSizes, SlowDeviceIsSparedALargeSize) {
  EXPECT_NEAR(time_of_a_million_after_one(1e-3, 1e-3).value(), 1000, 10);
}

TEST(BenchReport, FiguresHaveThreeDigits) {
  EXPECT_EQ(with_prefix(12'345'678), "12.3 M");
  EXPECT_EQ(with_prefix(999.6), "1.00 k");
  EXPECT_EQ(with_prefix(999.4), "999");
  EXPECT_EQ(with_prefix(45e-6, "s"), "45.0 us");
  EXPECT_EQ(with_commas(1'002'003), "1,002,003");
}

}  // namespace
}  // namespace convoy::tools::bench
