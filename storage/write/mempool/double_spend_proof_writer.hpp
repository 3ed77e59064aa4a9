#pragma once

#include <deque>
#include <set>

#include "messages/chain/double_spend_proof.hpp"
#include "storage/write/mempool/mempool_spends.hpp"
#include "storage/write/summary_builder.hpp"

namespace dovetail::storage {

/// Keeps `double_spend_proof`, inside the caller's transaction.
///
/// 1. A transaction in a node's mempool has a row if a proof names one of its inputs, or else if
///    an unconfirmed ancestor has one. The first proof stands.
/// 2. A proof whose output nothing spends yet waits in memory, among the node's last 1,000.
/// 3. Proofs are rare, so whenever a commit may have changed a node's rows, they are all worked out
///    again from the proofs.
class double_spend_proof_writer {
public:
  static constexpr std::size_t waiting_max = 1'000;

  double_spend_proof_writer(database& connection, mempool_arrivals& arrivals,
                            mempool_spends& spends, summary_builder& summary)
      : connection_{connection}, arrivals_{arrivals}, spends_{spends}, summary_{summary} {}

  /// A malformed one is dropped.
  void offer(node_id node, const shared_bytes& raw);
  void entered(node_id node, const transaction_view& tx);
  void left(node_id node, const hash256& txid);
  void clear(node_id node);

  /// One of these ends each of the caller's transactions.
  void finish(std::string_view now);
  void rolled_back() { nodes_.clear(); }

private:
  struct proof {
    double_spend_proof parsed;
    shared_bytes raw;
  };
  struct proofs_of_node {
    /// By txid: the transaction whose proof its row has, which may be itself.
    std::map<hash256, hash256> rows;
    /// Oldest first.
    std::deque<proof> waiting;
    std::multiset<outpoint> awaited;
    /// Their outputs may now be spent.
    std::vector<proof> due;
    bool is_stale = false;
  };

  proofs_of_node& of(node_id node);
  void attach(node_id node, const proof& next, std::string_view now);
  void delete_row(node_id node, const hash256& txid);
  void spread(node_id node);
  void announce(node_id node, const hash256& txid);

  database& connection_;
  mempool_arrivals& arrivals_;
  mempool_spends& spends_;
  summary_builder& summary_;
  /// Read from the table when first needed.
  std::map<node_id, proofs_of_node> nodes_;
};

}  // namespace dovetail::storage
