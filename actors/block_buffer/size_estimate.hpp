#pragma once

#include <algorithm>
#include <utility>

#include "messages/protocol/common.hpp"

namespace dovetail {

/// The average size of the last blocks from one node, kept apart for old and new heights.
class size_estimate {
public:
  void add(lane from, std::int64_t size) { kinds_[kind_of(from)].add(size); }

  bool empty() const { return kinds_[0].count == 0 && kinds_[1].count == 0; }

  /// The other kind stands in for one that has no sample yet. 0 if `empty()`.
  std::int64_t average(lane from) const {
    const std::size_t kind = kind_of(from);
    return kinds_[kinds_[kind].count > 0 ? kind : 1 - kind].average();
  }

private:
  struct recent_sizes {
    static constexpr std::int64_t kept = 16;
    std::array<std::int64_t, kept> sizes{};
    std::int64_t count = 0;
    std::int64_t sum = 0;

    void add(std::int64_t size) { sum += size - std::exchange(sizes[count++ % kept], size); }
    std::int64_t average() const {
      const std::int64_t samples = std::clamp<std::int64_t>(count, 1, kept);
      return (sum + samples - 1) / samples;
    }
  };

  static std::size_t kind_of(lane from) { return from == lane::tails ? 0 : 1; }

  std::array<recent_sizes, 2> kinds_;
};

}  // namespace dovetail
