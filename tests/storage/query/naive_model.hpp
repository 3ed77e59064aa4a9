#pragma once

#include "tests/storage/query/random_history.hpp"

namespace dovetail::test {

/// What every question should answer, worked out by loops over whole transactions. From the store
/// it takes only which blocks and mempool entries the writer has kept and linked.
class naive_model {
public:
  struct placed {
    hash256 txid;
    const transaction* content = nullptr;
    /// Nothing in the mempool.
    std::optional<block_height> height;
    std::size_t index = 0;
    /// A repeated coinbase makes its coins anew.
    std::optional<block_height> coin_height = height;
  };
  struct held_output {
    outpoint point;
    const transaction_output* output = nullptr;
    std::optional<block_height> height;
  };
  struct view {
    std::vector<int> blocks;
    std::vector<block_height> missing;
    std::set<hash256> mempool;
    /// Oldest first, each txid once.
    std::vector<placed> transactions;

    const placed* find(const hash256& txid) const;
    const placed* spender_of(const outpoint& point) const;
    std::vector<held_output> unspent() const;
    /// From `base` on.
    std::vector<hash256> authchain(const hash256& base) const;
  };

  explicit naive_model(random_history& history);

  const transaction_output* source_of(const outpoint& point) const;
  std::optional<std::int64_t> fee_of(const transaction& spender) const;
  /// Rule V2, for a question that names no node.
  std::set<node_id> default_scope() const;
  /// Creates every table as a plain one, with a row for everything.
  void write_tables(storage::database& target) const;

  /// By their position in the fixture, with their `internal_id`.
  std::map<int, std::int64_t> stored_blocks;
  std::map<hash256, const transaction*> stored;
  std::map<node_id, view> views;

private:
  view read_view(node_id node, const std::map<hash256, const transaction*>& known);
  void write_view(storage::database& target, node_id node) const;
  void write_transaction(storage::database& target, const transaction& written) const;

  query_fixture& store_;
};

}  // namespace dovetail::test
