#pragma once

#include "messages/p2p/payloads.hpp"
#include "tools/simnode/node.hpp"
#include "tools/simnode/outbox.hpp"
#include "tools/simnode/random.hpp"

namespace dovetail::simnode {

/// One peer's conversation with a node. A request is answered from the node's state at the moment
/// that it arrives; the outbox decides when the answer leaves.
class session {
public:
  session(node& owner, session_id id);

  void receive(byte_view data, time_point now);
  std::optional<time_point> next_due() const;
  void read(time_point now, bytes& out, std::size_t bytes_max);
  bool closed() const { return outbox_.closed() && !silenced_; }
  void hang_up() { outbox_.hang_up(); }
  void silence();
  bool silenced() const { return silenced_; }

  /// `joined` are the blocks that have just joined the chain, oldest first.
  void announce_blocks(const std::vector<block_id>& joined);
  /// `txids` have just entered the mempool. Their sender is not told.
  void announce_arrivals(const std::vector<hash256>& txids);
  void announce_proof(const hash256& id);
  void push_block(block_id id);
  void send_fee_filter();

private:
  struct relay_batch {
    std::vector<hash256> txids;
    std::optional<time_point> queued_at;
  };

  void handle(std::string_view command, byte_view payload);
  void on_version(byte_view payload);
  void on_getheaders(byte_view payload);
  void on_getdata(byte_view payload);
  void on_block_request(const p2p::inventory& item);
  void on_inv(byte_view payload);
  void on_mempool();
  void on_transaction(byte_view payload);
  void announce_transactions(const std::vector<hash256>& txids);
  void request_parents(time_point now);
  /// A transaction or a proof. False if it is not found.
  bool serve_unmined(const p2p::inventory& item);

  /// Why a request for a block that the node knows makes it hang up, if it does.
  std::optional<std::string> objection_to(const tree_block& block) const;
  duration relay_delay() const;
  bool takes_transactions() const;
  bool has_bloom_bit() const;

  void send(std::string_view command, byte_view payload = {});
  /// In the form that a request of that type asks for.
  void send_block(block_id id, p2p::inv_type form);
  void send_headers(std::span<const block_id> ids);
  void send_transaction_invs(const std::vector<hash256>& txids);
  void refuse(std::string reason);
  void refuse_frame(std::string reason);
  network_magic magic() const;
  std::uint64_t services() const;
  bool understands(p2p::inv_type type) const;
  bool flooding() const;

  node& node_;
  session_id id_;
  outbox outbox_;
  random_source random_;
  bytes unread_;
  /// The time of the request being handled.
  std::optional<time_point> asked_at_;
  std::deque<relay_batch> relay_;
  std::unordered_set<hash256> unannounced_;
  std::deque<std::pair<time_point, hash256>> parent_requests_;
  /// The node is taking a transaction from this peer.
  bool sending_ = false;
  std::optional<p2p::version> peer_;
  /// The last header that the peer was sent.
  std::optional<block_id> peer_knows_;
  bool established_ = false;
  /// The node was still validating its history when this peer came.
  bool was_told_limited_ = false;
  bool wants_headers_ = false;
  bool refused_ = false;
  bool silenced_ = false;
};

}  // namespace dovetail::simnode
