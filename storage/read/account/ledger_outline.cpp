#include "storage/read/account/ledger_outline.hpp"

namespace dovetail::query {
namespace {

/// Past so many unsettled blocks, every run of the index is probed.
constexpr std::int64_t unsettled_blocks_max = 1000;

std::optional<std::vector<transaction_range>> blocks_above(node_view& view,
                                                           block_height settled_height) {
  const node_progress& chain = view.node().chain;
  const height_set saved = chain.saved.within({settled_height + 1, chain.tip.height});
  if (saved.count() > unsettled_blocks_max) return {};
  std::vector<transaction_range> blocks;
  for (const height_range heights : saved.ranges()) {
    for (block_height height = heights.first; height <= heights.last; ++height) {
      const auto block = view.source().nearest_block(chain.node, height, direction::forwards);
      if (!block || block->height != height)
        view.source().connection().damaged("a saved block is missing");
      blocks.push_back(block->transactions());
    }
  }
  return blocks;
}

}  // namespace

ledger_outline::ledger_outline(node_view& view) {
  const auto segments = ledger::read_segments(view.source().connection());
  settled = ledger_of(view.source(), view.node(), segments);
  if (settled.empty()) return;
  listed = ledger::mempool_stack(segments);
  unsettled_blocks = blocks_above(view, settled_height());
}

ledger::stack ledger_of(reader& source, const stored_node& node,
                        std::span<const ledger::segment> all) {
  return ledger::stack_of(source.connection(), all, node.chain,
                          node.first_token_height.value_or(ledger::never));
}

ledger::stack ledger_of(reader& source, const stored_node& node) {
  return ledger_of(source, node, ledger::read_segments(source.connection()));
}

}  // namespace dovetail::query
