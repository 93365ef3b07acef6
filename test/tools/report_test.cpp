// What a benchmark's report concludes from its rows, on figures that no machine without a GPU would give.
#include "tools/bench/report.h"

#include <gtest/gtest.h>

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
  Report report{{"<b>&processor", 4}};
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

TEST(BenchReport, TableAndPlotShowTheCrossoverAndNamesStayText) {
  const Report report = report_of(Path::kJobs, {{1, 10, "cpu"}, {1024, 2000, "cuda"}});
  EXPECT_NE(to_text(report).find("from 1,024 at once, ahead of default provider, 1 core"), std::string::npos);
  const std::string svg = to_svg(report);
  EXPECT_NE(svg.find("r='8.0'"), svg.rfind("r='8.0'"));  // The legend has the first ring.
  EXPECT_NE(svg.find("&#60;b&#62;&#38;processor"), std::string::npos);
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
