#pragma once

#include "actors/node_connection/peer_session.hpp"
#include "actors/shell/growing_pause.hpp"

namespace dovetail {

/// Rule V6: carries the requests that a node may hang up for, so that the sync is not cut. It is
/// dialled when the first of them comes, and ends with the first connection.
class second_link {
public:
  static constexpr duration dial_timeout = 10s;
  /// Before a request that went wrong is made again.
  static constexpr duration pause_min = 1min;
  static constexpr duration pause_max = 1h;
  /// Above the broadcaster's own limits, since a broadcast here may outlast its verdict.
  static constexpr std::size_t broadcasts_waiting_max = 2'000;
  static constexpr std::size_t waiting_bytes_max = 20'000'000;

  /// `node` and `sessions` are the actor's, and must outlive this.
  second_link(std::unique_ptr<socket_port> socket, const node_spec& node, session_id& sessions)
      : socket_{std::move(socket)}, node_{&node}, sessions_{&sessions} {}

  /// `first` has been greeted, and must last until `end`.
  void begin(peer_session& first);
  void end(turn& current);
  /// The node turned out to be stopping, so the listing was not why it hung up.
  void forgive_listing() { listing_pause_.reset(); }
  /// Call after every message.
  void pursue(turn& current);

  bool owns(session_id session) const { return session && session == session_; }
  peer_session* peer() { return peer_ ? &*peer_ : nullptr; }
  /// The node has been asked for its mempool over this link, and has not hung up.
  bool has_listed() const { return listing_ == listing::allowed; }

  void request(const msg::request_blocks& blocks);
  void broadcast(const msg::broadcast_transaction& transaction, turn& current);
  void opened(turn& current);
  void check_deadlines(turn& current);
  void closed_by_node(const std::string& reason, turn& current);
  void hang_up(const std::string& reason, turn& current);

  void describe(nlohmann::json& state) const;

private:
  enum class listing { unasked, asked, allowed, refused };

  bool listing_due(instant now) const;
  void dial(turn& current);
  void send_waiting(turn& current);
  void do_without(turn& current);
  void blame(const risky_request& request, turn& current);
  void close(msg::withholding how, turn& current);
  void report_withheld(std::vector<hash256> hashes, msg::withholding how, turn& current) const;

  std::unique_ptr<socket_port> socket_;
  const node_spec* node_;
  session_id* sessions_;
  peer_session* first_ = nullptr;

  session_id session_;
  std::optional<peer_session> peer_;
  instant dialled_{};
  instant next_dial_{};
  growing_pause refusal_pause_{pause_min, pause_max};

  listing listing_ = listing::unasked;
  growing_pause listing_pause_{pause_min, pause_max};
  std::vector<msg::block_request> blocks_;
  /// Those that are sent and unanswered come first.
  std::deque<msg::broadcast_transaction> broadcasts_;
  std::size_t broadcasts_sent_ = 0;
  /// Until when each transaction that the node hung up on is not sent again.
  recent_map<hash256, instant> punished_{broadcasts_waiting_max};
  bool warned_of_address_ = false;
  std::string last_problem_;
};

}  // namespace dovetail
