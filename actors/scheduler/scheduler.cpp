#include "actors/scheduler/scheduler.hpp"

#include "actors/scheduler/download_choice.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail {
namespace {

/// Whether the scanner had a later view of the chain than this one.
bool is_ahead_of(const msg::wanted_blocks& wanted, const msg::tracked_node& chain) {
  if (wanted.branch != chain.branch) return wanted.branch > chain.branch;
  return std::ranges::any_of(
      wanted.blocks, [&](const block_ref& block) { return block.height > chain.tip.height; });
}

}  // namespace

scheduler::scheduler(const config::scan_settings& scan, const config::download_settings& download)
    : queue_max_{msg::queue_blocks_max(scan.chunk_blocks)}, stall_{download.stall} {}

void scheduler::receive(const message& body, turn& current) {
  last_turn_ = current.now();
  dispatch(*this, body, current);
  for (auto& [node, source] : board_.sources) gaps_stale_ |= source.reach.retry_due(current.now());
  const bool gaps_changed = std::exchange(gaps_stale_, false) && update_gaps();
  if (std::exchange(resend_gaps_, false) || gaps_changed) {
    current.send_all(gaps_.report(), to::heads_scanner, to::tails_scanner, to::monitor);
  }
  if (!paused_) choose_downloads(board_, current.now());
  flush(current);
}

bool scheduler::update_gaps() {
  std::vector<node_reach*> reaches;
  for (const auto& node : view_.nodes) reaches.push_back(&board_.sources.at(node.node).reach);
  return gaps_.update(view_, progress_, reaches);
}

void scheduler::flush(turn& current) {
  if (!board_.releases.empty()) {
    current.send(to::block_buffer, msg::release_space{std::exchange(board_.releases, {})});
  }
  for (auto& [node, claims] : std::exchange(board_.claims, {})) {
    current.send(to::block_buffer, msg::reserve_space{node, std::move(claims)});
  }
  for (auto& [key, queue] : board_.queues) {
    const auto queued = static_cast<std::int32_t>(queue.hashes.size());
    if (!queue.unanswered_batch || queued > queue_max_ / 2) continue;
    const msg::queue_room room{key.first, std::exchange(queue.unanswered_batch, {}), queued};
    if (key.second == lane::heads) {
      current.send(to::heads_scanner, room);
    } else {
      current.send(to::tails_scanner, room);
    }
  }
  const bool pending = std::ranges::any_of(
      board_.sources, [](const auto& source) { return source.second.pace.depth() > 0; });
  if (pending || !board_.blocks.empty() || gaps_.awaits_retry())
    ticker_.arm(*this, current, tick_interval);
}

void scheduler::handle(const msg::start& started, turn& /*current*/) {
  board_.next_ticket = ticket_id::first(started.incarnation);
  paused_ = started.paused;
}

void scheduler::handle(const msg::actor_restarted& restarted, turn& current) {
  resend_gaps_ = true;
  reported_.clear();
  if (restarted.who.kind != actor_kind::block_buffer) return;
  requeue_all(board_.select([](const wanted_block& block) {
    return block.now != stage::queued && block.now != stage::saved;
  }),
              current.now());
}

void scheduler::handle(const msg::set_paused& pause, turn& /*current*/) { paused_ = pause.paused; }

void scheduler::handle(const msg::rescan& /*rescan*/, turn& /*current*/) {
  gaps_.retry_all();
  for (auto& [node, source] : board_.sources) source.reach.retry_now();
  gaps_stale_ = true;
}

void scheduler::handle(const msg::chain_view& view, turn& current) {
  auto old_sources = std::exchange(board_.sources, {});
  std::set<node_id> cut_off;
  std::vector<const msg::tracked_node*> with_new_tip;
  for (const auto& [id, old] : old_sources) {
    const auto node = std::ranges::find(view.nodes, id, &msg::tracked_node::node);
    if (node == view.nodes.end()) {
      reassign_chain(old.view, -1, view);
    } else if (node->branch != old.view.branch) {
      reassign_chain(old.view, node->fork_height, view);
    }
    const bool still_ready = node != view.nodes.end() && node->state == link_state::ready &&
                             node->link.session == old.view.link.session;
    if (old.ready() && !still_ready) cut_off.insert(id);
  }
  for (const auto& node : view.nodes) {
    block_source& source = board_.sources[node.node] = std::move(old_sources[node.node]);
    const bool newly_ready =
        node.state == link_state::ready && (!source.ready() || cut_off.contains(node.node));
    if (newly_ready) {
      gaps_.retry_with(node.node);
      source.reach.connected(node, current.now());
      if (node.link.may_hold_more) current.send(to::node_pruner, msg::find_reach{node.node});
    }
    if (!node.tip_saved && (newly_ready || node.tip != source.view.tip)) {
      if (node.state == link_state::ready) with_new_tip.push_back(&node);
    }
    source.view = node;
    source.position = static_cast<std::size_t>(&node - view.nodes.data());
    if (newly_ready && !cut_off.contains(node.node)) source.pace = node_pace{node.link.latency};
  }
  view_ = view;
  gaps_stale_ = true;

  for (const node_id id : cut_off) {
    requeue_all(board_.select([&](const wanted_block& block) {
      return block.source == id && (block.now == stage::claimed || block.now == stage::requested);
    }),
                current.now());
    if (block_source* source = board_.find(id)) {
      source->pace = node_pace{source->view.link.latency};
      source->stalled = false;
    }
  }
  for (const auto* node : with_new_tip) want(node->tip, *node, node->branch, lane::tip);
  for (const auto& batch : std::exchange(early_batches_, {})) handle(batch, current);
}

// What lay above the fork passes to a node that still follows that branch, if there is one.
void scheduler::reassign_chain(const msg::tracked_node& old, block_height fork,
                               const msg::chain_view& view) {
  gaps_.rewind(old.node, fork);
  const auto now = std::ranges::find(view.nodes, old.node, &msg::tracked_node::node);
  for (auto& [hash, block] : board_.blocks) {
    if (block.chain != old.node || block.height <= fork) continue;
    if (now != view.nodes.end() && block.branch == now->branch) continue;
    block.chain = 0;
    for (std::size_t i = 0; i < view_.nodes.size() && block.chain == 0; ++i) {
      const auto other =
          std::ranges::find(view.nodes, view_.nodes[i].node, &msg::tracked_node::node);
      if (other == view.nodes.end() || other->branch != view_.nodes[i].branch) continue;
      if (block.height > old.shared_up_to[i]) continue;
      block.chain = other->node;
      block.branch = other->branch;
    }
  }
}

void scheduler::handle(const msg::new_tip& tip, turn& /*current*/) {
  if (const block_source* source = board_.find(tip.node)) {
    want(tip.block, source->view, source->view.branch, lane::tip);
  }
}

void scheduler::handle(const msg::wanted_blocks& wanted, turn& /*current*/) {
  const block_source* source = board_.find(wanted.node);
  if (source == nullptr || is_ahead_of(wanted, source->view)) {
    early_batches_.push_back(wanted);
    return;
  }
  board_.queues[{wanted.node, wanted.from}].unanswered_batch = wanted.batch;
  const msg::tracked_node& chain = source->view;
  for (const block_ref& block : wanted.blocks) {
    const bool overtaken = wanted.branch < chain.branch && block.height > chain.fork_height;
    if (overtaken || gaps_.skips(wanted.node, block.height)) continue;
    want(block, chain, wanted.branch, wanted.from);
  }
}

void scheduler::want(const block_ref& block, const msg::tracked_node& chain, branch_id branch,
                     lane from) {
  const auto [at, is_new] = board_.blocks.try_emplace(block.hash);
  wanted_block& wanted = at->second;
  if (is_new || wanted.chain == 0) {
    wanted.height = block.height;
    wanted.chain = chain.node;
    wanted.branch = branch;
  }
  const bool not_sent = wanted.now == stage::queued || wanted.now == stage::claimed;
  if (!is_new && !(not_sent && from == lane::tip && wanted.from != lane::tip)) return;
  board_.withdraw(block.hash, wanted);
  wanted.from = from;
  board_.enqueue(block.hash, wanted, download_board::queue_end::back);
}

void scheduler::requeue(const hash256& hash, instant now) {
  wanted_block& block = board_.blocks.at(hash);
  board_.withdraw(hash, block);
  if (board_.anyone_can_serve(block)) {
    board_.enqueue(hash, block, download_board::queue_end::front);
    return;
  }
  if (!block.refusers.empty() && block.chain != 0) {
    gaps_.withheld(block.chain, block.height, block.refusers, now);
    gaps_stale_ = true;
  }
  board_.blocks.erase(hash);
}

void scheduler::requeue_all(const std::vector<hash256>& hashes, instant now) {
  for (auto hash = hashes.rbegin(); hash != hashes.rend(); ++hash) requeue(*hash, now);
}

void scheduler::handle(const msg::space_granted& granted, turn& current) {
  // By node, and by whether they are risky.
  std::map<std::pair<node_id, bool>, std::vector<msg::block_request>> requests;
  for (const auto& reservation : granted.reservations) {
    wanted_block* block = board_.find(reservation.hash);
    if (block == nullptr || block->ticket != reservation.ticket) {
      board_.releases.push_back(reservation);
      continue;
    }
    if (block->now != stage::claimed) continue;
    block_source& source = board_.sources.at(block->source);
    // While the claim waited, a pruned node's window may have moved past it.
    if (!board_.can_serve(source, *block)) {
      requeue(reservation.hash, current.now());
      continue;
    }
    block->now = stage::requested;
    source.pace.count_claim(block->from, block->known_size, -1);
    source.pace.sent({reservation.hash, block->from, block->known_size, current.now()});
    requests[{block->source, source.is_risky(block->height)}].push_back(
        {{block->height, reservation.hash}, reservation.bytes});
  }
  for (auto& [route, blocks] : requests) {
    const auto [node, risky] = route;
    current.send(
        to::connection(node),
        msg::request_blocks{board_.sources.at(node).view.link.session, std::move(blocks), risky});
  }
}

void scheduler::handle(const msg::block_outcomes& outcomes, turn& current) {
  block_source* source = board_.find(outcomes.node);
  for (const auto& outcome : outcomes.outcomes) {
    const bool arrived = outcome.result <= msg::outcome::dropped;
    if (arrived && source != nullptr &&
        source->pace.arrived(outcome.hash, outcome.size, current.now())) {
      source->stalled = false;
      if (const wanted_block* block = board_.find(outcome.hash))
        gaps_stale_ |= source->reach.delivered(block->height);
    }
    apply(outcomes.node, outcome, current.now());
  }
}

void scheduler::apply(node_id node, const msg::block_outcome& outcome, instant now) {
  wanted_block* block = board_.find(outcome.hash);
  if (block == nullptr || block->now == stage::saved) return;
  switch (outcome.result) {
    case msg::outcome::held:
    case msg::outcome::duplicate:
    case msg::outcome::already_held:
      if (block->now == stage::claimed || block->source != node) {
        board_.withdraw(outcome.hash, *block);
      }
      block->ticket = {};
      block->now = stage::buffered;
      break;
    case msg::outcome::dropped:
      if (block->source != node) break;
      if (!block->ticket) block->patience = std::min(block->patience * 2, 64);
      board_.withdraw(outcome.hash, *block);
      block->known_size = outcome.size;
      requeue(outcome.hash, now);
      break;
    case msg::outcome::rejected:
      block->refusers.push_back(node);
      [[fallthrough]];
    case msg::outcome::lost:
      if (block->now != stage::queued) requeue(outcome.hash, now);
      break;
  }
}

void scheduler::handle(const msg::blocks_withheld& withheld, turn& current) {
  block_source* source = board_.find(withheld.node);
  if (source == nullptr || source->view.link.session != withheld.session) return;
  std::vector<hash256> reassigned;
  std::optional<block_height> lowest;
  for (const hash256& hash : withheld.hashes) {
    if (!source->pace.withheld(hash, current.now())) continue;
    wanted_block* block = board_.find(hash);
    if (block == nullptr) continue;
    lowest = std::min(lowest.value_or(block->height), block->height);
    if (withheld.how == msg::withholding::silence) {
      const bool is_ordinary = !withheld.risky || source->reach.is_being_tested();
      if (is_ordinary) block->refusers.push_back(withheld.node);
      if (withheld.risky)
        gaps_stale_ |= source->reach.withheld(block->height, withheld.how, current.now());
    }
    const bool waiting_here = block->now == stage::requested && block->source == withheld.node;
    if (waiting_here || block->now == stage::queued) reassigned.push_back(hash);
  }
  if (lowest && withheld.how != msg::withholding::silence) {
    gaps_stale_ |= source->reach.withheld(*lowest, withheld.how, current.now());
  }
  std::ranges::sort(reassigned);
  reassigned.erase(std::ranges::unique(reassigned).begin(), reassigned.end());
  requeue_all(reassigned, current.now());
  source->stalled = false;
}

void scheduler::handle(const msg::block_progress& progress, turn& current) {
  if (block_source* source = board_.find(progress.node)) source->pace.progressed(current.now());
  receiving_ = true;
}

void scheduler::handle(const msg::latency_measured& measured, turn& /*current*/) {
  if (block_source* source = board_.find(measured.node)) {
    source->pace.observe_latency(measured.latency);
  }
}

void scheduler::handle(const msg::committed& commit, turn& current) {
  for (const hash256& hash : commit.blocks) {
    wanted_block& block = board_.blocks[hash];
    if (block.now == stage::saved) continue;
    board_.withdraw(hash, block);
    block.now = stage::saved;
    saved_.emplace_back(current.now(), hash);
  }
  for (; saved_.size() > saved_memory_max; saved_.pop_front()) {
    board_.blocks.erase(saved_.front().second);
  }
  progress_ = commit.progress;
  gaps_stale_ = true;
}

void scheduler::handle(const msg::reach_found& found, turn& /*current*/) {
  if (block_source* source = board_.find(found.node)) source->reach.expect(found.first_kept);
}

void scheduler::handle(const msg::tick& /*tick*/, turn& current) {
  ticker_.fired();
  for (; !saved_.empty() && saved_.front().first + saved_memory <= current.now();
       saved_.pop_front()) {
    board_.blocks.erase(saved_.front().second);
  }
  for (auto& [node, source] : board_.sources) watch_for_stall(source, current);
  gaps_stale_ |= gaps_.retry_due(current.now());
  report(current);
}

void scheduler::watch_for_stall(block_source& source, turn& current) {
  if (source.pace.pending().empty()) return;
  const node_id node = source.view.node;
  const duration waited = source.pace.waited(current.now());
  const wanted_block* oldest = board_.find(source.pace.pending().front().hash);
  if (!source.stalled) {
    if (waited < stall_ * (oldest == nullptr ? 1 : oldest->patience)) return;
    source.stalled = true;
    source.next_probe = current.now();
    // A node that is merely slow stalls on every block, so a run of stalls is logged once.
    if (current.now() >= source.quiet_until) {
      source.hedge_logged = false;
      current.warn(
          "{}: stalled, with no block bytes for {:.1f} s; it gets no new requests until it "
          "delivers",
          source.view.name, in_seconds(waited));
    }
    for (const auto& hash :
         board_.select([&](const wanted_block& b) { return b.source == node; })) {
      wanted_block& block = board_.blocks.at(hash);
      if (block.now == stage::requested) board_.release(hash, block);
      if (block.now == stage::claimed) requeue(hash, current.now());
    }
  }
  source.quiet_until = current.now() + 1min;
  hedge(source, current);
  if (current.now() < source.next_probe) return;
  source.next_probe = current.now() + probe_interval;
  if (waited >= request_timeout) {
    current.send(to::connection(node),
                 msg::drop_connection{source.view.link.session, "it sent no block for 5 minutes"});
  } else {
    current.send(to::connection(node), msg::probe_node{source.view.link.session});
  }
}

void scheduler::hedge(block_source& source, turn& current) {
  const auto another_has = [&](const wanted_block& block) {
    return std::ranges::any_of(board_.sources, [&](const auto& other) {
      return !other.second.stalled && board_.can_serve(other.second, block);
    });
  };
  std::int64_t hedged = 0;
  const auto& pending = source.pace.pending();
  for (auto request = pending.rbegin(); request != pending.rend(); ++request) {
    const wanted_block* block = board_.find(request->hash);
    if (block == nullptr || block->now != stage::requested) continue;
    if (block->source != source.view.node || !another_has(*block)) continue;
    requeue(request->hash, current.now());
    ++hedged;
  }
  if (hedged > 0 && !std::exchange(source.hedge_logged, true)) {
    current.info("{}: asking other nodes too for the {} it has left waiting", source.view.name,
                 hedged == 1 ? "block" : fmt::format("{} blocks", hedged));
  }
}

void scheduler::report(turn& current) {
  std::vector<msg::node_downloads> nodes;
  for (const auto& [node, source] : board_.sources) {
    nodes.push_back(
        {node, source.pace.bytes_per_second(), std::ssize(source.pace.pending()), source.stalled});
  }
  if (nodes == reported_ && !receiving_) return;
  reported_ = nodes;
  current.send(to::monitor,
               msg::download_report{std::move(nodes), std::exchange(receiving_, false)});
}

std::string scheduler::why_skipped(const block_source& source) const {
  if (paused_) return "paused";
  if (!source.ready()) return source.view.state == link_state::headers ? "headers" : "disconnected";
  if (source.stalled) return "stalled";
  if (source.pace.depth() > std::ssize(source.pace.pending())) return "waiting for buffer space";
  if (!source.pace.measured() && source.pace.depth() > 0) return "waiting for its first block";
  if (!source.pace.has_room_for_batch()) return "pipeline full";
  const bool work = std::ranges::any_of(
      board_.queues, [](const auto& queue) { return !queue.second.hashes.empty(); });
  return work ? "lacks the queued blocks, or another node is sooner" : "nothing queued";
}

nlohmann::json scheduler::state() const {
  auto nodes = nlohmann::json::array();
  for (const auto& [node, source] : board_.sources) {
    const auto queued = [&, id = node](lane from) {
      const auto queue = board_.queues.find({id, from});
      return queue == board_.queues.end() ? 0 : queue->second.hashes.size();
    };
    nodes.push_back({{"name", source.view.name},
                     {"bytes_per_second", source.pace.bytes_per_second()},
                     {"latency_ms", to_json(source.pace.latency())},
                     {"finish_ms", to_json(source.pace.finish_time(lane::tip, last_turn_))},
                     {"pending_downloads", source.pace.pending().size()},
                     {"heads_queued", queued(lane::heads)},
                     {"tails_queued", queued(lane::tails)},
                     {"pruned", source.view.link.pruned},
                     {"skipped_because", why_skipped(source)}});
  }
  return {{"paused", paused_},
          {"tips_queued", board_.tips.size()},
          {"blocks_unsaved", board_.blocks.size() - saved_.size()},
          {"nodes", nodes}};
}

std::unique_ptr<actor_logic> make_scheduler(const actor_setting& setting) {
  return std::make_unique<scheduler>(setting.plan.settings.scan, setting.plan.settings.download);
}

}  // namespace dovetail
