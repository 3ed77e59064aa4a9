#include "actors/block_buffer/block_buffer.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {

block_buffer::block_buffer(std::int64_t target_bytes, std::int32_t decoders)
    : status_{.target_bytes = target_bytes},
      capacity_{
          std::max(target_bytes - decoding_room_bytes, std::min(target_bytes, undivided_bytes))},
      decoding_{decoders} {}

void block_buffer::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (used() < capacity_) overflowing_ = false;
  grant(current);
  decoding_.feed(status_.held_bytes - unlocated_bytes_, current);
  if (!blocks_.empty() || status_ != reported_) ticker_.arm(*this, current, tick_interval);
}

void block_buffer::count_bytes(const tracked_block& block, std::int64_t sign) {
  if (block.now == stage::reserved) {
    status_.reserved_bytes += sign * block.bytes;
    nodes_[block.node].reserved += sign * block.bytes;
  } else if (block.now == stage::held) {
    status_.held_bytes += sign * block.bytes;
    if (block.block.block.height < 0) {
      unlocated_ += sign;
      unlocated_bytes_ += sign * block.bytes;
    }
  }
  status_.peak_bytes = std::max(status_.peak_bytes, used());
}

void block_buffer::erase(block_map::iterator at) {
  count_bytes(at->second, -1);
  blocks_.erase(at);
}

// Sorted, since what the buffer sends must not depend on the order of a hash table.
std::vector<hash256> block_buffer::select(
    const std::function<bool(const tracked_block&)>& wanted) const {
  std::vector<hash256> hashes;
  for (const auto& [hash, block] : blocks_) {
    if (wanted(block)) hashes.push_back(hash);
  }
  std::ranges::sort(hashes);
  return hashes;
}

void block_buffer::abandon(const hash256& hash, msg::outcome why, turn& current) {
  const auto at = blocks_.find(hash);
  current.send(to::scheduler, msg::block_outcomes{at->second.node, {{hash, 0, why}}});
  erase(at);
}

void block_buffer::handle(const msg::start& started, turn& current) {
  decoding_.reset(batch_id::first(started.incarnation));
  for (const auto& node : started.nodes) handle(msg::node_added{node}, current);
}

void block_buffer::handle(const msg::node_added& added, turn& /*current*/) {
  auto& node = nodes_[added.node.id];
  node.name = added.node.name;
  node.max_block_bytes = added.node.network.max_block_bytes;
  node.is_removed = false;
}

// The supervisor reports the end of a connection that was removed or has failed, and that report
// can overtake the connection's last offer. The block that it offered will never arrive.
void block_buffer::handle(const msg::node_removed& removed, turn& current) {
  nodes_[removed.node].is_removed = true;
  handle(msg::node_disconnected{removed.node}, current);
}

void block_buffer::handle(const msg::tick& /*tick*/, turn& current) {
  ticker_.fired();
  if (current.now() >= next_sweep_) {
    next_sweep_ = current.now() + 2s;
    for (const auto& hash :
         select([&](const tracked_block& e) { return e.deadline <= current.now(); })) {
      abandon(hash, msg::outcome::lost, current);
    }
  }
  if (std::exchange(reported_, status_) != status_) {
    current.send(to::monitor, msg::buffer_report{status_});
  }
}

void block_buffer::handle(const msg::actor_restarted& restarted, turn& current) {
  const actor_kind kind = restarted.who.kind;
  if (kind == actor_kind::monitor) reported_ = {};
  if (kind == actor_kind::node_connection)
    handle(msg::node_disconnected{restarted.who.index}, current);
  if (kind == actor_kind::scheduler) {
    for (const auto& hash : select([](const tracked_block& e) { return e.now != stage::held; })) {
      abandon(hash, msg::outcome::lost, current);
    }
  }
  if (kind == actor_kind::decoder || kind == actor_kind::store_writer) {
    decoding_.reset({});
    for (const auto& hash : select([](const tracked_block& e) { return e.now == stage::held; })) {
      const tracked_block& held = blocks_.at(hash);
      if (held.block.block.height >= 0) decoding_.add(held.block, held.from);
    }
  }
}

void block_buffer::handle(const msg::node_disconnected& disconnected, turn& current) {
  const auto cut_off = [&](const tracked_block& e) {
    return e.node == disconnected.node && e.arriving;
  };
  for (const auto& hash : select(cut_off)) abandon(hash, msg::outcome::lost, current);
}

void block_buffer::handle(const msg::reserve_space& request, turn& current) {
  msg::block_outcomes present{request.node};
  node_share& node = nodes_[request.node];
  for (const auto& claim : request.claims) {
    const hash256& hash = claim.block.hash;
    if (const auto known = blocks_.find(hash); known != blocks_.end()) {
      tracked_block& block = known->second;
      if (block.now == stage::held) {
        if (block.block.block.height < 0) place(block, claim.block.height);
        present.outcomes.push_back({hash, block.bytes, msg::outcome::already_held});
        continue;
      }
      if (block.arriving) {
        block.ticket = claim.ticket;
        current.send(to::scheduler, msg::space_granted{{{claim.ticket, hash, block.bytes}}});
        continue;
      }
      erase(known);
    }
    blocks_[hash] = {stage::waiting, request.node, claim.ticket, claim.from, claim.known_size};
    blocks_[hash].is_old =
        claim.from != lane::tip && claim.block.height <= node.tip_height - new_blocks;
    (claim.from == lane::tip ? tips_ : node.claims).push_back({claim.ticket, hash});
  }
  if (!present.outcomes.empty()) current.send(to::scheduler, std::move(present));
}

void block_buffer::handle(const msg::release_space& release, turn& /*current*/) {
  for (const auto& reservation : release.reservations) {
    const auto at = blocks_.find(reservation.hash);
    if (at == blocks_.end() || at->second.now == stage::held) continue;
    if (at->second.ticket == reservation.ticket) erase(at);
  }
}

block_buffer::tracked_block* block_buffer::front_of(claim_line& line) {
  for (; !line.empty(); line.pop_front()) {
    const auto at = blocks_.find(line.front().hash);
    if (at == blocks_.end() || at->second.now != stage::waiting) continue;
    if (at->second.ticket == line.front().ticket) return &at->second;
  }
  return nullptr;
}

std::int64_t block_buffer::size_for(const tracked_block& claim) const {
  if (claim.bytes > 0) return claim.bytes;
  const node_share& node = nodes_.at(claim.node);
  if (node.sizes.empty()) return std::min(node.max_block_bytes, status_.target_bytes / 4);
  return std::min(node.sizes.average(claim.from), capacity_);
}

bool block_buffer::within_share(const tracked_block& claim, std::int64_t size) {
  const node_share& own = nodes_.at(claim.node);
  if (own.reserved == 0) return true;
  if (own.sizes.empty()) return false;
  if (own.reserved + size <= capacity_ / 2) return true;
  return std::ranges::none_of(nodes_, [&](auto& other) {
    return other.first != claim.node &&
           (other.second.reserved > 0 || front_of(other.second.claims) != nullptr);
  });
}

bool block_buffer::fits_on_disk(const tracked_block& claim, std::int64_t size) const {
  if (!claim.is_old || !spare_disk_bytes_) return true;
  return *spare_disk_bytes_ > (used() > 0 ? disk_bytes_per_byte * (used() + size) : 0);
}

block_buffer::claim_line* block_buffer::next_line() {
  if (front_of(tips_) != nullptr) return &tips_;
  claim_line* oldest = nullptr;
  for (auto& [id, node] : nodes_) {
    const tracked_block* claim = front_of(node.claims);
    if (claim == nullptr || !within_share(*claim, size_for(*claim))) continue;
    if (!fits_on_disk(*claim, size_for(*claim))) continue;
    if (oldest == nullptr || claim->ticket < oldest->front().ticket) oldest = &node.claims;
  }
  return oldest;
}

// Nothing overtakes a claim that does not fit, so the buffer drains until it does.
void block_buffer::grant(turn& current) {
  msg::space_granted granted;
  while (claim_line* line = next_line()) {
    tracked_block& claim = *front_of(*line);
    const std::int64_t size = size_for(claim);
    const bool margin = claim.from == lane::tip && size <= capacity_;
    if (used() > 0 && used() + size > (margin ? ceiling() : capacity_)) break;
    claim.now = stage::reserved;
    claim.bytes = size;
    claim.deadline = current.now() + reservation_deadline;
    count_bytes(claim, +1);
    granted.reservations.push_back({claim.ticket, line->front().hash, size});
  }
  if (!granted.reservations.empty()) current.send(to::scheduler, std::move(granted));
}

msg::outcome block_buffer::judge(node_id node, const hash256& hash, std::int64_t size,
                                 turn& current) {
  const auto at = blocks_.find(hash);
  const tracked_block* claim = at == blocks_.end() ? nullptr : &at->second;
  if (claim != nullptr && claim->now == stage::held) return msg::outcome::duplicate;
  const std::int64_t own = claim != nullptr && claim->now == stage::reserved ? claim->bytes : 0;
  const std::int64_t others = used() - own;
  if (size <= own || others == 0 || (!overflowing_ && others + size <= ceiling())) {
    return msg::outcome::held;
  }

  overflowing_ = true;
  ++status_.blocks_dropped;
  nodes_[node].sizes.add(claim != nullptr ? claim->from : lane::tip, size);
  if (claim != nullptr && claim->node == node) erase(at);
  if (current.now() >= drops_logged_until_) {
    current.info(
        "{}: dropped a {:.1f} MB block that outgrew its reservation while the buffer was "
        "full; such blocks are fetched again once there is room",
        nodes_[node].name, static_cast<double>(size) / 1e6);
  }
  drops_logged_until_ = current.now() + 30s;
  return msg::outcome::dropped;
}

void block_buffer::handle(const msg::block_offered& offer, turn& current) {
  if (nodes_[offer.node].is_removed) return;
  const msg::outcome verdict = judge(offer.node, offer.hash, offer.size, current);
  const bool admitted = verdict == msg::outcome::held;
  current.send(to::connection(offer.node), msg::block_verdict{offer.session, admitted});
  if (!admitted) {
    current.send(to::scheduler,
                 msg::block_outcomes{offer.node, {{offer.hash, offer.size, verdict}}});
    return;
  }
  tracked_block& block = blocks_[offer.hash];
  const bool was_waiting = block.now == stage::waiting && block.ticket;
  count_bytes(block, -1);
  block.now = stage::reserved;
  block.node = offer.node;
  block.bytes = offer.size;
  block.arriving = true;
  block.deadline = current.now() + reservation_deadline;
  count_bytes(block, +1);
  if (was_waiting) {
    current.send(to::scheduler, msg::space_granted{{{block.ticket, offer.hash, offer.size}}});
  }
}

void block_buffer::handle(const msg::blocks_arrived& arrival, turn& current) {
  msg::block_outcomes outcomes{arrival.node};
  outcomes.outcomes.reserve(arrival.blocks.size());
  for (const auto& block : arrival.blocks) {
    const msg::outcome verdict = judge(arrival.node, block.block.hash, block.size, current);
    outcomes.outcomes.push_back({block.block.hash, block.size, verdict});
    if (verdict == msg::outcome::held) hold(arrival, block, current);
  }
  current.send(to::scheduler, std::move(outcomes));
  if (unlocated_ <= unlocated_max) return;
  const auto stray = [](const tracked_block& e) {
    return e.now == stage::held && e.block.block.height < 0;
  };
  for (const auto& hash : select(stray)) abandon(hash, msg::outcome::lost, current);
}

void block_buffer::hold(const msg::blocks_arrived& arrival, const msg::arrived_block& block,
                        turn& current) {
  tracked_block& held = blocks_[block.block.hash];
  const bool late_copy = !held.ticket && block.block.height >= 0;
  if (late_copy) held.from = lane::tails;
  size_estimate& sizes = nodes_[arrival.node].sizes;
  if (!late_copy || sizes.empty()) sizes.add(held.from, block.size);

  count_bytes(held, -1);
  held = {.now = stage::held,
          .node = arrival.node,
          .from = held.from,
          .bytes = block.size,
          .session = arrival.session,
          .block = block};
  count_bytes(held, +1);
  if (block.block.height >= 0) {
    decoding_.add(block, held.from);
  } else {
    held.deadline = current.now() + locate_deadline;
    current.send(to::chain_tracker,
                 msg::locate_block{arrival.node, block.block.hash, block.previous});
  }
}

void block_buffer::place(tracked_block& held, block_height height) {
  --unlocated_;
  unlocated_bytes_ -= held.bytes;
  held.block.block.height = height;
  held.deadline = instant::max();
  decoding_.add(held.block, lane::tip);
}

void block_buffer::handle(const msg::block_located& located, turn& current) {
  const auto at = blocks_.find(located.block.hash);
  if (at == blocks_.end() || at->second.now != stage::held) return;
  if (at->second.block.block.height >= 0) return;
  if (located.block.height < 0) {
    abandon(located.block.hash, msg::outcome::lost, current);
  } else {
    place(at->second, located.block.height);
  }
}

void block_buffer::handle(const msg::decoding_done& done, turn& current) {
  decoding_.finished(done.batch);
  for (const auto& [hash, reason] : done.rejected) {
    const auto at = blocks_.find(hash);
    if (at == blocks_.end() || at->second.now != stage::held) continue;
    const auto problem = fmt::format("it sent a bad block {}: {}", hash.hex(), reason);
    current.send(to::connection(at->second.node),
                 msg::drop_connection{at->second.session, problem});
    abandon(hash, msg::outcome::rejected, current);
  }
}

// Passed on from here, so that the scheduler hears of a block's stages in order.
void block_buffer::handle(const msg::committed& commit, turn& current) {
  for (const hash256& hash : commit.blocks) {
    const auto at = blocks_.find(hash);
    if (at != blocks_.end() && at->second.now == stage::held) erase(at);
  }
  for (const node_progress& chain : commit.progress) {
    if (const auto node = nodes_.find(chain.node); node != nodes_.end())
      node->second.tip_height = chain.tip.height;
  }
  spare_disk_bytes_ = commit.spare_bytes;
  current.send(to::scheduler, commit);
}

nlohmann::json block_buffer::state() const {
  std::map<node_id, std::int64_t> waiting;
  std::map<node_id, std::int64_t> held;
  for (const auto& [hash, block] : blocks_) {
    if (block.now == stage::waiting) ++waiting[block.node];
    if (block.now == stage::held) held[block.node] += block.bytes;
  }
  auto result = to_json(status_);
  result["overflowing"] = overflowing_;
  result["blocks_awaiting_decoding"] = decoding_.waiting();
  auto& nodes = result["nodes"] = nlohmann::json::array();
  for (const auto& [id, node] : nodes_) {
    nodes.push_back({{"name", node.name},
                     {"held_bytes", held[id]},
                     {"reserved_bytes", node.reserved},
                     {"claims_waiting", waiting[id]},
                     {"old_block_bytes", size_for({.node = id, .from = lane::tails})},
                     {"new_block_bytes", size_for({.node = id, .from = lane::heads})}});
  }
  return result;
}

std::unique_ptr<actor_logic> make_block_buffer(const actor_setting& setting) {
  return std::make_unique<block_buffer>(setting.plan.settings.buffer.target_bytes,
                                        setting.plan.decoders);
}

}  // namespace dovetail
