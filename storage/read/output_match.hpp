#pragma once

#include "messages/chain/token.hpp"
#include "messages/chain/transaction.hpp"

namespace dovetail::query {

/// Which outputs a search is for: all of them unless narrowed. Locking bytecode never includes
/// the token prefix, and is ordered as SQLite orders blobs.
struct output_match {
  /// Locking bytecode from `low` up to, but not including, `high`.
  bytes low;
  std::optional<bytes> high;
  std::optional<hash256> category;
  /// Only with a category: NFTs that have this commitment.
  std::optional<bytes> commitment;

  static output_match script(byte_view locking_bytecode);
  static output_match prefix(byte_view start);
  static output_match token(const hash256& category, std::optional<bytes> commitment = {});

  /// The one locking bytecode in the range, if it has just one.
  std::optional<byte_view> exact_script() const;
  bool matches(const output_view& output) const;
  bool matches_any(const transaction_view& transaction) const;
};

/// The first byte string after `data`.
bytes successor(byte_view data);

}  // namespace dovetail::query
