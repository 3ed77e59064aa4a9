#pragma once

#include "messages/chain/bytes.hpp"

/// The three ways of writing an address, free of any network's rules. Each decoder returns
/// nothing for a bad character, checksum or padding.
namespace dovetail {

/// Without a checksum. Both take time quadratic in the length.
std::string encode_base58(byte_view data);
std::optional<bytes> decode_base58(std::string_view text);

std::string encode_base58_check(byte_view data);
std::optional<bytes> decode_base58_check(std::string_view text);

struct cashaddr_content {
  /// 0 P2PKH and 1 P2SH; 2 and 3 are their token-aware forms.
  std::uint8_t type = 0;
  /// 20, 24, 28, 32, 40, 48, 56 or 64 bytes.
  bytes hash;
};

/// With the prefix and its colon.
std::string encode_cashaddr(std::string_view prefix, const cashaddr_content& content);
/// `body` is what follows the colon. Both are in lower case.
std::optional<cashaddr_content> decode_cashaddr(std::string_view prefix, std::string_view body);

/// A descriptor's checksum is of the same kind as these. Each of `symbols` has five bits.
std::string encode_descriptor_checksum(byte_view symbols);

struct witness_program {
  std::uint8_t version = 0;
  bytes program;
};

/// Bech32 for version 0, Bech32m for later ones.
std::string encode_segwit(std::string_view prefix, const witness_program& content);
/// `body` is what follows the last "1". Both are in lower case. Also checks the program's length.
std::optional<witness_program> decode_segwit(std::string_view prefix, std::string_view body);

}  // namespace dovetail
