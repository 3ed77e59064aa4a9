#include "tools/bench/report.hpp"

#include <fmt/format.h>

#include <fstream>
#include <thread>

namespace dovetail::bench {
namespace {

std::string machine() {
  std::ifstream processors{"/proc/cpuinfo"};
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("model name")) {
  }
  return fmt::format("{} cores,{}", std::thread::hardware_concurrency(),
                     line.substr(line.find(':') + 1));
}

}  // namespace

std::string_view verdict(const row& line) {
  if (line.target.empty()) return "";
  return line.met ? "pass" : "MISS";
}

bool report::all_met() const {
  return std::ranges::all_of(
      sections, [](const section& each) { return std::ranges::all_of(each.rows, &row::met); });
}

std::string report::markdown() const {
  auto text = fmt::format("Machine: {}.\n", machine());
  for (const auto& [group, rows] : sections) {
    text += fmt::format("\n| {} | Measured | Target | |\n|---|---|---|---|\n", group);
    for (const auto& line : rows) {
      text += fmt::format("| {} | {} | {} | {} |\n", line.name, line.measured, line.target,
                          verdict(line));
    }
  }
  return text;
}

nlohmann::json report::json() const {
  auto all = nlohmann::json::array();
  for (const auto& [group, rows] : sections) {
    for (const auto& line : rows) {
      all.push_back({{"group", group},
                     {"name", line.name},
                     {"measured", line.measured},
                     {"target", line.target},
                     {"met", line.met},
                     {"figures", line.figures}});
    }
  }
  return {{"format", 1}, {"machine", machine()}, {"rows", all}};
}

}  // namespace dovetail::bench
