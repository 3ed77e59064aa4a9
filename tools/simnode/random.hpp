#pragma once

#include <algorithm>
#include <cstring>

#include "messages/chain/bytes.hpp"

namespace dovetail::simnode {

/// SplitMix64: free to seed, and unlike the standard distributions the same on every platform.
class random_source {
public:
  explicit random_source(std::uint64_t seed) : state_{seed} {}

  std::uint64_t next() {
    auto value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  /// From 0 to `bound` - 1.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  bool percent(unsigned chance) { return below(100) < chance; }

  void fill(std::span<std::uint8_t> target) {
    for (std::size_t done = 0; done < target.size(); done += sizeof(std::uint64_t)) {
      const auto word = next();
      std::memcpy(target.data() + done, &word, std::min(sizeof word, target.size() - done));
    }
  }

private:
  std::uint64_t state_;
};

}  // namespace dovetail::simnode
