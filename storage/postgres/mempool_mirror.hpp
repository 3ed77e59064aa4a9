#pragma once

#include <unordered_map>

#include "storage/read/reader/reader.hpp"

namespace dovetail::postgres {

struct unmined_entry {
  hash256 txid;
  std::string validated_at;
};

struct mempool_difference {
  std::vector<hash256> left;
  /// Oldest first. One that left and came back is here with its new time.
  std::vector<unmined_entry> entered;
};

/// What PostgreSQL has of one node's mempool, and how the store's differs.
///
/// It looks only at recent entries and at new rows of history. When those do not explain the size
/// of the store's mempool, as after a change of the clock, it compares the whole.
class mempool_mirror {
public:
  void note(const unmined_entry& entry);
  /// Within a snapshot.
  mempool_difference compare(query::reader& store, node_id node);
  /// `done` is the last comparison, perhaps without its newest entries.
  void apply(const mempool_difference& done);
  /// Returns all that it had.
  std::vector<hash256> clear();

private:
  bool has(const unmined_entry& entry) const;
  mempool_difference compare_recent(query::reader& store, node_id node);
  mempool_difference compare_whole(query::reader& store, node_id node);
  void note_entered_since(const std::string& time, query::reader& store, node_id node,
                          mempool_difference& found);

  /// With a hash of each one's time, which is a third of the memory.
  std::unordered_map<hash256, std::size_t> held_;
  /// Nothing before the first comparison.
  std::optional<std::int64_t> last_departure_;
  /// No entry that is missing here is older.
  std::string complete_before_;
};

}  // namespace dovetail::postgres
