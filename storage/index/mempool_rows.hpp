#pragma once

// The rows of the mempools' tables and their checksums. A function that reads a row throws
// `fault::damaged` if it is not as it was written. Rows from format 1 have no checksum, and in such
// a file not even the column, which is why they are read with SELECT *.
//
// A row whose key is damaged keeps its place in its B-tree, and a search that it misleads ends
// next to it. So a look-up also reads the row on each side of what it finds.

#include <functional>

#include "messages/store_records.hpp"
#include "storage/index/mempool_keys.hpp"

namespace dovetail::storage {

std::int32_t transaction_checksum(std::int64_t id, const hash256& txid, byte_view raw);
/// The bytes in a row of `mempool_transaction`. Without a checksum, they must have its hash.
byte_view checked_transaction(database& connection, const statement& row);
/// The same for a transaction that must be in that table.
bytes folded_transaction(database& connection, std::int64_t id);
/// For bytes that were parsed before they were stored.
transaction_view parse_stored(const database& connection, byte_view raw);

/// Short, because there are five keys to a transaction and each is short itself.
std::int16_t key_checksum(const unmined_key& key);
/// A row of `mempool_key` or `mempool_new_key`.
unmined_key checked_key(database& connection, const statement& row);

struct entry_row {
  node_id node = 0;
  std::int64_t id = 0;
  /// Lets a node's txids be checked without reading their transactions.
  std::optional<std::int32_t> hash_checksum;

  bool fits(const hash256& txid) const;
};
void insert_entry(database& connection, node_id node, std::int64_t id, const hash256& txid,
                  std::string_view validated_at);
/// A row of `mempool_entry`.
entry_row checked_entry(database& connection, const statement& row);

/// A row of `mempool_arrival`, but for the transaction's bytes. The views are borrowed.
struct arrival_row {
  /// From 1, without gaps.
  std::int64_t position = 0;
  node_id node = 0;
  std::int64_t id = 0;
  hash256 txid;
  std::string_view validated_at;
  /// From `pack_keys`.
  byte_view keys;
  /// Only the row of the first node to have a transaction has its keys and bytes.
  bool has_bytes = false;
};
bytes pack_keys(std::span<const unmined_key> keys);
void unpack_keys(const arrival_row& arrival, std::vector<unmined_key>& keys);
void insert_arrival(database& connection, const arrival_row& arrival, byte_view raw);
/// In order of position. Rows with bytes are then in order of id, above all of
/// `mempool_transaction`.
void for_each_arrival(database& connection, const std::function<void(const arrival_row&)>& visit);
bytes arrived_transaction(database& connection, std::int64_t position);

}  // namespace dovetail::storage
