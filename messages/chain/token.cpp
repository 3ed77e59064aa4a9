#include "messages/chain/token.hpp"

#include <limits>

#include "messages/chain/codec.hpp"

namespace dovetail {
namespace {

constexpr std::uint8_t reserved_bit = 0x80;
constexpr std::uint8_t commitment_bit = 0x40;
constexpr std::uint8_t nft_bit = 0x20;
constexpr std::uint8_t amount_bit = 0x10;
constexpr std::uint8_t capability_bits = 0x0f;
/// Marker, category and bitfield.
constexpr std::size_t token_prefix_bytes_min = 34;

constexpr std::array<std::string_view, 3> capability_names{"none", "mutable", "minting"};

bool is_valid_bitfield(std::uint8_t bits) {
  if ((bits & reserved_bit) != 0) return false;
  if ((bits & nft_bit) == 0) return bits == amount_bit;
  return (bits & capability_bits) <= static_cast<int>(nft_capability::minting);
}

/// Takes a compact size from 1 to `most` off the front of `rest`. Anyone can put any bytes in an
/// output, so a bad one is not worth an exception.
std::optional<std::uint64_t> take_positive_size(byte_view& rest, std::uint64_t most) {
  if (rest.empty()) return std::nullopt;
  std::uint64_t value = rest[0];
  const std::size_t width = value < 0xfd ? 0 : std::size_t{2} << (value - 0xfd);
  if (rest.size() <= width) return std::nullopt;
  std::memcpy(&value, rest.data() + 1, width);
  if (value == 0 || value > most || compact_size_bytes(value) != width + 1) return std::nullopt;
  rest = rest.subspan(width + 1);
  return value;
}

std::optional<split_script> split_prefix(byte_view script) {
  const std::uint8_t bits = script[token_prefix_bytes_min - 1];
  if (!is_valid_bitfield(bits)) return std::nullopt;
  token_view token{.category = hash256::from_wire(script.subspan(1, sizeof(hash256)))};
  if ((bits & nft_bit) != 0) token.capability = static_cast<nft_capability>(bits & capability_bits);
  byte_view rest = script.subspan(token_prefix_bytes_min);
  if ((bits & commitment_bit) != 0) {
    const auto size = take_positive_size(rest, script.size());
    if (!size || *size > rest.size()) return std::nullopt;
    token.commitment = rest.first(*size);
    rest = rest.subspan(*size);
  }
  if ((bits & amount_bit) != 0) {
    const auto amount = take_positive_size(rest, std::numeric_limits<std::int64_t>::max());
    if (!amount) return std::nullopt;
    token.amount = static_cast<std::int64_t>(*amount);
  }
  return split_script{token, rest};
}

}  // namespace

std::string_view to_string(nft_capability capability) {
  return capability_names.at(static_cast<std::size_t>(capability));
}

std::optional<nft_capability> parse_nft_capability(std::string_view name) {
  for (std::size_t i = 0; i < capability_names.size(); ++i) {
    if (capability_names[i] == name) return static_cast<nft_capability>(i);
  }
  return std::nullopt;
}

split_script split_token(byte_view script) {
  const split_script plain{std::nullopt, script};
  if (script.size() < token_prefix_bytes_min || !may_have_token(script)) return plain;
  return split_prefix(script).value_or(plain);
}

bytes encode_token_output(const token_view& token, byte_view locking_bytecode) {
  std::uint8_t bits = 0;
  if (token.capability) bits |= nft_bit | static_cast<std::uint8_t>(*token.capability);
  if (!token.commitment.empty()) bits |= commitment_bit;
  if (token.amount != 0) bits |= amount_bit;
  bytes script;
  byte_writer writer{script};
  writer.u8(token_prefix_marker).hash(token.category).u8(bits);
  if (!token.commitment.empty()) writer.sized_bytes(token.commitment);
  if (token.amount != 0) writer.compact_size(static_cast<std::uint64_t>(token.amount));
  writer.raw(locking_bytecode);
  return script;
}

}  // namespace dovetail
