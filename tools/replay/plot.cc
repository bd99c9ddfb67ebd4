#include "tools/replay/plot.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace kiln::tools {
namespace {

std::string Escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

}  // namespace

std::string ReplayPage(std::span<const PlotPoint> points, const std::string& text) {
  constexpr double kSide = 600;
  // Both axes are logarithmic, and span the same whole powers of ten.
  int low = 0;
  int high = 1;
  for (const PlotPoint& point : points) {
    const auto [least, most] = std::minmax(point.measured_us, point.simulated_us);
    low = std::min(low, static_cast<int>(std::floor(std::log10(least))));
    high = std::max(high, static_cast<int>(std::ceil(std::log10(most))));
  }
  const auto place = [&](double power) { return kSide * (power - low) / (high - low); };
  std::string page = R"html(<!doctype html><meta charset="utf-8"><title>Replay</title>
<body style="font-family: sans-serif; max-width: 900px; margin: 2em auto">
<h1>Simulated against measured times</h1>
<svg viewBox="-80 -20 720 680" width="720" font-size="13" text-anchor="middle">
<text x="300" y="645">Measured (us)</text>
<text transform="rotate(-90)" x="-300" y="-60">Simulated (us)</text>
<path d="M0 600L600 0" stroke="#555"/>
)html";
  for (int power = low; power <= high; ++power) {
    const double x = place(power), y = kSide - x, us = std::pow(10.0, power);
    absl::StrAppendFormat(&page, R"(<path d="M%.1f 0v600M0 %.1fh600" stroke="#ddd"/>)", x, y);
    absl::StrAppendFormat(&page, R"(<text x="%.1f" y="620">%g</text>)", x, us);
    absl::StrAppendFormat(&page, R"(<text x="-28" y="%.1f">%g</text>)", y + 4, us);
  }
  for (const PlotPoint& point : points)
    absl::StrAppendFormat(
        &page, R"(<circle cx="%.1f" cy="%.1f" r="4" fill="#26a9"><title>%s</title></circle>)",
        place(std::log10(point.measured_us)), kSide - place(std::log10(point.simulated_us)),
        Escaped(point.label));
  return absl::StrCat(page, "</svg>\n<pre>", Escaped(text), "</pre></body>\n");
}

}  // namespace kiln::tools
