#pragma once

#include <bit>
#include <concepts>
#include <stdexcept>

#include "messages/chain/hash.hpp"

namespace dovetail {

static_assert(std::endian::native == std::endian::little, "integers are copied in wire order");

/// Bytes that are not what they claim to be. The text says what is wrong with them.
class decode_error : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the wire's encodings from bytes that it does not own. Throws `decode_error` rather than
/// read past their end.
class byte_reader {
public:
  explicit byte_reader(byte_view data) : at_{data.data()}, end_{data.data() + data.size()} {}

  std::size_t remaining() const { return static_cast<std::size_t>(end_ - at_); }
  bool empty() const { return at_ == end_; }
  /// What has not been read yet. It does not advance.
  byte_view rest() const { return {at_, end_}; }
  /// What has been read since `rest()` returned `earlier`.
  byte_view since(byte_view earlier) const { return {earlier.data(), at_}; }

  byte_view take(std::uint64_t size) {
    if (size > remaining()) fail_short(size, remaining());
    const byte_view taken{at_, static_cast<std::size_t>(size)};
    at_ += size;
    return taken;
  }

  template <std::integral T>
  T integer() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::uint8_t u8() { return integer<std::uint8_t>(); }
  std::uint16_t u16() { return integer<std::uint16_t>(); }
  std::uint32_t u32() { return integer<std::uint32_t>(); }
  std::uint64_t u64() { return integer<std::uint64_t>(); }
  std::int32_t i32() { return integer<std::int32_t>(); }
  std::int64_t i64() { return integer<std::int64_t>(); }

  /// Refuses any but the shortest encoding, as nodes do.
  std::uint64_t compact_size() {
    const std::uint8_t first = u8();
    return first < 0xfd ? first : long_compact_size(first);
  }

  /// A count of items, refused unless that many of `item_bytes_min` each could still follow.
  std::size_t count(std::size_t item_bytes_min) {
    const std::uint64_t claimed = compact_size();
    if (claimed > remaining() / item_bytes_min) fail_count(claimed, remaining());
    return static_cast<std::size_t>(claimed);
  }

  hash256 hash() {
    hash256 value;
    std::memcpy(value.data.data(), take(sizeof value).data(), sizeof value);
    return value;
  }

  /// A compact size, then that many bytes.
  byte_view sized_bytes() { return take(compact_size()); }

  /// Throws if anything is left. `what` names what should have ended: "the transaction".
  void expect_end(std::string_view what) const;

private:
  std::uint64_t long_compact_size(std::uint8_t first);
  [[noreturn]] static void fail_short(std::uint64_t wanted, std::size_t left);
  [[noreturn]] static void fail_count(std::uint64_t claimed, std::size_t left);

  const std::uint8_t* at_;
  const std::uint8_t* end_;
};

/// Appends the wire's encodings to a buffer that outlives it.
class byte_writer {
public:
  explicit byte_writer(bytes& out) : out_{&out} {}

  byte_writer& raw(byte_view data) {
    out_->insert(out_->end(), data.begin(), data.end());
    return *this;
  }

  template <std::integral T>
  byte_writer& integer(T value) {
    return raw(std::bit_cast<std::array<std::uint8_t, sizeof value>>(value));
  }
  byte_writer& u8(std::uint8_t value) {
    out_->push_back(value);
    return *this;
  }
  byte_writer& u16(std::uint16_t value) { return integer(value); }
  byte_writer& u32(std::uint32_t value) { return integer(value); }
  byte_writer& u64(std::uint64_t value) { return integer(value); }
  byte_writer& i32(std::int32_t value) { return integer(value); }
  byte_writer& i64(std::int64_t value) { return integer(value); }

  byte_writer& compact_size(std::uint64_t value);
  byte_writer& hash(const hash256& value) { return raw(value.data); }
  byte_writer& sized_bytes(byte_view data) { return compact_size(data.size()).raw(data); }

private:
  bytes* out_;
};

/// How many bytes `byte_writer::compact_size` writes for `value`.
constexpr std::size_t compact_size_bytes(std::uint64_t value) {
  if (value < 0xfd) return 1;
  if (value <= 0xffff) return 3;
  return value <= 0xffff'ffff ? 5 : 9;
}

inline byte_view as_byte_view(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(byte_view data) {
  return {reinterpret_cast<const char*>(data.data()), data.size()};
}

inline bytes to_bytes(byte_view data) { return {data.begin(), data.end()}; }

}  // namespace dovetail
