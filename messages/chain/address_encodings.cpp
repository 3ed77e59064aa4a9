#include "messages/chain/address_encodings.hpp"

#include <algorithm>

#include "messages/chain/codec.hpp"

namespace dovetail {
namespace {

constexpr std::string_view base58_alphabet =
    "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
constexpr std::string_view base32_alphabet = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
constexpr std::size_t base58_checksum_bytes = 4;
constexpr std::array<std::size_t, 8> cashaddr_hash_sizes{20, 24, 28, 32, 40, 48, 56, 64};

std::string spell_digits(byte_view digits, std::string_view alphabet) {
  std::string text;
  for (const std::uint8_t digit : digits) text += alphabet[digit];
  return text;
}

std::optional<bytes> read_digits(std::string_view text, std::string_view alphabet) {
  bytes digits;
  for (const char letter : text) {
    const std::size_t digit = alphabet.find(letter);
    if (digit == std::string_view::npos) return std::nullopt;
    digits.push_back(static_cast<std::uint8_t>(digit));
  }
  return digits;
}

/// Converts a big-endian number, keeping one leading zero for each that it had.
bytes change_base(byte_view digits, unsigned from, unsigned to) {
  bytes result;
  for (unsigned carry : digits) {
    for (std::uint8_t& digit : result) {
      carry += digit * from;
      digit = carry % to;
      carry /= to;
    }
    for (; carry > 0; carry /= to) result.push_back(carry % to);
  }
  for (std::size_t i = 0; i < digits.size() && digits[i] == 0; ++i) result.push_back(0);
  std::ranges::reverse(result);
  return result;
}

/// Cuts a string of bits into groups of another width, filling the last one with zeros.
bytes regroup_bits(byte_view groups, unsigned from, unsigned to) {
  bytes result;
  const unsigned mask = (1U << to) - 1;
  unsigned pending = 0;
  unsigned width = 0;
  for (const std::uint8_t group : groups) {
    pending = pending << from | group;
    for (width += from; width >= to; width -= to) result.push_back(pending >> (width - to) & mask);
  }
  if (width > 0) result.push_back(pending << (to - width) & mask);
  return result;
}

/// Nothing unless `digits` are exactly what their bytes encode to, which rules out bad padding.
std::optional<bytes> base32_to_bytes(byte_view digits) {
  bytes data = regroup_bits(digits, 5, 8);
  data.resize(digits.size() * 5 / 8);
  if (!std::ranges::equal(regroup_bits(data, 8, 5), digits)) return std::nullopt;
  return data;
}

/// CashAddr and Bech32 checksums differ in these numbers and in how they cover the prefix.
struct base32_code {
  std::size_t checksum_digits;
  std::array<std::uint64_t, 5> generator;
  std::uint64_t residue;
};

constexpr base32_code cashaddr_code{
    8, {0x98f2bc8e61, 0x79b76d99e2, 0xf33e5fb3c4, 0xae2eabe2a8, 0x1e4f43e470}, 1};

constexpr base32_code descriptor_code{
    8, {0xf5dee51989, 0xa9fdca3312, 0x1bab10e32d, 0x3706b1677a, 0x644d626ffd}, 1};

constexpr base32_code segwit_code(std::uint8_t version) {
  return {6,
          {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3},
          version == 0 ? 1U : 0x2bc830a3U};
}

bytes cashaddr_prefix_digits(std::string_view prefix) {
  bytes digits;
  for (const std::uint8_t letter : as_byte_view(prefix)) digits.push_back(letter & 31);
  digits.push_back(0);
  return digits;
}

bytes segwit_prefix_digits(std::string_view prefix) {
  bytes digits;
  for (const std::uint8_t letter : as_byte_view(prefix)) digits.push_back(letter >> 5);
  digits.push_back(0);
  for (const std::uint8_t letter : as_byte_view(prefix)) digits.push_back(letter & 31);
  return digits;
}

bytes with_checksum(const base32_code& code, byte_view prefix_digits, byte_view digits) {
  const std::size_t top_shift = 5 * (code.checksum_digits - 1);
  const bytes blank(code.checksum_digits);
  std::uint64_t state = 1;
  for (const byte_view part : {prefix_digits, digits, byte_view{blank}}) {
    for (const std::uint8_t digit : part) {
      const std::uint64_t top = state >> top_shift;
      state = (state ^ (top << top_shift)) << 5 ^ digit;
      for (std::size_t bit = 0; bit < code.generator.size(); ++bit) {
        if ((top >> bit & 1) != 0) state ^= code.generator[bit];
      }
    }
  }
  state ^= code.residue;
  bytes result = to_bytes(digits);
  for (std::size_t i = code.checksum_digits; i-- > 0;) result.push_back(state >> (5 * i) & 31);
  return result;
}

/// At least one digit, or nothing if the checksum is wrong.
std::optional<byte_view> without_checksum(const base32_code& code, byte_view prefix_digits,
                                          const bytes& digits) {
  if (digits.size() <= code.checksum_digits) return std::nullopt;
  const byte_view content = byte_view{digits}.first(digits.size() - code.checksum_digits);
  if (with_checksum(code, prefix_digits, content) != digits) return std::nullopt;
  return content;
}

}  // namespace

std::string encode_base58(byte_view data) {
  return spell_digits(change_base(data, 256, 58), base58_alphabet);
}

std::optional<bytes> decode_base58(std::string_view text) {
  const auto digits = read_digits(text, base58_alphabet);
  if (!digits) return std::nullopt;
  return change_base(*digits, 58, 256);
}

std::string encode_base58_check(byte_view data) {
  const hash256 checksum = sha256d(data);
  bytes whole;
  byte_writer{whole}.raw(data).raw(byte_view{checksum.data}.first(base58_checksum_bytes));
  return encode_base58(whole);
}

std::optional<bytes> decode_base58_check(std::string_view text) {
  auto data = decode_base58(text);
  if (!data || data->size() < base58_checksum_bytes) return std::nullopt;
  data->resize(data->size() - base58_checksum_bytes);
  if (encode_base58_check(*data) != text) return std::nullopt;
  return data;
}

std::string encode_cashaddr(std::string_view prefix, const cashaddr_content& content) {
  const auto size_code =
      std::ranges::find(cashaddr_hash_sizes, content.hash.size()) - cashaddr_hash_sizes.begin();
  bytes data;
  byte_writer{data}.u8(static_cast<std::uint8_t>(content.type << 3 | size_code)).raw(content.hash);
  const bytes digits =
      with_checksum(cashaddr_code, cashaddr_prefix_digits(prefix), regroup_bits(data, 8, 5));
  return std::string{prefix} + ':' + spell_digits(digits, base32_alphabet);
}

std::optional<cashaddr_content> decode_cashaddr(std::string_view prefix, std::string_view body) {
  const auto digits = read_digits(body, base32_alphabet);
  if (!digits) return std::nullopt;
  const auto content = without_checksum(cashaddr_code, cashaddr_prefix_digits(prefix), *digits);
  const auto data = content ? base32_to_bytes(*content) : std::nullopt;
  if (!data || data->empty()) return std::nullopt;
  const std::uint8_t version = data->front();
  if (version >= 0x80 || data->size() != 1 + cashaddr_hash_sizes[version & 7]) return std::nullopt;
  return cashaddr_content{static_cast<std::uint8_t>(version >> 3),
                          bytes(data->begin() + 1, data->end())};
}

std::string encode_descriptor_checksum(byte_view symbols) {
  return spell_digits(with_checksum(descriptor_code, symbols, {}), base32_alphabet);
}

std::string encode_segwit(std::string_view prefix, const witness_program& content) {
  bytes digits;
  byte_writer{digits}.u8(content.version).raw(regroup_bits(content.program, 8, 5));
  digits = with_checksum(segwit_code(content.version), segwit_prefix_digits(prefix), digits);
  return std::string{prefix} + '1' + spell_digits(digits, base32_alphabet);
}

std::optional<witness_program> decode_segwit(std::string_view prefix, std::string_view body) {
  const auto digits = read_digits(body, base32_alphabet);
  if (!digits || digits->empty() || digits->front() > 16) return std::nullopt;
  const std::uint8_t version = digits->front();
  const auto content =
      without_checksum(segwit_code(version), segwit_prefix_digits(prefix), *digits);
  auto program = content ? base32_to_bytes(content->subspan(1)) : std::nullopt;
  if (!program || program->size() < 2 || program->size() > 40) return std::nullopt;
  if (version == 0 && program->size() != 20 && program->size() != 32) return std::nullopt;
  return witness_program{version, std::move(*program)};
}

}  // namespace dovetail
