#pragma once

#include <deque>
#include <filesystem>
#include <unordered_map>

#include "messages/chain/network.hpp"

namespace dovetail::simnode {

/// A block's place in its tree, counted in order of arrival.
using block_id = std::int32_t;
inline constexpr block_id genesis_id = 0;

struct tree_block {
  hash256 hash;
  /// Valid as long as the tree.
  byte_view raw;
  /// -1 for genesis.
  block_id parent = -1;
  block_height height = 0;
  /// Of the `block` message, kept so that serving costs no hashing.
  std::array<std::uint8_t, 4> checksum{};

  /// The header's timestamp.
  std::int64_t time() const;
  bytes copy() const { return {raw.begin(), raw.end()}; }
  shared_bytes share() const { return std::make_shared<const bytes>(raw.begin(), raw.end()); }
};

/// Every block of every branch of one network. Blocks are only ever added. Not thread-safe.
class block_tree {
public:
  explicit block_tree(bytes genesis);
  block_tree(const block_tree&) = delete;
  block_tree& operator=(const block_tree&) = delete;

  /// Maps a file of records (4 bytes of magic, 4 of length, a block) that starts with genesis.
  static std::shared_ptr<block_tree> load(const std::filesystem::path& file);

  /// Returns the existing id for a known block. Throws if the parent is unknown.
  block_id add(bytes raw);

  /// References stay valid as the tree grows.
  const tree_block& operator[](block_id id) const { return blocks_.at(id); }
  std::optional<block_id> find(const hash256& hash) const;
  block_id newest() const { return static_cast<block_id>(blocks_.size()) - 1; }

  block_id ancestor(block_id id, block_height height) const;
  block_id fork_point(block_id left, block_id right) const;
  /// Genesis to `tip`, so that a block's position is its height.
  std::vector<block_id> branch(block_id tip) const;

private:
  block_tree() = default;
  block_id link(byte_view raw);

  std::deque<tree_block> blocks_;
  std::unordered_map<hash256, block_id> ids_;
  std::vector<bytes> owned_;
  std::shared_ptr<const void> mapping_;
};

/// Appends a record in the form that `block_tree::load` reads.
void write_block_record(std::ostream& file, byte_view raw);

}  // namespace dovetail::simnode
