#include "storage/postgres/position.hpp"

#include "storage/postgres/connection.hpp"

namespace dovetail::postgres {
namespace {

node_position node_in(const rows& found, int row) {
  enum {
    id = 1,
    network,
    followed,
    top_height,
    top_hash,
    block_history,
    transaction_history = 8,
    has_reached_tip = 10
  };
  const auto mark = [&](int column) {
    return history_mark{found.integer(row, column), std::string{found.text(row, column + 1)}};
  };
  return {
      .id = static_cast<node_id>(found.integer(row, id)),
      .network = std::string{found.text(row, network)},
      .followed = found.integer(row, followed) != 0,
      .top = {static_cast<block_height>(found.integer(row, top_height)), found.hash(row, top_hash)},
      .has_reached_tip = found.integer(row, has_reached_tip) != 0,
      .block_history = mark(block_history),
      .transaction_history = mark(transaction_history)};
}

}  // namespace

std::string bytea_text(const hash256& hash) { return "\\x" + hash.hex(); }

position read_position(connection& server) {
  position found;
  server.execute("BEGIN ISOLATION LEVEL REPEATABLE READ");
  const rows feed = server.query(
      "SELECT stage, next_transaction, (SELECT coalesce(max(internal_id), 0) + 1 FROM block)"
      " FROM dovetail_feed");
  boost::describe::enum_from_string(std::string{feed.text(0, 0)}.c_str(), found.stage);
  found.next_transaction = feed.integer(0, 1);
  found.next_block = feed.integer(0, 2);
  const rows nodes = server.query(
      "SELECT n.name, f.node_internal_id, f.network, f.followed, f.top_height, f.top_hash,"
      " f.block_history_id, f.block_history_time, f.transaction_history_id,"
      " f.transaction_history_time, f.has_reached_tip"
      " FROM dovetail_node f JOIN node n ON n.internal_id = f.node_internal_id");
  for (int row = 0; row < nodes.size(); ++row)
    found.nodes.emplace(nodes.text(row, 0), node_in(nodes, row));
  const rows ranges = server.query(
      "SELECT n.name, r.first_height, r.last_height FROM node_height_range r"
      " JOIN node n ON n.internal_id = r.node_internal_id ORDER BY 2");
  for (int row = 0; row < ranges.size(); ++row) {
    found.nodes[std::string{ranges.text(row, 0)}].heights.insert(
        {static_cast<block_height>(ranges.integer(row, 1)),
         static_cast<block_height>(ranges.integer(row, 2))});
  }
  server.execute("COMMIT");
  return found;
}

void write_stage(connection& server, const position& reached) {
  server.query("UPDATE dovetail_feed SET stage = $1, next_transaction = $2",
               {boost::describe::enum_to_string(reached.stage, ""), reached.next_transaction});
}

void write_node(connection& server, const std::string& name, const node_position& before,
                const node_position& after) {
  if (before == after) return;
  if (before.id == 0)
    server.query("INSERT INTO node(name, internal_id) VALUES ($1, $2)", {name, after.id});
  if (before.greeting != after.greeting) {
    server.query(
        "UPDATE node SET protocol_version = new.protocol_version, user_agent = new.user_agent,"
        " first_connected_at = least(node.first_connected_at, new.first_connected_at),"
        " latest_connection_began_at = new.latest_connection_began_at"
        " FROM json_to_record($2) new(protocol_version integer, user_agent text,"
        "   first_connected_at timestamp, latest_connection_began_at timestamp)"
        " WHERE node.internal_id = $1",
        {after.id, to_json(after.greeting).dump()});
  }
  server.query(
      "INSERT INTO dovetail_node(node_internal_id, network, followed, top_height, top_hash,"
      " block_history_id, block_history_time, transaction_history_id, transaction_history_time,"
      " has_reached_tip) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
      " ON CONFLICT (node_internal_id) DO UPDATE SET network = $2, followed = $3, top_height = $4,"
      " top_hash = $5, block_history_id = $6, block_history_time = $7,"
      " transaction_history_id = $8, transaction_history_time = $9, has_reached_tip = $10",
      {after.id, after.network, after.followed, after.top.height, bytea_text(after.top.hash),
       after.block_history.id, after.block_history.removed_at, after.transaction_history.id,
       after.transaction_history.removed_at, after.has_reached_tip});
  if (before.heights == after.heights) return;
  server.query("DELETE FROM node_height_range WHERE node_internal_id = $1", {after.id});
  server.query(
      "INSERT INTO node_height_range"
      " SELECT $1, first, last FROM json_to_recordset($2) r(first bigint, last bigint)",
      {after.id, to_json(after.heights).dump()});
}

}  // namespace dovetail::postgres
