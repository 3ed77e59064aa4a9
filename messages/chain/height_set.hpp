#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dovetail {

/// Signed, so that "one below genesis" needs no special case.
using block_height = std::int32_t;

/// Heights from `first` to `last`, both included. Empty when `last < first`.
struct height_range {
  block_height first = 0;
  block_height last = -1;

  bool empty() const { return last < first; }
  std::int64_t size() const { return empty() ? 0 : std::int64_t{last} - first + 1; }
  bool contains(block_height height) const { return first <= height && height <= last; }
  friend bool operator==(const height_range&, const height_range&) = default;
};

/// A set of heights, kept as sorted ranges that neither overlap nor touch.
class height_set {
public:
  height_set() = default;
  explicit height_set(const std::vector<height_range>& ranges);

  void insert(height_range range);
  void erase(height_range range);

  bool empty() const { return ranges_.empty(); }
  bool contains(block_height height) const { return range_of(height).has_value(); }
  std::optional<height_range> range_of(block_height height) const;
  std::int64_t count() const;
  /// The heights of `window` that are in this set, and those that are not.
  height_set within(height_range window) const;
  height_set missing_from(height_range window) const;
  const std::vector<height_range>& ranges() const { return ranges_; }

  friend bool operator==(const height_set&, const height_set&) = default;

private:
  std::vector<height_range> ranges_;
};

/// "7" or "7-12".
std::string to_string(height_range range);
/// "0-5, 7", "none", or the first few ranges and how many more there are.
std::string to_string(const height_set& heights);

}  // namespace dovetail
