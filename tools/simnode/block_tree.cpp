#include "tools/simnode/block_tree.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <ostream>

#include "messages/chain/block.hpp"
#include "messages/p2p/frame.hpp"

namespace dovetail::simnode {
namespace {

constexpr network_magic record_magic{0xfa, 0xbf, 0xb5, 0xda};

std::shared_ptr<const void> map_file(const std::filesystem::path& file, std::size_t size) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw std::system_error{errno, std::generic_category(), file.string()};
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  const int cause = errno;
  ::close(descriptor);
  if (start == MAP_FAILED) throw std::system_error{cause, std::generic_category(), file.string()};
  return {start, [size](void* mapped) { ::munmap(mapped, size); }};
}

}  // namespace

std::int64_t tree_block::time() const { return block_header::parse(raw).timestamp; }

block_tree::block_tree(bytes genesis) { add(std::move(genesis)); }

std::shared_ptr<block_tree> block_tree::load(const std::filesystem::path& file) {
  std::shared_ptr<block_tree> tree{new block_tree};
  const auto size = std::filesystem::file_size(file);
  tree->mapping_ = map_file(file, size);
  byte_reader records{{static_cast<const std::uint8_t*>(tree->mapping_.get()), size}};
  while (!records.empty()) {
    records.take(record_magic.size());
    tree->link(records.take(records.u32()));
  }
  return tree;
}

block_id block_tree::add(bytes raw) {
  const auto known = blocks_.size();
  const auto id = link(raw);
  // Moving a vector leaves its bytes where they are, so the block's view stays valid.
  if (blocks_.size() > known) owned_.push_back(std::move(raw));
  return id;
}

block_id block_tree::link(byte_view raw) {
  tree_block added{.hash = block_hash(raw), .raw = raw};
  if (const auto known = find(added.hash)) return *known;
  if (!blocks_.empty()) {
    const auto parent = find(block_header::parse(raw).previous);
    if (!parent) throw std::invalid_argument{"block " + added.hash.hex() + " has no known parent"};
    added.parent = *parent;
    added.height = blocks_[*parent].height + 1;
  }
  added.checksum = p2p::checksum(raw);
  blocks_.push_back(added);
  ids_.emplace(added.hash, newest());
  return newest();
}

std::optional<block_id> block_tree::find(const hash256& hash) const {
  const auto found = ids_.find(hash);
  if (found == ids_.end()) return std::nullopt;
  return found->second;
}

block_id block_tree::ancestor(block_id id, block_height height) const {
  while ((*this)[id].height > height) id = blocks_[id].parent;
  return id;
}

block_id block_tree::fork_point(block_id left, block_id right) const {
  // A parent always has a lower id than its children.
  while (left != right) {
    auto& later = left > right ? left : right;
    later = (*this)[later].parent;
  }
  return left;
}

std::vector<block_id> block_tree::branch(block_id tip) const {
  std::vector<block_id> ids((*this)[tip].height + 1);
  for (auto id = tip; id >= 0; id = blocks_[id].parent) ids[blocks_[id].height] = id;
  return ids;
}

void write_block_record(std::ostream& file, byte_view raw) {
  bytes prefix;
  byte_writer{prefix}.raw(record_magic).u32(static_cast<std::uint32_t>(raw.size()));
  file << as_text(prefix) << as_text(raw);
}

}  // namespace dovetail::simnode
