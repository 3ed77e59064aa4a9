#include "storage/core/block_merkle.hpp"

#include "messages/chain/merkle.hpp"
#include "storage/core/block_layout.hpp"

namespace dovetail::storage {
namespace {

constexpr int group_level = 4;
constexpr std::size_t group_size = 1 << group_level;
/// The levels from one that is kept to the next: a proof reads 4 kB of each.
constexpr int level_step = 7;
/// A block or a group with more bytes than this is large. Reading less takes up to three pages.
constexpr std::size_t hashed_bytes_max = 3 * piece_bytes;

std::size_t level_width(std::size_t leaves, int level) { return ((leaves - 1) >> level) + 1; }

void append_hashes(bytes& out, std::span<const hash256> hashes) {
  byte_writer{out}.raw({reinterpret_cast<const std::uint8_t*>(hashes.data()), hashes.size_bytes()});
}

/// Parts 2 and 3.
bytes large_groups(std::span<const hash256> txids, std::span<const std::uint32_t> offsets) {
  bytes table;
  bytes kept;
  for (std::size_t first = 0; first < txids.size(); first += group_size) {
    const std::size_t count = std::min(group_size, txids.size() - first);
    byte_writer{table}.u32(kept.size() / sizeof(hash256));
    if (offsets[first + count] - offsets[first] > hashed_bytes_max) {
      append_hashes(kept, txids.subspan(first, count));
    }
  }
  if (kept.empty()) return {};
  byte_writer{table}.raw(kept);
  return table;
}

/// Reads one block's tree from the bottom up.
class tree_reader {
public:
  tree_reader(block_reader& blocks, const block_place& block, std::size_t block_bytes)
      : blocks_{blocks},
        block_{block},
        leaves_{static_cast<std::size_t>(block.transaction_count)},
        tree_start_{offset_table_bytes(block.transaction_count) + block_bytes} {}

  std::vector<hash256> hash_transactions(std::size_t first, std::size_t count) {
    std::vector<hash256> txids;
    transaction_view tx;
    for (std::size_t index = first; index < first + count; ++index) {
      tx.parse(blocks_.transaction(
          block_, block_.first_transaction + static_cast<transaction_number>(index)));
      txids.push_back(tx.txid());
    }
    return txids;
  }

  std::vector<hash256> txids_of_group(std::size_t group) {
    constexpr std::size_t width = sizeof(std::uint32_t);
    const std::size_t first = group * group_size;
    const std::size_t count = std::min(group_size, leaves_ - first);
    if (blocks_.offset(block_, first + count) - blocks_.offset(block_, first) <= hashed_bytes_max) {
      return hash_transactions(first, count);
    }
    const std::size_t table = start_of(root_level(leaves_));
    const std::size_t before =
        byte_reader{blocks_.body(block_, table + group * width, width)}.u32();
    return hashes_at(table + level_width(leaves_, group_level) * width + before * sizeof(hash256),
                     count);
  }

  /// The hashes of a kept level that lie under one hash of the next.
  std::vector<hash256> subtree(int level, std::size_t index) {
    const std::size_t first = index << level_step;
    return hashes_at(start_of(level) + first * sizeof(hash256),
                     std::min(std::size_t{1} << level_step, level_width(leaves_, level) - first));
  }

private:
  /// Where the levels below `level` end.
  std::size_t start_of(int level) const {
    std::size_t start = tree_start_;
    for (int below = group_level; below < level; below += level_step) {
      start += level_width(leaves_, below) * sizeof(hash256);
    }
    return start;
  }

  std::vector<hash256> hashes_at(std::size_t start, std::size_t count) {
    byte_reader stored{blocks_.body(block_, start, count * sizeof(hash256))};
    std::vector<hash256> hashes(count);
    for (hash256& hash : hashes) hash = stored.hash();
    return hashes;
  }

  block_reader& blocks_;
  block_place block_;
  std::size_t leaves_;
  std::size_t tree_start_;
};

}  // namespace

bytes check_and_keep_merkle_tree(const hash256& root, std::vector<hash256> txids,
                                 std::span<const std::uint32_t> offsets, std::size_t block_bytes) {
  if (block_bytes <= hashed_bytes_max) {
    check_merkle_root(root, std::move(txids));
    return {};
  }
  const bytes groups = large_groups(txids, offsets);
  bytes kept;
  check_merkle_root(root, std::move(txids), [&](int level, std::span<const hash256> hashes) {
    if (level >= group_level && (level - group_level) % level_step == 0)
      append_hashes(kept, hashes);
  });
  byte_writer{kept}.raw(groups);
  return kept;
}

merkle_proof read_merkle_proof(block_reader& blocks, const block_place& block,
                               std::size_t block_bytes, std::size_t position) {
  const auto leaves = static_cast<std::size_t>(block.transaction_count);
  const int top = root_level(leaves);
  tree_reader tree{blocks, block, block_bytes};
  const bool has_tree = block_bytes > hashed_bytes_max && blocks.is_sealed(block);
  std::vector<hash256> txids =
      has_tree ? tree.txids_of_group(position / group_size) : tree.hash_transactions(0, leaves);
  const std::size_t among_txids = has_tree ? position % group_size : position;
  int level = has_tree ? std::min(group_level, top) : top;

  merkle_proof proof{txids[among_txids], position};
  climb_merkle_subtree(std::move(txids), among_txids, level, proof.branch);
  for (; level < top; level += level_step) {
    const std::size_t at = position >> level;
    climb_merkle_subtree(tree.subtree(level, at >> level_step), at % (1 << level_step),
                         std::min(level_step, top - level), proof.branch);
  }
  return proof;
}

}  // namespace dovetail::storage
