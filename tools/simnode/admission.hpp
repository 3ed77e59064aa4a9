#pragma once

#include <unordered_set>

#include "messages/p2p/payloads.hpp"
#include "tools/simnode/block_tree.hpp"
#include "tools/simnode/mempool.hpp"

namespace dovetail::simnode {

/// The node's relay fee.
inline constexpr std::int64_t satoshis_per_kb_min = 1'000;

enum class sender { peer, rpc };

/// What a node does about a transaction that it is offered.
struct ruling {
  bool accepted = false;
  /// Of one that is accepted.
  std::int64_t fee = 0;
  /// Only Bitcoin Cash Node sends it.
  std::optional<p2p::reject> rejection;
  /// A sender without `noban` is dropped.
  bool is_invalid = false;
  /// Of an orphan.
  std::vector<hash256> parents_wanted;
  /// The mempool transaction that it conflicts with, and a proof of that if one can be made.
  hash256 rival;
  bytes proof;
};

/// Judges transactions in Bitcoin Cash Node's order and words. Any unlocking script that is not
/// empty counts as signed, the first spender of a coin stays, and orphans are never taken up again.
class admission {
public:
  ruling judge(const raw_transaction& offered, sender from, const block_tree& tree, block_id tip,
               const mempool& pool);
  /// Whether a peer sent it in vain at this tip.
  bool ignores(const hash256& txid, block_id tip) const {
    return tip == tip_ && ignored_.contains(txid);
  }
  void forget_refusals() { ignored_.clear(); }

  /// Satoshis per 1,000 bytes that a full mempool asks for.
  std::int64_t mempool_minimum = 0;

private:
  void follow(const block_tree& tree, block_id tip);
  ruling examine(const transaction_view& offered, const mempool& pool) const;
  std::optional<std::int64_t> value_of(const outpoint& coin, const mempool& pool) const;

  block_id tip_ = -1;
  std::unordered_map<outpoint, std::int64_t> coins_;
  /// Those that peers sent in vain at this tip, and that now get no answer.
  std::unordered_set<hash256> ignored_;
};

/// The "dsproof-beta" of two transactions that spend `coin`. Empty unless both have a signature.
bytes make_double_spend_proof(const outpoint& coin, const transaction_view& one,
                              const transaction_view& other);

}  // namespace dovetail::simnode
