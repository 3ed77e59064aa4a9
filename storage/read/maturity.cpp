#include "storage/read/maturity.hpp"

namespace dovetail::query {
namespace {

constexpr block_height coinbase_confirmations = 101;
constexpr block_height pegout_confirmations = 6;

}  // namespace

coin_kind kind_of_output(const transaction_view& payer, std::uint32_t output_index) {
  if (payer.is_coinbase()) return coin_kind::coinbase;
  // Output 0 of a HogEx holds all the coins that stay in MWEB.
  return payer.is_hogex() && output_index > 0 ? coin_kind::pegout : coin_kind::ordinary;
}

bool is_immature(coin_kind kind, const position& at, const stored_node& node) {
  if (kind == coin_kind::ordinary) return false;
  const block_height confirmations = at.mined() ? node.chain.tip.height - at.height + 1 : 0;
  return confirmations <
         (kind == coin_kind::coinbase ? coinbase_confirmations : pegout_confirmations);
}

block_height first_immature_height(const stored_node& node) {
  return node.chain.tip.height + 2 - coinbase_confirmations;
}

coin_kind coin_kinds::of(const coin& output) {
  if (!output.at.mined()) return coin_kind::ordinary;
  if (output.at.index == 0) return coin_kind::coinbase;
  const stored_node& node = view_->node();
  if (node.family != chain_family::ltc || output.point.index == 0) return coin_kind::ordinary;
  reader& source = view_->source();
  if (!block_ || block_->height != output.at.height) {
    block_ = source.nearest_block(node.id, output.at.height, direction::forwards).value();
  }
  if (output.at.index != block_->transaction_count - 1) return coin_kind::ordinary;
  return kind_of_output(source.load(block_->last_transaction()).value().view, output.point.index);
}

}  // namespace dovetail::query
