#pragma once

#include <map>
#include <unordered_map>

#include "storage/write/mempool/mempool_key_writer.hpp"
#include "storage/write/mempool/mempool_removal.hpp"

namespace dovetail::storage {

/// Takes transactions into the mempools, inside the caller's transaction.
///
/// A transaction in the indexed tables touches eleven pages. So it is first appended to
/// `mempool_arrival`, which has no index and costs one page a commit, and hundreds are later
/// folded into those tables together. This class holds a copy of that table.
///
/// 1. Folding moves all arrivals, so they always have the highest ids.
/// 2. An arrival leaves only by being folded. Whoever removes a transaction folds it first.
/// 3. Each fold rewrites much of the index of hashes, so a larger mempool gathers more arrivals.
///    Readers pass over all of them, so there is a limit.
class mempool_arrivals {
public:
  /// A fold is due at `rows_min` arrivals in a small mempool, and at eight times that in any.
  mempool_arrivals(database& connection, mempool_key_writer& keys, std::int64_t rows_min);

  /// For a transaction that no node has.
  void add(node_id node, const hash256& txid, shared_bytes raw, const transaction_view& tx,
           std::string_view now);
  /// For one that another node has.
  void add(node_id node, const hash256& txid, std::int64_t id, std::string_view now);
  /// Writes what was added. It must come before the caller commits.
  void save();
  void rolled_back() { held_.reset(); }

  bool fold_is_due() { return is_over(1); }
  void fold();

  bool has(const hash256& txid) { return held().by_txid.contains(txid); }
  bool has_any_of(node_id node);
  /// Appends the ids of those that have a spend key in a shortened range.
  void find_spends(const key_range& keys, std::vector<std::int64_t>& ids);
  void for_each_spend(const std::function<void(std::uint64_t key)>& visit);

  // These two answer for folded transactions too.

  std::optional<mempool_standing> standing(node_id node, const hash256& txid);
  shared_bytes raw(std::int64_t id, const hash256& txid);

private:
  struct arrival {
    node_id node = 0;
    std::int64_t id = 0;
    hash256 txid;
    std::string validated_at;
    /// Both are empty if another node had it first.
    std::vector<unmined_key> keys;
    shared_bytes raw;
  };
  struct contents {
    std::vector<arrival> rows;
    /// Places in `rows`.
    std::unordered_multimap<hash256, std::size_t> by_txid;
    /// Ids by spend key.
    std::multimap<std::uint64_t, std::int64_t> spends;
    std::size_t saved = 0;
    std::int64_t size_bytes = 0;
    std::int64_t last_id = 0;

    void append(arrival next);
  };

  contents& held();
  void take(arrival next);
  bool is_over(std::int64_t folds);

  database& connection_;
  int key_bits_;
  mempool_key_writer& keys_;
  std::int64_t rows_min_;
  /// Read when it is first needed.
  std::optional<contents> held_;
};

}  // namespace dovetail::storage
