// The report as an SVG: for each operation, a bar for OpenSSL, for its best peer, and for each way of calling Convoy.
// Every bar carries its own name and figure, so there is no legend or axis to look up.
#include <algorithm>
#include <cmath>

#include "tools/bench/report.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

constexpr double kWidth = 880, kMargin = 20;
constexpr double kBarStart = 280, kLongestBar = 410, kBarHeight = 20, kBarPitch = 26;
constexpr double kLineHeight = 19, kLetterWidth = 7.2;  // Of the small print.
constexpr const char* kSmallPrint = "font-size='13' fill='#555'";

// The last two are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr const char *kBaselineGrey = "#999", *kPeerOrange = "#e69f00", *kConvoyBlue = "#0072b2";

struct Bar {
  std::string label;
  const char* colour;
  double rate;
  std::optional<double> times;  // The first baseline's rate on the same cores.
  bool is_stand_in = false;

  double length() const { return times.value_or(rate); }
};

std::string counted(std::size_t count, const char* thing) {
  return with_commas(count) + " " + thing + (count == 1 ? "" : "s");
}

std::string name_in_plot(const Row& row) {
  if (row.path == Path::kBaseline) return row.by == kDefaultProvider ? "OpenSSL" : row.by;
  if (row.path == Path::kJobs) return "Convoy, " + counted(row.size, "ASYNC job");
  if (row.path == Path::kThreads) return "Convoy, " + counted(row.size, "thread");
  return row.path == Path::kArray ? "Convoy, arrays of " + with_commas(row.size) : "Convoy, kernel alone";
}

// The baselines are those on all cores, and each of Convoy's paths has its best row.
std::vector<Bar> bars_of(const Report& report, const std::string& operation) {
  std::vector<Bar> bars;
  const auto add = [&](const Row& row, const char* colour) {
    Bar& bar = bars.emplace_back(Bar{name_in_plot(row), colour, row.rate, {}, row.hardware == Hardware::kStandIn});
    const Row* baseline = report.baseline_for(operation, row.path);
    if (baseline) bar.times = row.ratio && baseline->size == 1 ? *row.ratio : row.rate / baseline->rate;
  };

  const Row* first = report.baseline_for(operation, Path::kBaseline);
  const Row* peer = nullptr;
  for (const Row* row : report.rows_of(operation, Path::kBaseline)) {
    if (first && row != first && row->size == first->size && (!peer || row->rate > peer->rate)) peer = row;
  }
  if (first) add(*first, kBaselineGrey);
  if (peer) add(*peer, kPeerOrange);

  const auto alone = std::ranges::find(report.comparisons, operation, &Comparison::operation);
  if (alone != report.comparisons.end()) {
    if (!first) bars.push_back({"OpenSSL, one call at a time", kBaselineGrey, alone->without});
    bars.push_back({"Convoy, one call at a time", kConvoyBlue, alone->with});
    if (first) bars.back().times = alone->ratio;
  }
  for (const Path path : {Path::kJobs, Path::kThreads, Path::kArray, Path::kKernel}) {
    const std::vector<const Row*> rows = report.rows_of(operation, path);
    if (!rows.empty()) add(*std::ranges::max(rows, {}, &Row::rate), kConvoyBlue);
  }
  return bars;
}

std::string escaped(const std::string& words) {
  std::string text;
  for (const unsigned char letter : words) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&';
    text += formatted(is_markup || letter > '~' ? "&#%d;" : "%c", std::max<int>(letter, ' '));
  }
  return text;
}

// Is drawn from the top down.
class Page {
 public:
  void heading(const std::string& words, int size, const std::string& aside = "") {
    y_ += 2.3 * size;
    text(kMargin, escaped(words), formatted("font-size='%d' font-weight='bold'", size));
    if (!aside.empty()) text(kWidth - kMargin, escaped(aside), kSmallPrint + std::string(" text-anchor='end'"));
    y_ += 2;
  }

  // Breaks the lines at spaces.
  void paragraph(std::string words, const char* attributes = kSmallPrint) {
    constexpr auto kRoom = static_cast<std::size_t>((kWidth - 2 * kMargin) / kLetterWidth);
    while (!words.empty()) {
      const std::size_t end = words.size() <= kRoom ? words.size() : std::min(words.rfind(' ', kRoom), kRoom);
      y_ += kLineHeight;
      text(kMargin, escaped(words.substr(0, end)), attributes);
      words.erase(0, words[end] == ' ' ? end + 1 : end);
    }
  }

  void bar(const Bar& bar, double longest) {
    y_ += kBarPitch;
    const double width = std::max(1.0, kLongestBar * bar.length() / longest);
    text(kBarStart - 10, escaped(bar.label + (bar.is_stand_in ? " (NOT A GPU)" : "")), "text-anchor='end'");
    body_ += formatted("<rect x='%g' y='%.1f' width='%.1f' height='%g' fill='%s'/>\n", kBarStart, y_ - kBarHeight + 5,
                       width, kBarHeight, bar.colour);
    const std::string times = bar.times ? formatted("%.*f&#215;", *bar.times < 9.95 ? 1 : 0, *bar.times) : "";
    text(kBarStart + width + 8,
         formatted("<tspan font-weight='bold'>%s</tspan> <tspan %s>%s a second</tspan>", times.c_str(), kSmallPrint,
                   with_prefix(bar.rate).c_str()),
         "");
  }

  std::string finish() const {
    return formatted(
               "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %g %.0f' font-family='sans-serif' "
               "font-size='14'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
               kWidth, y_ + kMargin) +
           body_ + "</svg>\n";
  }

 private:
  void text(double x, const std::string& markup, const std::string& attributes) {
    body_ += formatted("<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y_, attributes.c_str(), markup.c_str());
  }

  std::string body_;
  double y_ = -kMargin / 2;
};

}  // namespace

std::string to_svg(const Report& report) {
  Page page;
  page.heading("Throughput: longer is faster", 20);
  page.paragraph(describe(report.machine));
  page.paragraph("Each operation has its own scale. A ratio compares with the grey bar's code on the same cores.");
  if (!report.warnings.empty()) page.paragraph("The machine was busy, so these figures may be too low.", "fill='#c00'");
  for (const auto& [operation, title] : report.titles) {
    const std::vector<Bar> bars = bars_of(report, operation);
    if (bars.empty()) continue;
    page.heading(title, 15, operation);
    const double longest = std::ranges::max(bars, {}, &Bar::length).length();
    for (const Bar& bar : bars) page.bar(bar, longest);
  }
  return page.finish();
}

}  // namespace convoy::tools::bench
