#pragma once

// What the read side hands out.

#include <limits>

#include "messages/chain/block.hpp"
#include "messages/chain/network.hpp"
#include "messages/standing.hpp"
#include "messages/store_records.hpp"
#include "storage/core/block_place.hpp"
#include "storage/ledger/records.hpp"
#include "storage/read/reader/shared_view.hpp"

namespace dovetail::query {

/// A question that has no answer. The text says why.
class not_found : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A question that is malformed, ambiguous or past a limit. The text says what to change.
class bad_question : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A question that names no node where it must, or one that is not stored. The text lists them.
class unknown_node : public bad_question {
  using bad_question::bad_question;
};

/// Numbers one stored copy of a transaction. Mempool copies come after all mined ones.
using transaction_id = std::int64_t;
inline constexpr transaction_id first_mempool_id = transaction_id{1} << 52;

using storage::block_place;
using storage::transaction_range;

/// Where a look-up should search. The ranges must not overlap.
using transaction_ranges = std::span<const transaction_range>;
inline constexpr std::array<transaction_range, 1> every_transaction{};

using ledger::direction;

struct stored_node {
  node_id id = 0;
  std::string name;
  std::string network;
  node_progress chain;
  node_standing standing;
  /// Nothing on a network without tokens.
  std::optional<block_height> first_token_height = 0;
  chain_family family = chain_family::bch;
};

struct stored_block : block_place {
  hash256 hash;
  block_header header;
  std::int64_t size_bytes = 0;
};

/// One copy of a transaction: there is one for each block that holds it, and one while it is in
/// any mempool. `view` points into `raw`. Copying this object copies neither.
struct transaction_copy {
  transaction_id id = 0;
  hash256 hash;
  shared_bytes raw;
  shared_view view;

  bool mined() const { return id < first_mempool_id; }
};

/// Where a transaction stands in a node's view. The mempool comes after every block.
struct position {
  static constexpr block_height mempool = std::numeric_limits<block_height>::max();

  block_height height = 0;
  /// In its block, or the order of arrival in the mempool.
  std::int64_t index = 0;

  bool mined() const { return height != mempool; }
  friend auto operator<=>(const position&, const position&) = default;
};

/// An input that names an outpoint.
struct spend {
  transaction_copy spender;
  std::uint32_t input_index = 0;
};

}  // namespace dovetail::query
