#pragma once

#include "tools/simnode/admission.hpp"
#include "tools/simnode/behaviour.hpp"
#include "tools/simnode/block_tree.hpp"
#include "tools/simnode/mempool.hpp"

namespace dovetail::simnode {

class session;

struct block_event {
  block_id block = 0;
  block_height height = 0;
  time_point at;
  session_id connection = 0;
};

using command_counts = std::map<std::string, std::int64_t, std::less<>>;

struct connection_log {
  command_counts received;
  std::optional<time_point> first_heard_at;
  /// Why the node ended it, if the peer gave it cause.
  std::optional<std::string> hung_up;
};

/// What a node has seen and done, for assertions.
struct node_log {
  /// Requests for blocks in its tree, and blocks whose last byte has gone out.
  std::vector<block_event> requested;
  std::vector<block_event> served;
  /// Why a real node would have dropped the peer, once for each time that this one did.
  std::vector<std::string> forbidden;
  /// Requests for blocks that were never on this node's chain.
  std::int64_t unknown_requests = 0;
  command_counts received;
  std::int64_t connections = 0;
  std::map<session_id, connection_log> by_connection;
  /// Connections closed at once because of `connections_max`.
  std::int64_t turned_away = 0;
  /// Connections dropped for what another had sent.
  std::int64_t bystanders_dropped = 0;
  /// How often each transaction that a peer sent was passed on.
  std::map<hash256, int> relayed;
  /// Of those that were judged.
  std::int64_t highest_fee_from_peer = 0;
};

/// A node without sockets, clock or threads. It answers as Bitcoin Core, Bitcoin Cash Node and
/// Litecoin Core do: in order, and with silence for a block that it does not have.
class node {
public:
  /// Several nodes may share one tree.
  node(network chain_network, std::shared_ptr<block_tree> tree, block_id tip = genesis_id);
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  behaviour acts;
  node_log log;

  // The chain.

  /// Makes `tip`, on any branch, the end of the chain and announces it.
  void set_tip(block_id tip);
  /// The same without a word, as `invalidateblock` does. Blocks that leave are served no more.
  void rewind(block_id tip);
  /// Makes `tip` the end of the chain and sends that block, unrequested and unannounced.
  void push_block(block_id tip);

  block_id tip() const { return chain_.back(); }
  block_height height() const { return static_cast<block_height>(chain_.size()) - 1; }
  /// The active chain: a block's position is its height.
  const std::vector<block_id>& chain() const { return chain_; }
  const block_tree& tree() const { return *tree_; }
  const network& chain_network() const { return network_; }

  // The mempool.

  /// Accepts and announces transactions in the order given, replacing those they conflict with.
  void add_transactions(std::vector<raw_transaction> transactions);
  void add_transaction(raw_transaction tx);
  /// Judges it if the node `judges_transactions`, and announces it or a proof against its rival.
  ruling offer(raw_transaction tx, sender from);
  /// As when the mempool fills, in satoshis per 1,000 bytes. Peers get a new fee filter.
  void set_mempool_minimum(std::int64_t rate);
  /// The minimum, rounded down as nodes mostly do, and no less than the relay fee.
  std::int64_t fee_filter() const;
  /// As a new block makes it do, so that it judges again what peers sent in vain.
  void forget_refusals() { admission_.forget_refusals(); }
  /// Announces any bytes as a double-spend proof, at once.
  void add_proof(bytes proof);
  /// Changes made here, such as evictions, are not announced.
  mempool& pool() { return pool_; }
  const mempool& pool() const { return pool_; }

  // Restarts.

  /// Drops every peer, and comes back with a mempool that is not loaded yet.
  void restart();
  /// Puts the next `count` transactions from before the restart back, unannounced.
  void load_mempool(std::size_t count = SIZE_MAX);
  std::size_t unloaded() const { return unloaded_.size(); }
  /// Restarts as `-reindex` does: in the initial sync, with genesis as its tip.
  void start_reindex();
  /// Climbs the old chain in silence. At its end the initial sync is over and the mempool loads.
  void reindex_to(block_height height);
  bool reindexing() const { return tip_before_reindex_.has_value(); }

  // Connections. All peers count as having one address.

  session_id connect();
  void receive(session_id id, byte_view data, time_point now);
  /// When `read` next has something to do; may be in the past. Nothing while idle or hanging.
  /// Ask again after any call that changes the node.
  std::optional<time_point> next_due(session_id id) const;
  /// Appends to `out` what is due by `now`, at most `bytes_max` of it.
  void read(session_id id, time_point now, bytes& out, std::size_t bytes_max = 1U << 20);
  /// Whether the node has hung up, after everything that `read` has handed over.
  bool closed(session_id id) const;
  /// Forgets a connection, whichever side ended it.
  void disconnect(session_id id);
  /// Hangs up on every peer at once.
  void drop_peers();
  /// From here on nothing passes either way on the open connections, not even a hang-up, as when a
  /// router forgets them. New connections work.
  void silence_links();
  std::size_t peer_count() const { return sessions_.size(); }

private:
  friend class session;
  /// What becomes of blocks that leave the chain.
  enum class old_blocks { served, refused };

  std::vector<block_id> switch_chain(block_id tip, old_blocks leaving);
  void readmit(const std::vector<block_id>& left);
  bool on_chain(block_id id) const;
  bool once_held(block_id id) const { return on_chain(id) || departed_.contains(id); }
  bool serves(block_id id) const;
  bool has_room_for_peer() const;
  void drop_peers_other_than(session_id offender);

  network network_;
  std::shared_ptr<block_tree> tree_;
  std::vector<block_id> chain_;
  std::map<block_id, old_blocks> departed_;
  mempool pool_;
  mempool unloaded_;
  admission admission_;
  /// For `serves_after_eviction`.
  std::map<hash256, raw_transaction> announced_;
  std::map<hash256, bytes> double_spends_;
  /// The transactions that the node has made a proof for, which it does once.
  std::set<hash256> proven_;
  std::optional<block_id> tip_before_reindex_;
  std::map<session_id, std::unique_ptr<session>> sessions_;
};

}  // namespace dovetail::simnode
