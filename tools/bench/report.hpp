#pragma once

#include <nlohmann/json.hpp>

namespace dovetail::bench {

/// One line of the table.
struct row {
  std::string name;
  /// With its unit: "3.1 s, 1.2 times the floor".
  std::string measured;
  /// Empty for a figure that is only reported.
  std::string target;
  bool met = true;
  /// The numbers behind `measured`, with units in their names.
  nlohmann::json figures = nlohmann::json::object();
};

/// How fast one sync went.
struct rate_sample {
  std::string series;
  double transactions = 0;
  double transactions_per_second = 0;
};

struct report {
  struct section {
    std::string group;
    std::vector<row> rows;
  };
  std::vector<section> sections;
  std::vector<rate_sample> rates;

  bool all_met() const;
  std::string markdown() const;
  nlohmann::json json() const;
};

/// "pass", "MISS", or nothing for a row without a target.
std::string_view verdict(const row& line);

/// An SVG of rate against size, with a line for each series.
std::string plot(const std::vector<rate_sample>& rates);

}  // namespace dovetail::bench
