#pragma once

#include "messages/chain/transaction.hpp"

namespace dovetail {

enum class nft_capability : std::uint8_t { none = 0, mutable_ = 1, minting = 2 };

/// "none", "mutable" or "minting".
std::string_view to_string(nft_capability capability);
std::optional<nft_capability> parse_nft_capability(std::string_view name);

/// The CashTokens in one output.
struct token_view {
  /// A txid, so in wire order like any other.
  hash256 category;
  /// Fungible tokens: 0 for none.
  std::int64_t amount = 0;
  /// Set exactly when there is an NFT.
  std::optional<nft_capability> capability;
  /// May be empty, even with an NFT.
  byte_view commitment;
};

struct split_script {
  std::optional<token_view> token;
  byte_view locking_bytecode;
};

inline constexpr std::uint8_t token_prefix_marker = 0xef;

/// Splits an output's script field. It never fails: a script that starts with the marker but has
/// no valid prefix is all locking bytecode, as it is to nodes.
split_script split_token(byte_view script);

inline split_script split_output(const output_view& output) {
  return output.may_hold_tokens ? split_token(output.script) : split_script{{}, output.script};
}
/// False for nearly every output, and far quicker than `split_token`.
inline bool may_have_token(byte_view script) {
  return !script.empty() && script.front() == token_prefix_marker;
}

inline byte_view locking_bytecode_of(byte_view script) {
  return may_have_token(script) ? split_token(script).locking_bytecode : script;
}

/// The script field that holds `token`, which needs an NFT or an amount.
bytes encode_token_output(const token_view& token, byte_view locking_bytecode);

}  // namespace dovetail
