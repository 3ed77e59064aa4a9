#pragma once

#include <cstdint>
#include <optional>

namespace dovetail::query {

/// A sum that cannot overflow. One amount fits 63 bits, but all that an address ever received
/// need not, nor a token's unspent outputs where the blocks that spend them are missing.
struct amount_sum {
  __extension__ using wide = __int128;
  wide value = 0;

  void operator+=(std::int64_t amount) { value += amount; }
  void operator-=(std::int64_t amount) { value -= amount; }

  /// Nothing if it does not fit.
  std::optional<std::int64_t> narrow() const {
    const auto narrowed = static_cast<std::int64_t>(value);
    return narrowed == value ? std::optional{narrowed} : std::nullopt;
  }
};

}  // namespace dovetail::query
