#pragma once

// How far the feed has come. It is kept in PostgreSQL, and commits with the rows that it describes.

#include <map>

#include "messages/protocol/feed.hpp"

namespace dovetail::postgres {

class connection;

/// The last row of one of the store's history tables that was looked at. Another Dovetail's file
/// numbers its rows differently, which the time shows.
struct history_mark {
  std::int64_t id = 0;
  std::string removed_at;
  friend bool operator==(const history_mark&, const history_mark&) = default;
};

/// The columns of `node` that a handshake sets.
struct handshake {
  std::optional<std::int64_t> protocol_version;
  std::optional<std::string> user_agent;
  std::optional<std::string> first_connected_at;
  std::optional<std::string> latest_connection_began_at;
  friend bool operator==(const handshake&, const handshake&) = default;
};
DOVETAIL_FIELDS(handshake, protocol_version, user_agent, first_connected_at,
                latest_connection_began_at)

struct node_position {
  /// In PostgreSQL. The store may number the node otherwise.
  node_id id = 0;
  std::string network;
  bool followed = false;
  /// It is not read back from PostgreSQL, so each session writes it once.
  handshake greeting;
  height_set heights;
  /// The block at the highest of them. All the others are its ancestors.
  block_ref top{-1, {}};
  /// `top` has been the node's tip, so the chain is not merely the start of a longer one.
  bool has_reached_tip = false;
  history_mark block_history;
  history_mark transaction_history;
  friend bool operator==(const node_position&, const node_position&) = default;
};

struct position {
  /// `loading`, `indexing` or `following`.
  feed_state stage = feed_state::loading;
  std::int64_t next_block = 1;
  std::int64_t next_transaction = 1;
  /// By name.
  std::map<std::string, node_position> nodes;
};

position read_position(connection& server);
/// These two write within the caller's transaction.
void write_stage(connection& server, const position& reached);
void write_node(connection& server, const std::string& name, const node_position& before,
                const node_position& after);

/// How a `bytea` is written in text.
std::string bytea_text(const hash256& hash);

}  // namespace dovetail::postgres
