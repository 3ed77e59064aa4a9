#pragma once

// The outputs that nodes let nobody spend until some blocks have followed them.

#include "storage/read/coin.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::query {

enum class coin_kind {
  ordinary,
  coinbase,
  /// Coins that leave Litecoin's MWEB. The last transaction of a block, the HogEx, pays them.
  pegout,
};

coin_kind kind_of_output(const transaction_view& payer, std::uint32_t output_index);

/// As the node's own wallet has it: a coinbase is immature until it has 101 confirmations, and a
/// peg-out until it has 6.
bool is_immature(coin_kind kind, const position& at, const stored_node& node);
/// The lowest height at which the node can have an immature coin.
block_height first_immature_height(const stored_node& node);

/// Tells the kinds of coins, which do not come with their transactions. It is quickest for coins
/// in chain order, either way.
class coin_kinds {
public:
  explicit coin_kinds(node_view& view) : view_{&view} {}
  coin_kind of(const coin& output);

private:
  node_view* view_;
  std::optional<stored_block> block_;
};

}  // namespace dovetail::query
