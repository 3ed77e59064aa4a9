#pragma once

#include <set>

#include "storage/read/node_view.hpp"

namespace dovetail::query {

/// The txids from a base to an authhead.
using authchain = std::vector<hash256>;

/// Rule V2: the nodes by whose word an output is unspent, or an authchain ends. Use it within one
/// snapshot.
class scope {
public:
  /// Exactly these nodes.
  static scope of(reader& source, const std::set<node_id>& named);
  /// For a question that names none: on each network, the followed nodes on the branch with the
  /// highest tip. Those that are behind or out of touch count only if the network has no other.
  static scope by_default(reader& source);

  const std::set<node_id>& nodes() const { return ids_; }

  /// Whether some node in scope has the transaction on its chain or in its mempool.
  bool accepts(const transaction_copy& copy);
  /// Rule M6: the first copy that a node in scope accepts, so a mined one before the mempool's.
  std::optional<transaction_copy> find(const hash256& txid);
  /// The same, given a copy. That one is given back if a node in scope accepts it, or accepts none.
  transaction_copy copy_in_view(const transaction_copy& any);
  /// Whether some node in scope has mined the output too recently to let it be spent.
  bool is_immature(const transaction_copy& payer, std::uint32_t output_index);
  /// Some network in scope accepts the output's transaction, and none that does accepts a spender.
  bool is_unspent(const transaction_copy& payer, std::uint32_t output_index);
  /// By the ledger: the first copies of all the transactions that may have an unspent output that
  /// matches, rising. Nothing if it has no account for that.
  std::optional<std::vector<transaction_id>> payers_of_unspent(const output_match& match);
  /// One for each rival authhead, the longest first. `on_step` is given the length so far.
  std::vector<authchain> authchains(const hash256& base,
                                    const std::function<void(std::size_t)>& on_step);

private:
  void add(reader& source, const stored_node& node);
  template <class Test>
  bool any_view(const Test& passes);

  /// By network.
  std::map<std::string, std::vector<node_view>> views_;
  std::set<node_id> ids_;
};

}  // namespace dovetail::query
