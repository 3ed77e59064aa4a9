#include "storage/graphql/model/entities.hpp"
#include "storage/index/unmined_index.hpp"
#include "storage/read/fate.hpp"

namespace dovetail::graphql {
namespace {

constexpr double mempool_transactions = 2e4;
constexpr auto never = unsaved_blocks::never_matter;

const relation to_node{"node", "node!", {{"node_internal_id", "internal_id"}}};
const relation to_block{"block", "block!", {{"block_internal_id", "internal_id"}}};

/// For a row whose first cell is a node's id.
cell read_is_followed(row_store& store, const row& from) {
  const auto node =
      std::ranges::find(store.nodes(), integer_of(from.cells->front()), &query::stored_node::id);
  return to_cell(node != store.nodes().end() && node->standing.followed);
}

cell count_unconfirmed(row_store& store, const row& node) {
  store.source().looked_at().mempools = true;
  return to_cell(storage::count_unmined(store.source().connection(),
                                        static_cast<node_id>(integer_of(node.cells->front()))));
}

entity node_entity() {
  return {
      .name = "node",
      .description = "A trusted node. What it says of itself is null until it has connected.",
      .key = {"internal_id"},
      .table = "node",
      .columns = {{"internal_id", scalar::integer},
                  {"name", scalar::string},
                  nullable({"user_agent", scalar::string}),
                  nullable({"protocol_version", scalar::integer}),
                  nullable({"first_connected_at", scalar::timestamp}),
                  nullable({"latest_connection_began_at", scalar::timestamp}),
                  computed("unconfirmed_transaction_count", scalar::bigint, count_unconfirmed),
                  hidden("is_followed", scalar::boolean, read_is_followed)},
      .relations = {{"accepted_blocks",
                     "[node_block!]!",
                     {{"internal_id", "node_internal_id"}},
                     "The saved blocks of its chain."},
                    {"unconfirmed_transactions",
                     "[node_transaction!]!",
                     {{"internal_id", "node_internal_id"}},
                     "Its mempool."}},
      .accesses = {{{"internal_id"}, 1, never}, {{}, 4, never, nullptr, "internal_id"}},
  };
}

entity node_block_entity() {
  // The table is keyed by node first, and nodes are few.
  constexpr auto by_block =
      "(SELECT node_internal_id, block.internal_id AS block_internal_id, accepted_at"
      " FROM block CROSS JOIN node CROSS JOIN node_block"
      " ON node_internal_id = node.internal_id AND node_block.block_internal_id = "
      "block.internal_id)";
  return {
      .name = "node_block",
      .description = "A block that is on a node's chain now.",
      .key = {"node_internal_id", "block_internal_id"},
      .table = "node_block",
      .columns = {{"node_internal_id", scalar::integer},
                  {"block_internal_id"},
                  {"accepted_at", scalar::timestamp},
                  hidden("is_followed", scalar::boolean, read_is_followed)},
      .relations = {to_node, to_block},
      .accesses = {{{"node_internal_id", "block_internal_id"}, 1, never},
                   {.keys = {"block_internal_id"}, .rows = 2, .unsaved = never, .table = by_block},
                   {.keys = {"node_internal_id"},
                    .rows = chain_blocks,
                    .ordered = "block_internal_id"},
                   {.rows = 2 * chain_blocks, .ordered = "block_internal_id", .table = by_block}},
  };
}

entity node_block_history_entity() {
  return {
      .name = "node_block_history",
      .description = "A block that a node's chain lost in a reorganisation.",
      .key = {"internal_id"},
      .table = "node_block_history",
      .columns = {{"internal_id"},
                  {"node_internal_id", scalar::integer},
                  {"block_internal_id"},
                  {"accepted_at", scalar::timestamp},
                  {"removed_at", scalar::timestamp}},
      .relations = {to_node, to_block},
      .accesses = {{{"internal_id"}, 1, never},
                   {{"block_internal_id"}, 1, never},
                   {{}, 1e3, never, nullptr, "internal_id"}},
  };
}

entity node_transaction_entity() {
  return {
      .name = "node_transaction",
      .description = "A transaction that is in a node's mempool now.",
      .rows_max = 5000,
      .key = {"node_internal_id", "transaction_internal_id"},
      .table = "node_transaction",
      .columns = {hidden("transaction_hash", scalar::bytea),
                  {"node_internal_id", scalar::integer},
                  {"validated_at", scalar::timestamp},
                  id_column("transaction_internal_id", "transaction", read_id_by_hash<0>)},
      .relations = {to_node, {"transaction", "transaction!", {{"transaction_hash", "hash"}}}},
      .accesses = {{.keys = {"transaction_hash"}, .unsaved = never},
                   {{"node_internal_id"}, mempool_transactions, never, nullptr, "validated_at"},
                   {{}, 2 * mempool_transactions, never, nullptr, "validated_at"}},
  };
}

entity node_transaction_history_entity() {
  return {
      .name = "node_transaction_history",
      .description =
          "A transaction's past stay in a node's mempool. Unless it was mined, `transaction` is "
          "null.",
      .key = {"internal_id"},
      .table =
          "(SELECT *, iif(reason = 'mined', NULL, removed_at) AS replaced_at"
          " FROM node_transaction_history)",
      .columns =
          {{"transaction_hash", scalar::bytea},
           {"internal_id"},
           {"node_internal_id", scalar::integer},
           {"validated_at", scalar::timestamp},
           nullable({"replaced_at", scalar::timestamp}),
           {"removed_at", scalar::timestamp},
           {.name = "reason", .type = scalar::string, .description = "mined, replaced or evicted."},
           nullable({.name = "replaced_by",
                     .type = scalar::bytea,
                     .description =
                         "The hash of its rival, or of an unconfirmed ancestor's, when it left."}),
           nullable({.name = "raw",
                     .type = scalar::bytea,
                     .description = "Its bytes, if it was replaced."}),
           nullable(id_column("transaction_internal_id", "transaction", read_id_by_hash<0>))},
      .relations = {to_node, {"transaction", "transaction", {{"transaction_hash", "hash"}}}},
      .accesses = {{{"internal_id"}, 1, never},
                   {{"transaction_hash"}, 2, never},
                   {{}, 1e6, never, nullptr, "internal_id"}},
  };
}

bool each_status(row_store& store, const hash256& txid, const row_visitor& visit) {
  return std::ranges::all_of(store.nodes(), [&](const query::stored_node& node) {
    query::node_view view{store.source(), node};
    const query::fate found = query::fate_of(view, txid);
    return visit(row::of({to_cell(node.id), to_cell(txid), std::string{to_string(found.status)},
                          found.replaced_by ? to_cell(*found.replaced_by) : cell{}}));
  });
}

bool find_statuses(const lookup& asked, const row_visitor& visit) {
  const auto txid = hash_of(asked.keys[0]);
  return !txid || each_status(asked.store, *txid, visit);
}

/// Of every transaction that is stored, and then of those that only the history names.
bool find_all_statuses(const lookup& asked, const row_visitor& visit) {
  row_store& store = asked.store;
  store.source().looked_at().mempool_history = true;
  if (!each_transaction(asked,
                        [&](const auto& each) { return each_status(store, each->hash, visit); }))
    return false;
  auto left = store.source().connection().query(
      "SELECT DISTINCT transaction_hash FROM node_transaction_history");
  while (left.step()) {
    store.check_time();
    const hash256 txid = left.hash(0);
    if (!store.transaction(to_cell(txid)) && !each_status(store, txid, visit)) return false;
  }
  return true;
}

entity transaction_status_entity() {
  return {
      .name = "transaction_status",
      .description =
          "What has become of a transaction in a node's view now. Any hash may be asked for.",
      .key = {"node_internal_id", "transaction_hash"},
      .columns = {{"node_internal_id", scalar::integer},
                  {"transaction_hash", scalar::bytea},
                  {.name = "status",
                   .type = scalar::string,
                   .description = "mined, mempool, replaced, evicted or absent."},
                  nullable({.name = "replaced_by",
                            .type = scalar::bytea,
                            .description = "The hash of its rival, or of an ancestor's."}),
                  hidden("is_followed", scalar::boolean, read_is_followed)},
      .relations = {to_node, {"transaction", "transaction", {{"transaction_hash", "hash"}}}},
      .accesses = {{{"transaction_hash"}, 2, unsaved_blocks::matter, find_statuses},
                   {{}, 2 * chain_transactions, unsaved_blocks::matter, find_all_statuses}},
  };
}

entity double_spend_proof_entity() {
  return {
      .name = "double_spend_proof",
      .description =
          "A transaction in a node's mempool that may be lost to a rival: a proof shows that an "
          "input of it, or of an unconfirmed ancestor, was also signed over to another.",
      .key = {"node_internal_id", "transaction_hash"},
      .table = "double_spend_proof",
      .columns = {{"node_internal_id", scalar::integer},
                  {"transaction_hash", scalar::bytea},
                  {.name = "contested_transaction_hash",
                   .type = scalar::bytea,
                   .description = "The transaction itself, or that ancestor."},
                  {"outpoint_transaction_hash", scalar::bytea},
                  {"outpoint_index"},
                  {"proof_hash", scalar::bytea},
                  {"proof", scalar::bytea},
                  {"received_at", scalar::timestamp}},
      .relations = {to_node, {"transaction", "transaction!", {{"transaction_hash", "hash"}}}},
      .accesses = {{.keys = {"transaction_hash"}, .unsaved = never},
                   {{}, 10, never, nullptr, "received_at"}},
  };
}

}  // namespace

std::vector<entity> node_entities() {
  return {node_entity(),
          node_block_entity(),
          node_block_history_entity(),
          node_transaction_entity(),
          node_transaction_history_entity(),
          transaction_status_entity(),
          double_spend_proof_entity()};
}

}  // namespace dovetail::graphql
