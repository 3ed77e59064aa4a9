#pragma once

#include <map>
#include <unordered_map>

#include "storage/follow/mempool_changes.hpp"

namespace dovetail::postgres {

struct mempool_row {
  hash256 txid;
  std::string validated_at;
};

struct mempool_difference {
  std::vector<hash256> left;
  /// One that left and came back is here with its new time.
  std::vector<mempool_row> entered;
};

/// What PostgreSQL has of one node's mempool, and what it has yet to be given. Whatever this hands
/// out counts as written. Use it within snapshots.
class mempool_mirror {
public:
  void note(const mempool_row& row);
  /// Looks at the store's mempool, and returns the rows that PostgreSQL must delete.
  std::vector<hash256> take_departures(query::reader& store, node_id node);
  bool has_entrants() const { return !waiting_.empty(); }
  /// The next to add, with its time. Nothing if that one has left again.
  std::optional<std::pair<query::transaction_copy, std::string>> take_entrant(query::reader& store,
                                                                              node_id node);
  /// Returns all that it had.
  std::vector<hash256> clear();

private:
  /// Returns what the store's mempool lacks.
  std::vector<hash256> compare_whole(query::reader& store, node_id node);

  follow::mempool_changes changes_;
  /// With a hash of each one's time, which is a third of the memory.
  std::unordered_map<hash256, std::size_t> held_;
  /// The times of those that PostgreSQL lacks, by their ids in the store.
  std::map<query::transaction_id, std::string> waiting_;
};

}  // namespace dovetail::postgres
