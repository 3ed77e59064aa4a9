#include "storage/follow/position.hpp"

#include "storage/core/database.hpp"

namespace dovetail::follow {
namespace {

/// Stale blocks are followed back this far, after which the follower's ancestors have to do.
constexpr std::size_t stale_blocks_max = 1000;

/// Nothing if the chain ends below it.
std::optional<bool> has_ancestor(query::reader& source, node_id node, const ancestor& given) {
  const auto own = source.header_hash(node, given.height);
  if (!own) return {};
  return std::ranges::equal(byte_view{own->data}.first(given.hash_start.size()), given.hash_start);
}

bool was_removed(query::reader& source, node_id node, const hash256& hash) {
  const auto block = source.block(hash);
  return block && source.connection().integer(
                      "SELECT 1 FROM node_block_history WHERE"
                      " block_internal_id = ? AND node_internal_id = ?",
                      block->id, node);
}

}  // namespace

bool is_on_chain(query::reader& source, node_id node, const block_ref& block) {
  return block.height < 0 || source.header_hash(node, block.height) == block.hash;
}

position position_of(query::reader& source, node_id node, const block_ref& block,
                     std::span<const ancestor> ancestors) {
  if (is_on_chain(source, node, block)) return position::on_chain;
  const auto is_rival = [&](const ancestor& each) {
    return has_ancestor(source, node, each) == false;
  };
  const bool is_forked = source.header_hash(node, block.height) ||
                         std::ranges::any_of(ancestors, is_rival) ||
                         was_removed(source, node, block.hash);
  return is_forked ? position::forked : position::ahead;
}

fork find_fork(query::reader& source, node_id node, const block_ref& block,
               std::span<const ancestor> ancestors) {
  fork found;
  for (auto stale = source.block(block.hash); stale && found.stale.size() < stale_blocks_max;
       stale = source.block(stale->header.previous)) {
    found.stale.push_back(*stale);
    found.height = stale->height - 1;
    if (is_on_chain(source, node, {found.height, stale->header.previous})) return found;
  }
  const auto shared = std::ranges::find_if(
      ancestors, [&](const ancestor& each) { return has_ancestor(source, node, each) == true; });
  // All chains of a network share their genesis.
  found.height = shared != ancestors.end() ? shared->height : std::min(block.height - 1, 0);
  return found;
}

}  // namespace dovetail::follow
