#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "actors/shell/logic.hpp"

namespace dovetail {

/// Keeps each node's stored mempool equal to the node's. The store itself sees what is mined or
/// replaced; this actor fetches what is announced and finds what has silently gone.
///
/// 1. The node is asked for its whole list on connecting, after a reorganisation, and every
///    `reconcile` interval, over whichever connection allows that.
/// 2. Nothing marks the end of the list, and an empty one is not sent. So a listing lacks whatever
///    has not been announced again `listing_time` after the question, provided that the node was
///    answering at both ends of that time. A node that has just started lists only what it has
///    loaded, so a transaction is evicted once two listings, `listings_apart` or more, lack it.
///    Rule M4: a node may also ignore the question, so a listing is believed only if it has named
///    enough older transactions again. Otherwise those that it lacks are offered to the node, and
///    each is evicted when the node asks for it.
/// 3. A lone announcement is fetched at once, and a stream of them every `fetch_interval`: each
///    commit rewrites much the same pages, whether it holds ten transactions or a thousand.
/// 4. Double-spend proofs, and broadcasts that the node is known to hold, wait for no query.
class mempool_tracker final : public actor_logic {
public:
  using accepts = msg::to_mempool_tracker;

  /// A node without the noban permission lists on its relay timer, which averages 5 s.
  static constexpr duration listing_time = 22s;
  static constexpr duration listings_apart = 20s;
  /// A listing is believed if it repeats this many older transactions, and as many as it lacks.
  /// A few repeats prove nothing, since a transaction that returns is announced again.
  static constexpr std::size_t repeats_min = 3;
  /// After one listing. This is what fits in one message, and the rest wait for the next.
  static constexpr std::size_t offers_max = 50'000;
  static constexpr std::size_t transactions_max = 1'000'000;
  static constexpr std::size_t query_transactions = 2'000;
  static constexpr duration fetch_interval = 50ms;
  /// Questions to a node plus writes not yet committed.
  static constexpr std::int64_t batches_max = 4;
  /// Double-spend proofs that wait for a write. Any more are dropped.
  static constexpr std::size_t double_spends_max = 1'000;

  explicit mempool_tracker(duration reconcile) : reconcile_{reconcile} {}

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::chain_view& view, turn& current);
  void handle(const msg::transactions_announced& announced, turn& current);
  void handle(const msg::mempool_answer& answer, turn& current);
  void handle(const msg::mempool_written& written, turn& current);
  void handle(const msg::mempool_loaded& loaded, turn& current);
  void handle(const msg::transaction_held& held, turn& current);
  void handle(const msg::transactions_requested& requested, turn& current);
  void handle(const msg::proof_received& proof, turn& current);

private:
  struct sighting {
    instant announced{};
    instant first_seen = announced;
    /// When it was last offered to the node.
    instant offered = instant::min();
    bool stored = false;
  };

  struct query {
    session_id session;
    std::vector<hash256> txids;
    /// When the listing that this query opens or closes was asked for.
    std::optional<instant> opens;
    std::optional<instant> closes;
  };

  struct listing {
    instant asked{};
    instant over{};
  };

  struct pool {
    std::string name;
    /// 0 while disconnected.
    session_id session;
    branch_id branch;
    session_id listing_session;
    bool loaded = false;
    /// Stored, being fetched, or waiting in `wanted`.
    std::unordered_map<hash256, sighting> seen;
    std::int64_t stored = 0;
    std::int64_t reported = -1;
    /// By the connection that announced them.
    std::deque<hash256> wanted;
    std::deque<hash256> wanted_on_second;
    std::map<request_id, query> queries;
    std::int64_t writes = 0;
    /// What came without a query, and waits for a write.
    std::vector<mempool_transaction> held;
    std::vector<shared_bytes> double_spends;
    std::vector<hash256> evicted;
    std::deque<listing> listings;
    /// When finished listings were asked for. The first is the newest that is `listings_apart` old.
    std::deque<instant> listed;
    instant next_listing{};
    instant next_fetch{};
    bool fetch_alarm_set = false;
    bool overflow_logged = false;
    bool unlisted_logged = false;

    bool has_room() const { return std::ssize(queries) + writes < batches_max; }
  };

  pool* find(node_id node);
  static void forget_connection(pool& mempool);
  static void forget_second_connection(pool& mempool);
  void send_query(node_id node, pool& mempool, query question, turn& current);
  bool fetch_due(pool& mempool, std::size_t wanted, turn& current) const;
  void fetch(node_id node, pool& mempool, session_id session, std::deque<hash256>& wanted,
             turn& current);
  static void write_unqueried(node_id node, pool& mempool, turn& current);
  void pursue(node_id node, pool& mempool, turn& current);
  static void evict(pool& mempool, const hash256& txid);
  static void offer(node_id node, pool& mempool, std::vector<hash256> txids, turn& current);
  static void close_listing(node_id node, pool& mempool, instant asked, turn& current);

  duration reconcile_;
  std::map<node_id, pool> pools_;
  request_id next_request_ = request_id::first();
  instant next_report_{};
};

}  // namespace dovetail
