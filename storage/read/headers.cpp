#include "storage/read/headers.hpp"

#include <fmt/format.h>

#include <bit>

#include "messages/chain/merkle.hpp"
#include "storage/core/block_merkle.hpp"
#include "storage/core/database.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/core/span_roots.hpp"
#include "storage/core/whole_headers.hpp"

namespace dovetail::query {
namespace {

/// The root of a subtree at the tree's right edge, where a node without a sibling pairs with
/// itself.
hash256 subtree_root(std::span<const hash256> leaves, int levels) {
  hash256 root = merkle_root({leaves.begin(), leaves.end()});
  for (int level = storage::root_level(leaves.size()); level < levels; ++level) {
    root = merkle_root({root, root});
  }
  return root;
}

}  // namespace

std::vector<block_header> headers_of(reader& source, node_id node, height_range heights) {
  const reader::snapshot current{source};
  source.looked_at().chains = true;
  heights = {std::max(heights.first, 0), std::min(heights.last, source.progress(node).tip.height)};
  storage::header_window window{source.connection(), node, heights};
  if (std::ssize(window.hashes) != heights.size()) storage::chain_has_hole(source.connection());
  window.add_saved_blocks(source.connection());
  std::vector<block_header> headers;
  headers.reserve(window.headers.size());
  for (const auto& header : window.headers) {
    if (!header) {
      throw not_found{fmt::format("header {} is not stored yet: 'dovetail run' fetches it",
                                  heights.first + std::ssize(headers))};
    }
    headers.push_back(*header);
  }
  return headers;
}

std::optional<block_height> height_of_header(reader& source, node_id node, const hash256& hash) {
  constexpr block_height heights_at_once = 10'000;
  const reader::snapshot current{source};
  source.looked_at().chains = true;
  if (const auto saved = source.block(hash)) {
    return source.header_hash(node, saved->height) == hash ? std::optional{saved->height}
                                                           : std::nullopt;
  }
  const height_set missing = source.progress(node).missing();
  for (const height_range gap : missing.ranges()) {
    for (block_height first = gap.first; first <= gap.last; first += heights_at_once) {
      const auto hashes = storage::read_every_hash(
          source.connection(), node, {first, std::min(gap.last, first + heights_at_once - 1)});
      const auto found = std::ranges::find(hashes, hash);
      if (found != hashes.end()) return first + static_cast<block_height>(found - hashes.begin());
    }
  }
  return {};
}

checkpoint_proof prove_header(reader& source, node_id node, block_height height,
                              block_height checkpoint) {
  using storage::span_heights;
  const reader::snapshot current{source};
  source.looked_at().chains = true;
  const block_height tip = source.progress(node).tip.height;
  if (height < 0 || height > checkpoint || checkpoint > tip) {
    throw bad_question{fmt::format(
        "height {} must be from 0 to the checkpoint, {}, and that no higher than the tip, {}",
        height, checkpoint, tip)};
  }
  storage::database& connection = source.connection();
  const auto leaves_of = [&](std::int32_t span) {
    const height_range whole = storage::heights_of_span(span);
    return storage::read_every_hash(connection, node,
                                    {whole.first, std::min(whole.last, checkpoint)});
  };
  const int lower_levels =
      std::min(storage::root_level(checkpoint + std::size_t{1}), storage::span_levels);
  const std::int32_t last_span = checkpoint / span_heights;
  std::vector<hash256> roots;
  for (const auto& stored : storage::read_span_roots(connection, node, last_span)) {
    const auto span = static_cast<std::int32_t>(roots.size());
    roots.push_back(stored ? *stored : storage::work_out_span_root(connection, node, span));
  }
  roots.push_back(subtree_root(leaves_of(last_span), lower_levels));

  checkpoint_proof proof{.root = merkle_root(roots)};
  climb_merkle_subtree(leaves_of(height / span_heights), height % span_heights, lower_levels,
                       proof.branch);
  climb_merkle_subtree(roots, height / span_heights, storage::root_level(roots.size()),
                       proof.branch);
  return proof;
}

}  // namespace dovetail::query
