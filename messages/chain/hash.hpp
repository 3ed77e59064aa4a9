#pragma once

#include <array>
#include <compare>
#include <cstring>
#include <functional>

#include "messages/chain/bytes.hpp"

namespace dovetail {

/// A 32-byte hash in wire order. People and the database see it reversed: "display order".
struct hash256 {
  std::array<std::uint8_t, 32> data{};

  /// `wire` and `display` hold exactly 32 bytes.
  static hash256 from_wire(byte_view wire);
  static hash256 from_display(byte_view display);
  /// 64 hex digits in display order.
  static std::optional<hash256> parse(std::string_view text);

  std::array<std::uint8_t, 32> display() const;
  std::string hex() const;

  /// The first eight wire bytes, which proof of work leaves random.
  std::uint64_t prefix() const {
    std::uint64_t value = 0;
    std::memcpy(&value, data.data(), sizeof value);
    return value;
  }

  /// Unlike the default, this compiles to a few instructions and no call.
  friend bool operator==(const hash256& left, const hash256& right) {
    return std::memcmp(left.data.data(), right.data.data(), sizeof left.data) == 0;
  }
  friend auto operator<=>(const hash256&, const hash256&) = default;
};

hash256 sha256(byte_view data);
hash256 sha256d(byte_view data);
/// The double hash of the parts joined together.
hash256 sha256d(std::initializer_list<byte_view> parts);

}  // namespace dovetail

template <>
struct std::hash<dovetail::hash256> {
  std::size_t operator()(const dovetail::hash256& hash) const noexcept { return hash.prefix(); }
};
