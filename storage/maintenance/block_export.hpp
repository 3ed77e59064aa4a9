#pragma once

#include <filesystem>
#include <map>

#include "config/disk_settings.hpp"
#include "storage/maintenance/damage.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::storage {

struct export_request {
  /// Not needed if only one is followed.
  std::optional<std::string> node;
  block_height from = 0;
  /// Without it, the tip; or the block below the newest few, if those have yet to arrive.
  std::optional<block_height> to;
};

/// Part of a node's chain in the form that a node's `-loadblock` reads: for each block, four bytes
/// that name the network, its size in 32 bits, and the block.
///
/// 1. The blocks are those of the chain as it was at the start. A reorganisation keeps the blocks
///    that it replaces, so it changes nothing here.
/// 2. No snapshot is held for more than one batch, or while the output is being waited for.
/// 3. Each block is checked before it is written, and must be the child of the one before.
class block_export {
public:
  static constexpr std::size_t batch_bytes = 4 << 20;

  /// Throws `query::not_found` unless every block of the range is saved. `known` serves for a store
  /// that has no record of the node's network.
  block_export(query::reader& source, const export_request& request,
               std::span<const network> known = {});

  const std::string& node_name() const { return node_name_; }
  height_range heights() const { return heights_; }
  const hash256& last_hash() const { return last_hash_; }
  std::int64_t size_bytes() const { return size_bytes_; }

  /// `progress` counts bytes.
  void write(const std::function<void(byte_view)>& take,
             const progress_callback& progress = {}) const;
  /// See `new_file`.
  void write_file(const std::filesystem::path& target, const progress_callback& progress = {},
                  const config::disk_settings& disk = {}) const;

private:
  void note_blocks(node_id node);
  block_id id_at(block_height height) const;
  /// Appends the blocks after `last`, and moves that on.
  void read_batch(block_ref& last, bytes& batch) const;

  database& connection_;
  std::string node_name_;
  network_magic magic_{};
  height_range heights_;
  hash256 last_hash_;
  std::int64_t size_bytes_ = 0;
  /// Which of the blocks stored at a height is the chain's, from each height at which that changes.
  std::map<block_height, std::int64_t> rank_from_;
};

}  // namespace dovetail::storage
