#include "actors/scheduler/download_board.hpp"

namespace dovetail {

wanted_block* download_board::find(const hash256& hash) {
  const auto found = blocks.find(hash);
  return found == blocks.end() ? nullptr : &found->second;
}

block_source* download_board::find(node_id node) {
  const auto found = sources.find(node);
  return found == sources.end() ? nullptr : &found->second;
}

bool download_board::can_serve(const block_source& source, const wanted_block& block) const {
  const auto owner = sources.find(block.chain);
  if (owner == sources.end() || !source.ready()) return false;
  const msg::tracked_node& chain = owner->second.view;
  // A new tip lies above the stored chain of the node that announced it.
  const bool has_it =
      source.view.node == block.chain || block.height <= chain.shared_up_to[source.position];
  const bool in_reach =
      !source.is_risky(block.height) || source.reach.risky().contains(block.height);
  return has_it && block.height >= chain.floor && in_reach &&
         std::ranges::find(block.refusers, source.view.node) == block.refusers.end();
}

bool download_board::anyone_can_serve(const wanted_block& block) const {
  return std::ranges::any_of(sources, [&](const auto& s) { return can_serve(s.second, block); });
}

void download_board::enqueue(const hash256& hash, wanted_block& block, queue_end end) {
  block.now = wanted_block::stage::queued;
  auto& line = block.from == lane::tip ? tips : queues[{block.chain, block.from}].hashes;
  line.insert(end == queue_end::front ? line.begin() : line.end(), hash);
}

void download_board::claim(const hash256& hash, wanted_block& block, block_source& source) {
  block.now = wanted_block::stage::claimed;
  block.source = source.view.node;
  block.ticket = next_ticket.take();
  source.pace.count_claim(block.from, block.known_size, +1);
  ++source.unsaved_in(block.from);
  claims[block.source].push_back(
      {block.ticket, {block.height, hash}, block.from, block.known_size});
}

void download_board::release(const hash256& hash, wanted_block& block) {
  if (block.ticket) releases.push_back({std::exchange(block.ticket, {}), hash});
}

void download_board::withdraw(const hash256& hash, wanted_block& block) {
  release(hash, block);
  block_source* source = find(std::exchange(block.source, 0));
  if (source == nullptr) return;
  --source->unsaved_in(block.from);
  if (block.now == wanted_block::stage::claimed) {
    source->pace.count_claim(block.from, block.known_size, -1);
  }
}

std::vector<hash256> download_board::select(
    const std::function<bool(const wanted_block&)>& wanted) const {
  std::vector<std::pair<block_height, hash256>> found;
  for (const auto& [hash, block] : blocks) {
    if (wanted(block)) found.emplace_back(block.height, hash);
  }
  std::ranges::sort(found);
  std::vector<hash256> hashes;
  hashes.reserve(found.size());
  for (const auto& [height, hash] : found) hashes.push_back(hash);
  return hashes;
}

}  // namespace dovetail
