#include "actors/chain_tracker/header_tree.hpp"

namespace dovetail {

header_tree::header_tree(const hash256& genesis_hash) : slots_(64, none) {
  headers_.push_back({genesis_hash, none, genesis, 0});
  slots_[slot_of(genesis_hash)] = genesis;
}

std::size_t header_tree::slot_of(const hash256& hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = hash.prefix() & mask;
  while (slots_[slot] != none && headers_[slots_[slot]].hash != hash) slot = (slot + 1) & mask;
  return slot;
}

header_tree::position header_tree::find(const hash256& hash) const { return slots_[slot_of(hash)]; }

header_tree::position header_tree::add(position parent, const hash256& hash) {
  const std::size_t slot = slot_of(hash);
  if (slots_[slot] != none) return slots_[slot];

  // Skew-binary jumps: two equal jumps in a row combine into one.
  const placed_header& below = headers_[parent];
  const placed_header& first = headers_[below.jump];
  const bool combine = below.height - first.height == first.height - height(first.jump);
  const auto added = static_cast<position>(headers_.size());
  headers_.push_back({hash, parent, combine ? first.jump : parent, below.height + 1});
  slots_[slot] = added;
  if (height(added) > height(highest_)) highest_ = added;

  if (headers_.size() * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 2, none);
    for (position at = 0; at <= added; ++at) slots_[slot_of(headers_[at].hash)] = at;
  }
  return added;
}

block_ref header_tree::block(position at) const {
  return at == none ? block_ref{-1, {}} : block_ref{headers_[at].height, headers_[at].hash};
}

header_tree::position header_tree::ancestor(position at, block_height wanted) const {
  if (wanted < 0) return none;
  while (height(at) > wanted) {
    const placed_header& here = headers_[at];
    at = height(here.jump) >= wanted ? here.jump : here.parent;
  }
  return at;
}

block_height header_tree::shared_up_to(position a, position b) const {
  a = ancestor(a, height(b));
  b = ancestor(b, height(a));
  // Jumps depend on height alone, so the two stay level.
  while (a != b) {
    const bool jump = headers_[a].jump != headers_[b].jump;
    a = jump ? headers_[a].jump : headers_[a].parent;
    b = jump ? headers_[b].jump : headers_[b].parent;
  }
  return height(a);
}

std::vector<hash256> header_tree::hashes_above(block_height floor, position top) const {
  std::vector<hash256> hashes(height(top) - floor);
  for (auto at = hashes.rbegin(); at != hashes.rend(); ++at, top = headers_[top].parent) {
    *at = headers_[top].hash;
  }
  return hashes;
}

std::vector<hash256> header_tree::locator(position top) const {
  constexpr std::size_t consecutive = 10;
  std::vector<hash256> hashes;
  for (block_height step = 1; height(top) > 0; top = ancestor(top, height(top) - step)) {
    hashes.push_back(headers_[top].hash);
    if (hashes.size() >= consecutive) step *= 2;
  }
  hashes.push_back(headers_[genesis].hash);
  return hashes;
}

}  // namespace dovetail
