#pragma once

#include <deque>
#include <map>

#include "actors/node_connection/frame_reader.hpp"
#include "actors/node_connection/relay_watch.hpp"
#include "actors/shell/ports.hpp"
#include "actors/shell/turn.hpp"
#include "messages/p2p/payloads.hpp"

namespace dovetail {

/// What a session is for.
struct session_terms {
  /// The connection that the sync uses. Any other is the second, which tells nobody of the node's
  /// greeting or its new blocks.
  session_id first;
  /// Whether `mempool` may be sent on the strength of the bloom bit.
  bool trusts_bloom_bit = true;
  /// Whether the node is asked to announce transactions.
  bool relay = true;
  /// For `node_connected`.
  block_height hung_up_at = -1;
  /// For a second connection: that of the first, which outlives it.
  relay_watch* relays = nullptr;
};

/// The oldest unanswered request that a node may hang up for.
struct risky_request {
  enum class kind { none, listing, blocks, broadcast };
  kind what = kind::none;
  /// The lowest of the blocks that are owed.
  block_height height = -1;
};

/// The P2P conversation over one open socket.
///
/// Nodes answer in order and stay silent about what they lack, so a ping follows every question:
/// its pong proves that the answer is complete. Anything that should end the connection is thrown
/// as a `decode_error`.
class peer_session {
public:
  static constexpr duration handshake_timeout = 10s;
  static constexpr duration silence_timeout = 5min + 30s;
  /// A message once begun must bring this many bytes in each window, or end.
  static constexpr duration trickle_window = 10s;
  static constexpr std::int64_t trickle_bytes = 10'000;
  /// Above the list of the largest mempool that is followed.
  static constexpr std::int64_t announcements_per_window_max = 1'500'000;
  /// Far above what even a regtest node can mine.
  static constexpr std::int64_t block_announcements_per_window_max = 100'000;
  /// A requested block that outgrows its reservation by no more than this is read before the buffer
  /// judges it. Half of all blocks are above the average, and a question for each halves the speed.
  static constexpr std::int64_t unasked_bytes_max = 256'000;
  /// A node that finds the socket full may not try again for 50 ms, so reading runs ahead.
  static constexpr int reads_ahead = 6;
  static constexpr std::int64_t answer_bytes_max = 4'000'000;
  static constexpr duration progress_interval = 100ms;
  /// Double-spend proofs that are announced past this many are passed over.
  static constexpr std::size_t double_spends_awaited_max = 1'000;

  peer_session(node_spec node, session_id id, const session_terms& terms, socket_port& socket,
               instant now);

  void handle(const msg::socket_data& data, turn& current);
  void handle(const msg::block_verdict& verdict, turn& current);
  void handle(const msg::get_headers& question, turn& current);
  void handle(const msg::request_blocks& request, turn& current);
  void handle(const msg::probe_node& probe, turn& current);
  void handle(const msg::query_mempool& query, turn& current);
  void handle(const msg::offer_transactions& offer, turn& current);
  void broadcast(const msg::broadcast_transaction& transaction, instant now);
  /// Its answer comes to `take_probes`, without what `relays` knows.
  void probe(const msg::probe_transaction& question, instant now);
  std::vector<msg::transaction_probed> take_probes() { return std::exchange(probed_, {}); }
  /// Sends `relay_terms`, once they are known.
  void tell_terms(turn& current) const;
  /// Asks for the mempool, to learn whether the node hangs up for that.
  void try_listing(instant now);
  /// How long a ping has waited without a byte.
  duration silence(instant now) const;
  /// Rule V3.
  bool silent(instant now) const { return silence(now) >= silence_max; }
  void check_deadlines(instant now);
  /// Passes on the whole blocks read so far.
  void flush(turn& current);

  session_id id() const { return id_; }
  bool greeted() const { return greeted_; }
  bool has_bloom_bit() const { return (version_->services & p2p::service::bloom) != 0; }
  bool is_pruned() const;
  bool takes_transactions() const { return version_->relay; }
  bool has_fee_filter() const { return fee_filter_.has_value(); }
  /// The node does not hang up when asked for its mempool. It may still ignore the question, as it
  /// does under the `noban` permission without `mempool`.
  bool allows_listing() const { return allows_listing_; }
  /// The latest routine listing came before the pong that followed the question.
  bool listed_at_once() const { return listed_at_once_; }
  bool has_broadcast() const { return has_broadcast_; }
  relay_watch& relays() { return terms_.relays != nullptr ? *terms_.relays : relays_; }
  risky_request suspect() const;
  std::vector<hash256> blocks_owed() const;
  std::size_t unanswered_broadcasts() const;
  bool in_message() const { return frames_.in_message(); }
  void describe(nlohmann::json& state) const;

private:
  struct barrier {
    enum class after { headers, blocks, transactions, broadcast, probe, double_spends, nothing };
    after what = after::nothing;
    std::uint64_t nonce = 0;
    instant sent{};
    /// Nothing was ahead of it, so its round trip is the node's latency.
    bool alone = false;
    request_id request;
    bool follows_listing = false;
    /// A transaction was announced while it was the oldest.
    bool saw_announcement = false;
    /// Of a broadcast or a probe.
    hash256 txid;
    shared_bytes served;
  };

  struct pending_block {
    msg::block_request request;
    std::uint64_t barrier = 0;
  };

  void send(std::string_view command, byte_view payload = {});
  bool is_first() const { return id_ == terms_.first; }
  bytes getdata_frame(std::span<const p2p::inventory> items) const;
  bool has_listed_much() const { return window_.announcements > announcements_per_window_max / 4; }
  void ask_for_listing(instant now);
  void list_broadcasts(instant now);
  std::uint64_t send_then_ping(bytes frames, barrier::after what, instant now,
                               request_id request = {});
  void consume(turn& current);
  void begin_block(turn& current);
  void on_message(turn& current);
  void greet(turn& current);
  void on_pong(std::uint64_t nonce, turn& current);
  void pass_barrier(const barrier& passed, turn& current);
  void finish_probe(const barrier& passed);
  void on_headers(byte_view payload, turn& current);
  void on_inventory(byte_view payload, turn& current);
  void on_transaction(turn& current);
  void on_advice(std::string_view command, byte_view payload, turn& current);
  void on_reject(const p2p::reject& rejection, turn& current);
  void on_getdata(byte_view payload, turn& current);
  void fetch_double_spends(std::span<const p2p::inventory> announced, instant now);
  void on_double_spend(byte_view payload, turn& current);
  barrier* first_barrier(barrier::after what);

  node_spec node_;
  session_id id_;
  session_terms terms_;
  socket_port* socket_;
  frame_reader frames_;
  std::deque<msg::socket_data> input_;
  std::size_t input_used_ = 0;

  instant opened_;
  std::optional<p2p::version> version_;
  bool acknowledged_ = false;
  bool greeted_ = false;

  std::deque<barrier> barriers_;
  std::uint64_t next_nonce_ = 1;
  std::deque<pending_block> pending_;
  msg::arrived_block incoming_;
  bool awaiting_verdict_ = false;
  std::vector<msg::arrived_block> arrived_;
  bool block_announced_ = false;
  std::vector<mempool_transaction> transactions_;
  std::int64_t transaction_bytes_ = 0;
  bool allows_listing_ = false;
  bool listed_at_once_ = false;
  /// Only a listing repeats the transaction that was announced last, so that proves that they come.
  hash256 last_announced_;
  bool has_repeated_ = false;
  bool has_offered_ = false;
  bool listed_since_tick_ = false;

  bool has_broadcast_ = false;
  bool broadcast_unlisted_ = false;
  relay_watch relays_;
  std::vector<msg::transaction_probed> probed_;
  std::optional<std::int64_t> fee_filter_;
  /// A node sends its fee filter, if it sends one, before it answers anything.
  bool knows_terms_ = false;
  /// Double-spend proofs, each with the nonce of the ping that follows the question for it.
  std::map<hash256, std::uint64_t> double_spends_awaited_;
  std::int64_t dropped_messages_ = 0;

  std::int64_t bytes_received_ = 0;
  instant last_bytes_;
  instant next_progress_{};
  struct window {
    instant began{};
    std::int64_t bytes_before = 0;
    /// Set if a message was partly read when it began: how many had ended by then.
    std::optional<std::int64_t> messages_before;
    std::int64_t announcements = 0;
    std::int64_t block_announcements = 0;
  } window_;
};

}  // namespace dovetail
