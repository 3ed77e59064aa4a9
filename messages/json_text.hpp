#pragma once

#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "messages/chain/hash.hpp"

namespace dovetail {

/// Text that must be escaped. Bytes that are not UTF-8 become U+FFFD.
struct json_string {
  std::string_view text;
};
/// A whole number of units that are `places` decimal places small. It is written with all of them,
/// as nodes write amounts, and without a double.
struct decimal {
  std::int64_t units = 0;
  int places = 0;
};

inline decimal in_coins(std::int64_t satoshis) { return {satoshis, 8}; }

/// Writes a hash's 64 hex digits in display order, and returns their end.
char* write_hex(const hash256& hash, char* into);

/// JSON that is written as it is found. An answer may have a million entries, so it is held once,
/// as text, and stopped as soon as it passes its limit.
class json_text {
public:
  /// Thrown by a write that would pass the limit.
  struct too_long : std::length_error {
    too_long() : std::length_error{"the answer is too long"} {}
  };

  json_text() = default;
  explicit json_text(std::size_t bytes_max) : bytes_max_{bytes_max} {}

  /// As it is.
  json_text& operator<<(std::string_view json) {
    if (text_.size() + json.size() > bytes_max_) throw too_long{};
    text_ += json;
    return *this;
  }
  json_text& operator<<(std::integral auto number) {
    const fmt::format_int digits{number};
    return *this << std::string_view{digits.data(), digits.size()};
  }
  json_text& operator<<(decimal number);
  json_text& operator<<(json_string string);
  /// These two become strings of hex.
  json_text& operator<<(const hash256& hash);
  json_text& operator<<(byte_view data);
  json_text& operator<<(const std::vector<hash256>& hashes);

  /// Before each item of an array, or member of an object.
  json_text& next_item() {
    return text_.back() == '[' || text_.back() == '{' ? *this : *this << ",";
  }
  /// An array, for which `write` writes each of `items`.
  template <class Range, class Write>
  json_text& list(const Range& items, const Write& write) {
    *this << "[";
    for (const auto& item : items) {
      next_item();
      write(item);
    }
    return *this << "]";
  }

  void make_room_for(std::size_t bytes) { text_.reserve(std::min(size() + bytes, bytes_max_)); }
  std::size_t size() const { return text_.size(); }
  std::string take() { return std::move(text_); }

private:
  std::size_t bytes_max_ = std::numeric_limits<std::size_t>::max();
  std::string text_;
};

}  // namespace dovetail
