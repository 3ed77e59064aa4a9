#pragma once

#include "messages/protocol/changes.hpp"
#include "messages/store_records.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

/// Where a transaction stands in the mempool tables, as seen from one node.
struct mempool_standing {
  std::int64_t id = 0;
  bool held = false;
  bool held_by_others = false;
};

/// By the indexed tables alone. Nothing if they do not have the transaction.
std::optional<mempool_standing> standing_of(database& connection, node_id node,
                                            const hash256& txid);

/// Takes transactions out of one node's mempool for one reason. A block takes thousands, and a few
/// statements for all of them cost a third of a few for each.
class mempool_removal {
public:
  /// `now` must outlive this. `rival` is for transactions that are replaced.
  mempool_removal(database& connection, node_id node, msg::mempool_move reason,
                  std::string_view now, std::optional<hash256> rival = {})
      : connection_{connection}, node_{node}, reason_{reason}, now_{now}, rival_{rival} {}

  node_id node() const { return node_; }
  msg::mempool_move reason() const { return reason_; }
  /// For a folded transaction of the node. False if it is already waiting for `flush`.
  bool add(const mempool_standing& leaving);
  /// Gives each a history row, and deletes the bytes of those that no other node holds. The row of
  /// one that is replaced has its bytes too.
  void flush();

private:
  database& connection_;
  node_id node_;
  msg::mempool_move reason_;
  std::string_view now_;
  std::optional<hash256> rival_;
  /// Whether the bytes stay, by id.
  std::map<std::int64_t, bool> waiting_;
};

/// Deletes up to `rows` rows of history from before `cutoff`.
void expire_history(database& connection, std::string_view cutoff, std::int64_t rows);
bool has_expired_history(database& connection, std::string_view cutoff);

}  // namespace dovetail::storage
