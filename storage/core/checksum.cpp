#include "storage/core/checksum.hpp"

#include <xxhash.h>
// This gives the same sums from the processor's widest instructions, four times as fast.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <bit>

#include "messages/chain/codec.hpp"

namespace dovetail::storage {
namespace {

std::uint64_t wide_checksum(std::initializer_list<std::int64_t> numbers) {
  static_assert(std::endian::native == std::endian::little);
  return XXH3_64bits(numbers.begin(), numbers.size() * sizeof(std::int64_t));
}

}  // namespace

std::uint32_t checksum(byte_view data, std::uint64_t place) {
  return static_cast<std::uint32_t>(XXH3_64bits_withSeed(data.data(), data.size(), place));
}

std::int32_t column_checksum(byte_view data, std::uint64_t place) {
  return static_cast<std::int32_t>(checksum(data, place));
}

std::uint32_t checksum_of_numbers(std::initializer_list<std::int64_t> numbers) {
  return static_cast<std::uint32_t>(wide_checksum(numbers));
}

std::int32_t checksum_of_columns(std::initializer_list<std::int64_t> columns, byte_view blob) {
  return column_checksum(blob, wide_checksum(columns));
}

void seal(bytes& data, std::uint64_t place) {
  const std::uint32_t sum = checksum(data, place);
  byte_writer{data}.u32(sum);
}

std::optional<byte_view> unseal(byte_view sealed, std::uint64_t place) {
  if (sealed.size() < checksum_bytes) return {};
  const byte_view data = sealed.first(sealed.size() - checksum_bytes);
  if (byte_reader{sealed.last(checksum_bytes)}.u32() != checksum(data, place)) return {};
  return data;
}

}  // namespace dovetail::storage
