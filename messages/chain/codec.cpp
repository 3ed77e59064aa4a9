#include "messages/chain/codec.hpp"

#include <fmt/format.h>

namespace dovetail {

void byte_reader::expect_end(std::string_view what) const {
  if (!empty()) throw decode_error{fmt::format("{} extra bytes follow {}", remaining(), what)};
}

std::uint64_t byte_reader::long_compact_size(std::uint8_t first) {
  const std::size_t width = std::size_t{2} << (first - 0xfd);
  std::uint64_t value = 0;
  std::memcpy(&value, take(width).data(), width);
  if (compact_size_bytes(value) != width + 1) {
    throw decode_error{fmt::format("the size {} is not in its shortest encoding", value)};
  }
  return value;
}

void byte_reader::fail_short(std::uint64_t wanted, std::size_t left) {
  throw decode_error{fmt::format("truncated: {} bytes are needed and {} remain", wanted, left)};
}

void byte_reader::fail_count(std::uint64_t claimed, std::size_t left) {
  throw decode_error{
      fmt::format("a count of {} cannot fit in the {} bytes that remain", claimed, left)};
}

byte_writer& byte_writer::compact_size(std::uint64_t value) {
  switch (compact_size_bytes(value)) {
    case 1:
      return u8(static_cast<std::uint8_t>(value));
    case 3:
      return u8(0xfd).u16(static_cast<std::uint16_t>(value));
    case 5:
      return u8(0xfe).u32(static_cast<std::uint32_t>(value));
    default:
      return u8(0xff).u64(value);
  }
}

}  // namespace dovetail
