// The report as an SVG: for each operation, throughput against how much is in flight, both on logarithmic scales.
#include <algorithm>
#include <cmath>

#include "tools/bench/report.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

constexpr double kPanelWidth = 576, kPanelHeight = 330, kHeaderHeight = 96;
constexpr double kLeft = 62, kRight = 405, kTop = 34, kBottom = 280;  // Of the axes, within a panel.
constexpr double kLineHeight = 13;
constexpr const char* kGrey = "#555";

struct Series {
  Path path;
  const char* label;
  const char* colour;  // Okabe and Ito's, which colour-blind readers can tell apart.
  const char* stroke = "stroke-width='2'";
};

// On the CPU, arrays run along the line of threads, which is wider so that both show.
constexpr Series kSeries[] = {{Path::kJobs, "EVP, ASYNC jobs", "#0072b2"},
                              {Path::kThreads, "EVP, threads", "#009e73", "stroke-width='5'"},
                              {Path::kArray, "batch API", "#d55e00"},
                              {Path::kKernel, "kernel alone", "#cc79a7"}};

// Spans whole powers of ten.
struct Axis {
  double from, to;  // In pixels.
  int low = 99, high = -99;

  void include(double value) {
    low = std::min(low, static_cast<int>(std::floor(std::log10(value))));
    high = std::max({high, low + 1, static_cast<int>(std::ceil(std::log10(value)))});
  }
  double operator()(double value) const { return from + (to - from) * (std::log10(value) - low) / (high - low); }
};

std::string svg_text(double x, double y, const std::string& words, const char* attributes = "") {
  std::string escaped;
  for (const unsigned char letter : words) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&';
    escaped += formatted(is_markup || letter > '~' ? "&#%d;" : "%c", std::max<int>(letter, ' '));
  }
  return formatted("<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, escaped.c_str());
}

std::string svg_line(double x1, double y1, double x2, double y2, const char* colour, const char* attributes = "") {
  return formatted("<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' %s/>\n", x1, y1, x2, y2, colour, attributes);
}

std::string svg_circle(double x, double y, double radius, const char* colour, const char* fill) {
  return formatted("<circle cx='%.1f' cy='%.1f' r='%.1f' stroke='%s' fill='%s' stroke-width='1.5'/>\n", x, y, radius,
                   colour, fill);
}

std::string power_of_ten(int exponent) {
  constexpr const char* kPrefixes[] = {"", "k", "M", "G"};
  const int thousands = std::clamp(exponent / 3, 0, 3);
  return formatted("%g%s", std::pow(10, exponent - 3 * thousands), kPrefixes[thousands]);
}

class Panel {
 public:
  Panel(const Report& report, std::string operation) : report_(report), operation_(std::move(operation)) {
    for (const Row& row : report.rows) {
      if (row.operation != operation_) continue;
      x_.include(row.path == Path::kBaseline ? 1 : static_cast<double>(row.size));
      y_.include(row.rate);
      has_stand_in_ |= row.hardware == Hardware::kStandIn;
    }
  }

  std::string draw() const {
    const std::string title = operation_ + (has_stand_in_ ? " (not a GPU's figures)" : "");
    std::string svg = svg_text(kLeft, kTop - 12, title, "font-size='14' font-weight='bold'") + grid() + baselines();
    for (const Series& series : kSeries) svg += curve(series);
    return svg;
  }

 private:
  std::string grid() const {
    std::string svg = svg_text((kLeft + kRight) / 2, kBottom + 32, "callers or items at once", "text-anchor='middle'") +
                      svg_text(-(kTop + kBottom) / 2, 20, "per second", "text-anchor='middle' transform='rotate(-90)'");
    for (int exponent = x_.low; exponent <= x_.high; ++exponent) {
      const double x = x_(std::pow(10, exponent));
      svg += svg_line(x, kTop, x, kBottom, "#e4e4e4");
      svg += svg_text(x, kBottom + 16, power_of_ten(exponent), "text-anchor='middle'");
    }
    for (int exponent = y_.low; exponent <= y_.high; ++exponent) {
      const double y = y_(std::pow(10, exponent));
      svg += svg_line(kLeft, y, kRight, y, "#e4e4e4");
      svg += svg_text(kLeft - 6, y + 4, power_of_ten(exponent), "text-anchor='end'");
    }
    return svg;
  }

  // Labels that would overlap are pushed upwards.
  std::string baselines() const {
    std::vector<const Row*> rows = report_.rows_of(operation_, Path::kBaseline);
    std::ranges::sort(rows, {}, &Row::rate);
    std::string svg;
    double label = kPanelHeight;
    for (const Row* row : rows) {
      const double y = y_(row->rate);
      label = std::min(y, label - kLineHeight);
      svg += svg_line(kLeft, y, kRight, y, kGrey, "stroke-dasharray='5 3'");
      svg += svg_line(kRight, y, kRight + 8, label, kGrey);
      svg += svg_text(kRight + 10, label + 4, describe_baseline(*row), "fill='#555'");
    }
    return svg;
  }

  std::string curve(const Series& series) const {
    const auto crossover = series.path == Path::kKernel ? std::nullopt : report_.crossover(operation_, series.path);
    std::string lines, points;
    const Row* previous = nullptr;
    for (const Row* row : report_.rows_of(operation_, series.path)) {
      const double x = x_(static_cast<double>(row->size)), y = y_(row->rate);
      if (previous && previous->size < row->size) {
        lines +=
            svg_line(x_(static_cast<double>(previous->size)), y_(previous->rate), x, y, series.colour, series.stroke);
      }
      points += svg_circle(x, y, 3, series.colour, row->is_mostly_offloaded() ? series.colour : "white");
      if (crossover && crossover->row == row) points += svg_circle(x, y, 8, series.colour, "none");
      previous = row;
    }
    return lines + points;
  }

  const Report& report_;
  std::string operation_;
  Axis x_{kLeft, kRight};
  Axis y_{kBottom, kTop};
  bool has_stand_in_ = false;
};

std::string header(const Report& report) {
  std::string svg = svg_text(16, 26, "Convoy: throughput against load", "font-size='17' font-weight='bold'") +
                    svg_text(16, 46, describe(report.machine), "font-size='12'");
  double x = 16;
  const auto add = [&](const std::string& symbol, const std::string& label) {
    svg += symbol + svg_text(x + 24, 76, label, "font-size='12'");
    x += 44 + 6.6 * static_cast<double>(label.size());
  };
  for (const Series& series : kSeries)
    add(svg_line(x, 72, x + 18, 72, series.colour, "stroke-width='3'"), series.label);
  add(svg_circle(x + 12, 72, 3, kGrey, "white"), "mostly on the CPU");
  add(svg_circle(x + 12, 72, 3, kGrey, kGrey), "mostly offloaded");
  add(svg_circle(x + 10, 72, 8, kGrey, "none"), "crossover");
  return svg;
}

}  // namespace

std::string to_svg(const Report& report) {
  const std::vector<std::string> operations = report.operations();
  const auto top_of = [](std::size_t line) { return kHeaderHeight + kPanelHeight * static_cast<double>(line); };
  std::string svg = formatted(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %g %g' font-family='sans-serif' font-size='11'>\n"
      "<rect width='100%%' height='100%%' fill='white'/>\n",
      2 * kPanelWidth, top_of((operations.size() + 1) / 2));
  svg += header(report);
  for (std::size_t i = 0; i < operations.size(); ++i) {
    svg += formatted("<g transform='translate(%g %g)'>\n", i % 2 == 0 ? 0 : kPanelWidth, top_of(i / 2));
    svg += Panel(report, operations[i]).draw() + "</g>\n";
  }
  return svg + "</svg>\n";
}

}  // namespace convoy::tools::bench
