#include <fmt/format.h>

#include <cmath>
#include <map>

#include "tools/bench/report.hpp"

namespace dovetail::bench {
namespace {

constexpr double plot_left = 70;
constexpr double plot_right = 610;
constexpr double plot_top = 50;
constexpr double plot_bottom = 300;
constexpr std::array series_colours{"#0b62a4", "#c2570c", "#2f7d32"};

/// Size runs along a logarithmic axis of whole decades; rate starts at zero.
struct plot_axes {
  int first_decade = 0;
  int last_decade = 0;
  double rate_step = 0;
  int rate_steps = 0;

  explicit plot_axes(const std::vector<rate_sample>& rates) {
    const auto [least, most] = std::ranges::minmax(rates, {}, &rate_sample::transactions);
    // The margin keeps a chain just over a round size from adding a decade.
    first_decade = static_cast<int>(std::floor(std::log10(least.transactions) + 0.02));
    last_decade = static_cast<int>(std::ceil(std::log10(most.transactions) - 0.02));
    last_decade = std::max(last_decade, first_decade + 1);
    const auto fastest =
        std::ranges::max(rates, {}, &rate_sample::transactions_per_second).transactions_per_second;
    rate_step = std::pow(10, std::floor(std::log10(fastest / 1.2)));
    rate_steps = static_cast<int>(std::ceil(fastest / rate_step));
  }

  double x(double transactions) const {
    const auto share = (std::log10(transactions) - first_decade) / (last_decade - first_decade);
    return std::lerp(plot_left, plot_right, share);
  }
  double y(double rate) const {
    return std::lerp(plot_bottom, plot_top, rate / (rate_step * rate_steps));
  }
};

std::string plot_label(double x, double y, std::string_view anchor, std::string_view text,
                       std::string_view colour = "#333") {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}" fill="{}">{}</text>)"
                     "\n",
                     x, y, anchor, colour, text);
}

std::string plot_grid(const plot_axes& axes) {
  std::string svg;
  for (int step = 0; step <= axes.rate_steps; ++step) {
    const auto rate = step * axes.rate_step;
    svg += fmt::format(R"(<path d="M{} {:.0f}H{}" stroke="#ddd"/>)", plot_left, axes.y(rate),
                       plot_right);
    svg += plot_label(plot_left - 8, axes.y(rate) + 4, "end", fmt::format("{:g}", rate / 1000));
  }
  for (int decade = axes.first_decade; decade <= axes.last_decade; ++decade) {
    const auto size = std::pow(10, decade);
    svg += plot_label(axes.x(size), plot_bottom + 20, "middle", fmt::format("{:g}", size / 1e6));
  }
  svg += plot_label(20, 26, "start", "Thousand transactions a second, from launch to exit");
  svg += plot_label((plot_left + plot_right) / 2, plot_bottom + 44, "middle",
                    "Million transactions in the chain");
  return svg;
}

}  // namespace

std::string plot(const std::vector<rate_sample>& rates) {
  const plot_axes axes{rates};
  std::map<std::string, std::map<double, double>> lines;
  for (const auto& sample : rates) {
    lines[sample.series][sample.transactions] = sample.transactions_per_second;
  }
  std::string svg =
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 360" font-family="sans-serif" )"
      R"(font-size="13"><rect width="760" height="360" fill="white"/>)"
      "\n";
  svg += plot_grid(axes);
  std::size_t drawn = 0;
  for (const auto& [series, points] : lines) {
    const auto* colour = series_colours.at(drawn++ % series_colours.size());
    std::string corners;
    for (const auto& [size, rate] : points) {
      corners += fmt::format("{:.0f},{:.0f} ", axes.x(size), axes.y(rate));
      svg += fmt::format(R"(<circle cx="{:.0f}" cy="{:.0f}" r="4" fill="{}"/>)", axes.x(size),
                         axes.y(rate), colour);
    }
    svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)",
                       corners, colour);
    const auto& [size, rate] = *points.rbegin();
    svg += plot_label(axes.x(size) + 10, axes.y(rate) + 4, "start", series, colour);
  }
  return svg + "</svg>\n";
}

}  // namespace dovetail::bench
