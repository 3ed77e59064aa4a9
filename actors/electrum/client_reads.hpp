#pragma once

#include "actors/electrum/subscriptions.hpp"

namespace dovetail::electrum {

/// Reads the answers to clients' requests, no faster than each client takes them.
///
/// 1. A connection has `reads_under_way` at the desk, and none while it is stuck.
/// 2. A list is counted against the connection's budget before it is read. An answer that would
/// have
///    to wait for earlier lines is put off until its turn, if the connection would hold too much.
/// 3. A history whose fee needs a parent that is not stored asks the node for that, and waits.
class client_reads {
public:
  client_reads(serve::desk& desk, client_list& clients, subscriptions& watched)
      : desk_{desk}, clients_{clients}, subscriptions_{watched} {}

  void add(session& client, const request_ptr& asked);
  /// Call it when the client's outbox has moved on.
  void resume(session& client);
  void forget(client_id client, instant now);
  /// Call it after each commit.
  void look_for_parents_again();

private:
  struct reading;
  struct held_read {
    request_ptr asked;
    bool awaits_its_turn = false;
  };
  struct backlog {
    /// By serial.
    std::map<std::uint64_t, held_read> held;
    std::size_t under_way = 0;
  };

  void submit(const session& client, request_ptr asked);
  void finish(reading& read, const serve::read_end& end, turn& current);
  void await_parents(const reading& read, turn& current);

  serve::desk& desk_;
  client_list& clients_;
  subscriptions& subscriptions_;
  std::map<client_id, backlog> backlogs_;
  std::vector<request_ptr> awaiting_parents_;
  std::uint64_t commits_ = 0;
};

}  // namespace dovetail::electrum
