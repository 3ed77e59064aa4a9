#include "storage/maintenance/block_export.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "messages/chain/codec.hpp"
#include "messages/chain/text.hpp"
#include "storage/core/disk_space.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/maintenance/new_file.hpp"
#include "storage/maintenance/sound_block.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::storage {
namespace {

constexpr std::int64_t export_prefix_bytes = sizeof(network_magic) + sizeof(std::uint32_t);

/// Bitcoin Cash changed the magic of its messages, but not that of its block files.
network_magic disk_magic(const network& net) {
  static const std::map<network_magic, network_magic> of_bitcoin_cash{
      {{0xe3, 0xe1, 0xf3, 0xe8}, {0xf9, 0xbe, 0xb4, 0xd9}},   // Mainnet.
      {{0xf4, 0xe5, 0xf3, 0xf4}, {0x0b, 0x11, 0x09, 0x07}},   // Testnet3.
      {{0xe2, 0xb7, 0xda, 0xaf}, {0xcd, 0x22, 0xa7, 0x92}},   // Testnet4 and chipnet.
      {{0xc3, 0xaf, 0xe1, 0xa2}, {0xba, 0xc2, 0x2d, 0xc4}},   // Scalenet.
      {{0xda, 0xb5, 0xbf, 0xfa}, {0xfa, 0xbf, 0xb5, 0xda}}};  // Regtest.
  const auto found = of_bitcoin_cash.find(net.magic);
  return found == of_bitcoin_cash.end() ? net.magic : found->second;
}

height_range heights_to_export(const query::stored_node& node, const export_request& request) {
  const node_progress& chain = node.chain;
  const std::string name = printable(node.name);
  if (chain.saved.empty()) throw query::not_found{fmt::format("no block of {} is saved", name)};
  const block_height highest = std::max(request.from, request.to.value_or(0));
  if (highest > chain.tip.height) {
    throw query::not_found{fmt::format("the chain of {} ends at height {}, and has no block {}",
                                       name, chain.tip.height, highest)};
  }
  height_range heights{request.from, request.to.value_or(chain.tip.height)};
  if (const auto whole = chain.saved.range_of(heights.first); whole && !request.to) {
    node_progress from_here = chain;
    from_here.saved.insert({0, heights.first});
    if (query::lacks_only_newest(from_here) && chain.saved.ranges().back() == *whole) {
      heights.last = whole->last;
    }
  }
  if (const height_set gap = chain.saved.missing_from(heights); !gap.empty()) {
    throw query::not_found{
        fmt::format("blocks {} of {} are not saved, and a node cannot load what follows a gap: let "
                    "the sync fetch them, or choose among the saved blocks {} with --from and --to",
                    to_string(gap), name, to_string(chain.saved))};
  }
  return heights;
}

std::shared_ptr<const prepared_block> read_for_export(database& connection, block_reader& blocks,
                                                      block_id id) {
  const auto place = blocks.extent(id);
  if (!place) {
    throw query::not_found{fmt::format(
        "block {} was deleted during the export, by keep_blocks or 'node forget'", height_of(id))};
  }
  return read_sound_block(connection, blocks, *place, witness_check::if_unsealed);
}

}  // namespace

block_export::block_export(query::reader& source, const export_request& request,
                           std::span<const network> known)
    : connection_{source.connection()} {
  const query::reader::snapshot current{source};
  const query::stored_node node = query::choose_node(source, request.node);
  node_name_ = node.name;
  const auto net = source.network_named(node.network, known);
  if (!net) {
    throw query::not_found{fmt::format("the network {} is unknown: name its file with --config",
                                       in_quotes(node.network))};
  }
  magic_ = disk_magic(*net);
  heights_ = heights_to_export(node, request);
  last_hash_ = read_every_hash(connection_, node.id, {heights_.last, heights_.last}).front();
  note_blocks(node.id);
}

void block_export::note_blocks(node_id node) {
  block_height next = heights_.first;
  auto row = connection_.query(
      "SELECT internal_id, size_bytes FROM node_block CROSS JOIN block"
      " ON internal_id = block_internal_id"
      " WHERE node_internal_id = ? AND block_internal_id BETWEEN ? AND ? ORDER BY "
      "block_internal_id",
      node, block_id_floor(heights_.first), block_id_floor(std::int64_t{heights_.last} + 1) - 1);
  for (; row.step() && height_of(row.integer(0)) == next; ++next) {
    const std::int64_t rank = row.integer(0) - block_id_floor(next);
    if (rank_from_.empty() || rank_from_.rbegin()->second != rank) rank_from_[next] = rank;
    size_bytes_ += export_prefix_bytes + static_cast<std::uint32_t>(row.integer(1));
  }
  if (next <= heights_.last) {
    connection_.damaged(fmt::format("the block at height {} is missing", next));
  }
}

block_id block_export::id_at(block_height height) const {
  return block_id_floor(height) + std::prev(rank_from_.upper_bound(height))->second;
}

void block_export::read_batch(block_ref& last, bytes& batch) const {
  block_reader blocks{connection_};
  while (last.height < heights_.last && batch.size() < batch_bytes) {
    const block_height height = last.height + 1;
    const auto block = read_for_export(connection_, blocks, id_at(height));
    if ((height > heights_.first && block->header.previous != last.hash) ||
        (height == heights_.last && block->hash != last_hash_)) {
      connection_.damaged(fmt::format("a block near height {} is not of its chain", height));
    }
    byte_writer{batch}
        .raw(magic_)
        .u32(static_cast<std::uint32_t>(block->raw->size()))
        .raw(*block->raw);
    last = {height, block->hash};
  }
}

void block_export::write(const std::function<void(byte_view)>& take,
                         const progress_callback& progress) const {
  std::int64_t written = 0;
  if (progress) progress("blocks", written, size_bytes_);
  bytes batch;
  for (block_ref last{heights_.first - 1, {}}; last.height < heights_.last; batch.clear()) {
    read_batch(last, batch);
    take(batch);
    written += std::ssize(batch);
    if (progress) progress("blocks", written, size_bytes_);
  }
}

void block_export::write_file(const std::filesystem::path& target,
                              const progress_callback& progress,
                              const config::disk_settings& disk) const {
  new_file file{target, connection_.name()};
  require_room(target, size_bytes_, disk.reserve_bytes);
  std::ofstream out{file.partial(), std::ios::binary};
  const auto check = [&] {
    if (out.fail()) {
      throw std::system_error{errno, std::generic_category(), "cannot write to " + target.string()};
    }
  };
  check();
  write(
      [&](byte_view part) {
        out << as_text(part);
        check();
      },
      progress);
  out.close();
  check();
  file.publish();
}

}  // namespace dovetail::storage
