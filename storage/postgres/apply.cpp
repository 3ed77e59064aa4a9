#include "storage/postgres/apply.hpp"

#include "storage/postgres/connection.hpp"

namespace dovetail::postgres {
namespace {

// Two Dovetails see the same stay on a chain or in a mempool at slightly different times. So a row
// of history is new only if PostgreSQL has none for the same stay: none that ended after it began.
//
// Users may add columns of any name, so a statement on several tables names each column's own.

constexpr const char* add_block_history = R"sql(
INSERT INTO node_block_history(node_internal_id, block_internal_id, accepted_at, removed_at)
SELECT $1, block.internal_id, new.accepted_at, new.removed_at
FROM json_to_recordset($2) new(hash bytea, accepted_at timestamp, removed_at timestamp)
JOIN block ON block.hash = new.hash
WHERE NOT EXISTS (
  SELECT FROM node_block_history old
  WHERE old.block_internal_id = block.internal_id AND old.node_internal_id = $1
    AND (old.removed_at > new.accepted_at OR old.accepted_at = new.accepted_at))
ORDER BY new.removed_at, block.height
)sql";

/// The store has no history of a branch that only another Dovetail saw.
constexpr const char* unlink_blocks = R"sql(
WITH gone AS (
  DELETE FROM node_block link USING block
  WHERE link.node_internal_id = $1 AND link.block_internal_id = block.internal_id
    AND block.height > $2
  RETURNING link.block_internal_id, link.accepted_at, block.height)
INSERT INTO node_block_history(node_internal_id, block_internal_id, accepted_at, removed_at)
SELECT $1, block_internal_id, accepted_at, date_trunc('milliseconds', now() AT TIME ZONE 'UTC')
FROM gone
WHERE NOT EXISTS (
  SELECT FROM node_block_history old
  WHERE old.block_internal_id = gone.block_internal_id AND old.node_internal_id = $1
    AND (old.removed_at > gone.accepted_at OR old.accepted_at = gone.accepted_at))
ORDER BY gone.height
)sql";

constexpr const char* link_blocks = R"sql(
INSERT INTO node_block(node_internal_id, block_internal_id, accepted_at)
SELECT DISTINCT $1::integer, (SELECT internal_id FROM block WHERE hash = new.hash), accepted_at
FROM json_to_recordset($2) new(hash bytea, accepted_at timestamp)
ON CONFLICT (node_internal_id, block_internal_id) DO UPDATE SET accepted_at = excluded.accepted_at
)sql";

constexpr const char* leave_mempool = R"sql(
DELETE FROM node_transaction WHERE node_internal_id = $1 AND transaction_internal_id = ANY (
  ARRAY(SELECT internal_id FROM transaction WHERE hash = ANY ($2::bytea[])))
)sql";

constexpr const char* enter_mempool = R"sql(
INSERT INTO node_transaction(node_internal_id, transaction_internal_id, validated_at)
SELECT $1, (SELECT internal_id FROM transaction WHERE hash = new.hash), validated_at
FROM json_to_recordset($2) new(hash bytea, validated_at timestamp)
ON CONFLICT (transaction_internal_id, node_internal_id)
DO UPDATE SET validated_at = excluded.validated_at
)sql";

constexpr const char* add_transaction_history = R"sql(
INSERT INTO node_transaction_history(node_internal_id, transaction_internal_id, validated_at,
                                     replaced_at, transaction_hash, removed_at, reason, replaced_by)
SELECT $1, (SELECT internal_id FROM transaction WHERE hash = new.hash), validated_at,
       CASE WHEN reason <> 'mined' THEN removed_at END, hash, removed_at, reason, replaced_by
FROM json_to_recordset($2)
  new(hash bytea, validated_at timestamp, removed_at timestamp, reason text, replaced_by bytea)
WHERE NOT EXISTS (
  SELECT FROM node_transaction_history old
  WHERE old.transaction_hash = new.hash AND old.node_internal_id = $1
    AND (old.removed_at > new.validated_at OR old.validated_at = new.validated_at)
  OFFSET 0)
)sql";

/// The part of a block that is still to be read.
struct unread_block {
  std::int64_t id_in_postgres = 0;
  query::transaction_id first = 0;
  query::transaction_range left;
};

std::deque<unread_block> write_headers(connection& server,
                                       const std::map<std::int64_t, query::stored_block>& blocks,
                                       position& reached) {
  using bigint = std::int64_t;
  std::vector<hash256> hashes;
  hashes.reserve(blocks.size());
  for (const auto& [id, block] : blocks) hashes.push_back(block.hash);
  const auto known = known_rows(server, "block", hashes);
  std::deque<unread_block> unread;
  copy_rows headers;
  for (const auto& [id, block] : blocks) {
    if (known.contains(block.hash)) continue;
    const block_header& header = block.header;
    headers.add(reached.next_block, bigint{block.height}, bigint{header.version},
                bigint{header.timestamp}, block.hash, header.previous, header.merkle_root,
                bigint{header.bits}, bigint{header.nonce}, block.size_bytes);
    unread.push_back({reached.next_block++, block.first_transaction, block.transactions()});
  }
  copy_into(server,
            "block(internal_id, height, version, \"timestamp\", hash, previous_block_hash,"
            " merkle_root, bits, nonce, size_bytes)",
            headers);
  return unread;
}

void fill(transaction_batch& batch, std::size_t batch_bytes, query::reader& store,
          std::deque<unread_block>& unread) {
  transaction_view view;
  while (!unread.empty() && batch.size_bytes() < batch_bytes) {
    unread_block& block = unread.front();
    const query::transaction_id start = block.left.first;
    store.scan(block.left, query::direction::forwards,
               [&](query::transaction_id id, byte_view raw) {
                 view.parse(raw);
                 store.rule_out_false_tokens(id, view);
                 batch.add(view.txid(), view, {{block.id_in_postgres, id - block.first}});
                 block.left.first = id + 1;
                 return batch.size_bytes() < batch_bytes;
               });
    if (block.left.first == start) throw error{"a block was deleted while it was being fed"};
    if (block.left.first > block.left.last) unread.pop_front();
  }
}

}  // namespace

void write_blocks(connection& server, const store_visitor& visit_store,
                  const std::map<std::int64_t, query::stored_block>& blocks,
                  std::size_t batch_bytes, transaction_batch& batch, position& reached) {
  auto unread = write_headers(server, blocks, reached);
  while (!unread.empty() || !batch.empty()) {
    if (!unread.empty())
      visit_store([&](query::reader& store) { fill(batch, batch_bytes, store, unread); });
    batch.write(server, reached);
  }
}

bool has_changes(const node_plan& changes) {
  return changes.unlink_above || !changes.links.empty() || !changes.block_history.empty() ||
         !changes.transaction_history.empty() || !changes.mempool.left.empty() ||
         !changes.mempool.entered.empty();
}

void write_changes(connection& server, const node_plan& changes) {
  const node_id node = changes.after.id;
  const auto send = [&](const char* sql, const nlohmann::json& list) {
    if (!list.empty()) server.query(sql, {node, list.dump()});
  };
  send(add_block_history, changes.block_history);
  if (changes.unlink_above) server.query(unlink_blocks, {node, *changes.unlink_above});
  send(link_blocks, changes.links);
  if (!changes.mempool.left.empty())
    server.query(leave_mempool, {node, std::span{changes.mempool.left}});
  auto entered = nlohmann::json::array();
  for (const auto& [txid, time] : changes.mempool.entered)
    entered.push_back({{"hash", bytea_text(txid)}, {"validated_at", time}});
  send(enter_mempool, entered);
  send(add_transaction_history, changes.transaction_history);
}

}  // namespace dovetail::postgres
