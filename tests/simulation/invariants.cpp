#include "tests/simulation/invariants.hpp"

#include "actors/block_buffer/block_buffer.hpp"
#include "actors/broadcaster/fee_check.hpp"
#include "storage/core/database.hpp"

namespace dovetail::simulation {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw violation{what};
}

/// A block larger than the target may pass the bound, but only alone.
bool is_one_block(std::int64_t size, world& nodes) {
  for (node_id node = 1; node <= std::ssize(nodes.plan.settings.nodes); ++node) {
    const simnode::block_tree& tree = nodes.node(node).tree();
    for (auto id = tree.newest(); id >= 0; --id) {
      if (std::ssize(tree[id].raw) == size) return true;
    }
  }
  return false;
}

std::vector<hash256> linked_blocks(storage::database& store, node_id node) {
  std::vector<hash256> hashes;
  auto rows = store.query(
      "SELECT hash FROM block JOIN node_block ON block_internal_id = internal_id"
      " WHERE node_internal_id = ? ORDER BY height",
      node);
  while (rows.step()) hashes.push_back(rows.hash(0));
  return hashes;
}

}  // namespace

void invariants::observe(const trace_record& record) {
  for (const auto& sent : record.sent) {
    const auto* failed = sent.body.as<msg::actor_failed>();
    if (failed != nullptr && record.received.as<msg::crash>() == nullptr) {
      throw violation{actor_name(failed->who, {}) + " failed by itself: " + failed->reason};
    }
  }
  if (record.actor == to::supervisor && record.received.as<msg::start>() != nullptr) {
    *this = invariants{*world_};
  }
  watch_token(record);
  watch_requests(record);
  watch_reservations(record);
  watch_broadcasts(record);
  watch_evictions(record);
}

bool invariants::lists_mempool(const simnode::node& node) {
  return node.acts.bloom_service || node.acts.permits().mempool;
}

// Rule M4. The node may have the transaction again by now, but must have lost it at some time.
void invariants::watch_evictions(const trace_record& record) {
  for (const auto& sent : record.sent) {
    const auto* write = sent.body.as<msg::write_mempool>();
    if (write == nullptr) continue;
    const auto node = std::ranges::find(nodes_, write->change.node, &msg::tracked_node::node);
    if (node == nodes_.end()) continue;
    for (const hash256& txid : write->change.evicted) {
      require(world_->node(node->name).pool().has_lost(txid),
              "a transaction that the node never lost was called evicted");
    }
  }
}

void invariants::watch_broadcasts(const trace_record& record) {
  if (record.actor != to::broadcaster) return;
  if (record.received.as<msg::crash>() != nullptr) broadcasts_.clear();
  if (const auto* asked = record.received.as<msg::broadcast_request>())
    broadcasts_[asked->request] = *asked;
  for (const auto& sent : record.sent) {
    const auto* result = sent.body.as<msg::broadcast_result>();
    if (result == nullptr) continue;
    const auto open = broadcasts_.extract(result->request);
    require(!open.empty(), "a broadcast has two verdicts");
    const auto node = std::ranges::find(nodes_, open.mapped().node, &msg::tracked_node::node);
    // Dovetail's own refusals say nothing about the node.
    if (result->outcome.verdict != verdict::refused || !result->outcome.sent ||
        node == nodes_.end())
      continue;
    const hash256 txid = transaction_view{*open.mapped().raw}.txid();
    require(world_->node(node->name).pool().find(txid) == nullptr,
            "a transaction that the node holds was called refused");
  }
}

void invariants::watch_token(const trace_record& record) {
  const auto* received = record.received.as<msg::chunk_token>();
  if (received != nullptr && received->epoch == epoch_) {
    --travelling_;
    holders_.insert(record.actor);
  }
  for (const auto& sent : record.sent) {
    const auto* token = sent.body.as<msg::chunk_token>();
    if (token == nullptr || token->epoch < epoch_) continue;
    if (token->epoch > epoch_) {
      require(record.actor == to::supervisor, "a scanner made up a token");
      epoch_ = token->epoch;
      travelling_ = 0;
      holders_.clear();
    }
    holders_.erase(record.actor);
    ++travelling_;
  }
  require(travelling_ + std::ssize(holders_) <= 1, "two live tokens");
}

void invariants::watch_requests(const trace_record& record) {
  if (record.actor != to::scheduler) return;
  if (const auto* view = record.received.as<msg::chain_view>()) nodes_ = view->nodes;
  for (const auto& sent : record.sent) {
    const auto* request = sent.body.as<msg::request_blocks>();
    if (request == nullptr) continue;
    const auto node = std::ranges::find(nodes_, sent.to.index, &msg::tracked_node::node);
    const bool pruned = world_->node(node->name).acts.pruned;
    for (const auto& wanted : request->requests) {
      require(wanted.reserved > 0, "a request without a reservation");
      require(!pruned || request->risky || wanted.block.height > node->tip.height - 288,
              "a pruned node was asked below its last 288 blocks on its first connection");
    }
  }
}

void invariants::watch_reservations(const trace_record& record) {
  if (record.actor != to::block_buffer) return;
  if (const auto* arrived = record.received.as<msg::blocks_arrived>())
    arriving_.erase(arrived->node);
  if (const auto* gone = record.received.as<msg::node_disconnected>()) arriving_.erase(gone->node);
  for (const auto& sent : record.sent) {
    const auto* verdict = sent.body.as<msg::block_verdict>();
    if (verdict != nullptr && verdict->admitted) arriving_.insert(sent.to.index);
  }
}

const buffer_status* invariants::buffer() const {
  const auto* logic = static_cast<const block_buffer*>(world_->logic(to::block_buffer));
  return logic == nullptr ? nullptr : &logic->status();
}

void invariants::check() {
  const buffer_status* space = buffer();
  if (space == nullptr) return;
  const std::int64_t used = space->held_bytes + space->reserved_bytes;
  require(space->held_bytes >= 0 && space->reserved_bytes >= 0, "space was released twice");
  require(used <= space->target_bytes * 11 / 10 || is_one_block(used, *world_),
          "the buffer overflowed");

  const actor_logic* scheduler = world_->logic(to::scheduler);
  if (space->reserved_bytes == 0 || !world_->quiescent() || scheduler == nullptr) return;
  if (!arriving_.empty() || world_->logic(to::chain_tracker) == nullptr) return;
  const auto nodes = scheduler->state().at("nodes");
  require(
      std::ranges::any_of(nodes, [](const auto& node) { return node["pending_downloads"] > 0; }),
      "a reservation outlived its download");
}

void invariants::check_at_rest() {
  require(buffer()->held_bytes == 0 && buffer()->reserved_bytes == 0, "the buffer is not empty");
  require(broadcasts_.empty(), "a broadcast has no verdict");
  storage::database& store = world_->store().connection();
  storage::sync_reader reader{store};
  for (const node_progress& stored : world_->store().progress()) {
    require(stored.followed == (world_->logic(to::connection(stored.node)) != nullptr),
            "the store is wrong about whether a node is followed");
    if (stored.followed) {
      check_node_at_rest(stored, reader);
    } else {
      require(reader.mempool(stored.node).empty(), "a node that is not followed has a mempool");
    }
  }
  require(!world_->store().pruning_due(), "blocks are waiting to be deleted");
  require(
      !store.integer(
          "SELECT 1 FROM node_block WHERE node_internal_id NOT IN (SELECT internal_id FROM node)"),
      "a forgotten node has blocks");
}

simnode::node& invariants::node_of(const node_progress& stored) const {
  return world_->node(std::ranges::find(nodes_, stored.node, &msg::tracked_node::node)->name);
}

void invariants::check_node_at_rest(const node_progress& stored, storage::sync_reader& reader) {
  const node_id id = stored.node;
  const simnode::node& node = node_of(stored);
  std::vector<hash256> chain;
  for (const auto block : node.chain()) chain.push_back(node.tree()[block].hash);
  require(reader.hashes(id, {0, node.height() + 1}) == chain, "stored headers differ");
  chain.erase(chain.begin(), chain.begin() + world_->plan.settings.scan.floor_under(node.height()));
  require(linked_blocks(world_->store().connection(), id) == chain, "linked blocks differ");
  const auto unmined = reader.mempool(id);
  const auto is_held = [&](const hash256& txid) { return node.pool().find(txid) != nullptr; };
  for (const hash256& txid : unmined) {
    if (!is_held(txid)) throw violation{fmt::format("node {} does not hold {}", id, txid.hex())};
  }
  if (lists_mempool(node) && unmined.size() != node.pool().size())
    throw violation{fmt::format("node {} holds transactions that are not stored", id)};
  require(node.log.highest_fee_from_peer <= fee_check::default_cap,
          "a fee past the cap was sent by P2P");
  require(!stored.condition.out_of_touch && !stored.condition.catching_up,
          "a healthy node is stored as unwell");
}

}  // namespace dovetail::simulation
