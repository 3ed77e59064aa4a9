#include "storage/postgres/plan.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/core/database.hpp"
#include "storage/follow/position.hpp"

namespace dovetail::postgres {
namespace {

using query::stored_node;

constexpr block_height any_height = std::numeric_limits<block_height>::max() - 1;

block_height highest_of(const height_set& heights) {
  return heights.empty() ? -1 : heights.ranges().back().last;
}

handshake handshake_of(storage::database& file, node_id node) {
  auto row = file.query(
      "SELECT protocol_version, user_agent, first_connected_at, latest_connection_began_at"
      " FROM node WHERE internal_id = ? AND first_connected_at IS NOT NULL",
      node);
  if (!row.step()) return {};
  return {row.integer(0), printable(row.text(1)), std::string{row.text(2)},
          std::string{row.text(3)}};
}

/// The id after which the rows of a history table may be new to PostgreSQL. If the mark is not of
/// this file, some are offered again, and PostgreSQL passes over those that it has.
std::int64_t resume_after(storage::database& file, std::string_view table,
                          const history_mark& mark) {
  if (mark.id == 0 ||
      file.integer(fmt::format("SELECT 1 FROM {} WHERE internal_id = ? AND removed_at = ?", table),
                   mark.id, mark.removed_at)) {
    return mark.id;
  }
  return file
      .integer(fmt::format("SELECT internal_id FROM {} WHERE removed_at <"
                           " strftime('%Y-%m-%dT%H:%M:%fZ', ?, '-1 minute') ORDER BY 1 DESC",
                           table),
               mark.removed_at)
      .value_or(0);
}

block_height shared_height(query::reader& store, const stored_node& one, const stored_node& other) {
  const auto heights =
      std::views::iota(0, std::min(one.chain.tip.height, other.chain.tip.height) + 1);
  const auto first_apart = std::ranges::partition_point(heights, [&](block_height height) {
    return store.header_hash(one.id, height) == store.header_hash(other.id, height);
  });
  return static_cast<block_height>(first_apart - heights.begin()) - 1;
}

/// How far `node` is on the one branch that is being loaded. That is the branch of the node that
/// has the highest block in PostgreSQL, so it never turns away from what is there.
block_height loadable_height(query::reader& store, const stored_node& node,
                             const position& reached) {
  const auto rank = [&](const stored_node& each) {
    const auto known = reached.nodes.find(each.name);
    return std::pair{known == reached.nodes.end() ? -1 : known->second.top.height,
                     each.chain.tip.height};
  };
  auto related = store.nodes();
  std::erase_if(related, [&](const stored_node& each) {
    return store.header_hash(each.id, 0) != store.header_hash(node.id, 0);
  });
  return shared_height(store, node, *std::ranges::max_element(related, {}, rank));
}

/// The store's id if that is free.
node_id id_for(const stored_node& node, const plan& made) {
  std::set<node_id> taken;
  for (const auto& [name, other] : made.nodes) taken.insert(other.after.id);
  return taken.contains(node.id) ? *taken.rbegin() + 1 : node.id;
}

}  // namespace

/// Fills in one node's part of a plan.
class planner::node_planner {
public:
  node_planner(planner& owner, query::reader& store, const stored_node& node, plan& made,
               transaction_batch& unmined)
      : owner_{owner}, store_{store}, node_{node}, made_{made}, unmined_{unmined} {}

  void identify() {
    if (after_.id == 0) after_.id = id_for(node_, made_);
    if (after_.network != node_.network && after_.top.height > 0) {
      throw error{fmt::format("the database has a node named {} on {}, not {}: give this node "
                              "another name, or set another schema under [postgres]",
                              in_quotes(node_.name), printable(after_.network), node_.network),
                  error::cure::operator_action};
    }
    after_.network = node_.network;
    after_.followed = node_.chain.followed;
    if (const handshake latest = handshake_of(file_, node_.id); latest != handshake{})
      after_.greeting = latest;
  }

  void load(block_height up_to) { link_some(unfed().within({0, up_to})); }

  /// Whether the switch is in the plan.
  bool switch_at(const fork_point& parting, instant now) {
    const block_height tip = node_.chain.tip.height;
    height_set needed = after_.heights;
    needed.insert({after_.top.height + 1, after_.top.height + 1});
    needed = needed.within({parting.kept.height + 1, tip});
    const height_set lacking = without(needed, node_.chain.saved);
    const instant since = owner_.switching_since_.try_emplace(node_.name, now).first->second;
    if (!lacking.empty() && now - since < limits_.switch_patience) return false;
    own_.unlink_above = parting.kept.height;
    after_.heights.erase({parting.kept.height + 1, any_height});
    after_.top = parting.kept;
    link(without(needed, lacking), [] { return true; });
    return true;
  }

  void follow() {
    owner_.switching_since_.erase(node_.name);
    const height_set above = unfed().within({after_.top.height + 1, any_height});
    link_some(above.empty() ? unfed() : above);
    made_.has_more |= !unfed().empty();
    add_block_history();
    if (!lacks_the_top()) change_mempool();
    // A mined transaction's row of history needs its block.
    if (unfed().empty()) add_transaction_history();
  }

  fed_chain chain() {
    return {node_.id, after_.heights, after_.top,
            resume_after(file_, "node_block_history", after_.block_history)};
  }

private:
  height_set unfed() const { return without(node_.chain.saved, after_.heights); }

  /// If the store has yet to save PostgreSQL's highest block, its mempool is the older of the two.
  bool lacks_the_top() {
    return after_.top.height > highest_of(node_.chain.saved) &&
           after_.top.height >=
               file_.integer("SELECT pruned_below FROM node_chain WHERE node_internal_id = ?",
                             node_.id);
  }

  const query::stored_block& want(std::int64_t id) {
    if (const auto known = made_.blocks.find(id); known != made_.blocks.end()) return known->second;
    const auto block = store_.block(id);
    if (!block) file_.damaged("a node names a block that is not stored");
    return made_.blocks.emplace(id, *block).first->second;
  }

  void link_at(block_height height) {
    const query::stored_block& block =
        want(store_.nearest_link(node_.id, height, query::direction::forwards).value());
    auto row = file_.query(
        "SELECT accepted_at FROM node_block WHERE node_internal_id = ? AND block_internal_id = ?",
        node_.id, block.id);
    row.step();
    own_.links.push_back({{"hash", bytea_text(block.hash)}, {"accepted_at", row.text(0)}});
    after_.heights.insert({height, height});
    if (height > after_.top.height) after_.top = {height, block.hash};
    after_.has_reached_tip |= height > 0 && height == node_.chain.tip.height;
    linked_bytes_ += block.size_bytes;
  }

  void link(const height_set& heights, const std::function<bool()>& has_room) {
    for (const height_range range : heights.ranges()) {
      for (block_height height = range.first; height <= range.last; ++height) {
        if (!has_room()) return;
        link_at(height);
      }
    }
  }

  void link_some(const height_set& heights) {
    link(heights, [&] {
      const bool is_full =
          linked_bytes_ >= limits_.step_bytes || own_.links.size() >= limits_.step_rows;
      made_.has_more |= is_full;
      return !is_full;
    });
  }

  void add_block_history() {
    enum { id, node, block, accepted_at, removed_at };
    for (auto row = file_.query("SELECT * FROM node_block_history WHERE internal_id > ? ORDER BY 1",
                                resume_after(file_, "node_block_history", after_.block_history));
         row.step();) {
      after_.block_history = {row.integer(id), std::string{row.text(removed_at)}};
      if (row.integer(node) != node_.id) continue;
      const query::stored_block& departed = want(row.integer(block));
      own_.block_history.push_back({{"hash", bytea_text(departed.hash)},
                                    {"accepted_at", row.text(accepted_at)},
                                    {"removed_at", row.text(removed_at)}});
      // If the chain has come back to the block, its link has a new time.
      if (after_.heights.contains(departed.height) && store_.accepts_block(node_.id, departed.id))
        link_at(departed.height);
    }
  }

  bool has_room_for_unmined(std::size_t rows) {
    const bool is_full = unmined_.size_bytes() >= limits_.batch_bytes || rows >= limits_.step_rows;
    made_.has_more |= is_full;
    return !is_full;
  }

  void change_mempool() {
    mempool_mirror& mirror = owner_.mempool_of(node_.name);
    own_.mempool.left = mirror.take_departures(store_, node_.id);
    if (after_.top.height < highest_of(node_.chain.saved)) return;
    while (mirror.has_entrants() && has_room_for_unmined(own_.mempool.entered.size())) {
      const auto entrant = mirror.take_entrant(store_, node_.id);
      if (!entrant) continue;
      const auto& [copy, validated_at] = *entrant;
      unmined_.add(copy.hash, copy.view.whole());
      own_.mempool.entered.push_back({copy.hash, validated_at});
    }
  }

  void add_transaction_history() {
    enum { id, node, hash, validated_at, removed_at, reason, replaced_by, raw };
    history_mark& mark = after_.transaction_history;
    auto row =
        file_.query("SELECT * FROM node_transaction_history WHERE internal_id > ? ORDER BY 1",
                    resume_after(file_, "node_transaction_history", mark));
    for (std::size_t seen = 0; row.step() && has_room_for_unmined(seen); ++seen) {
      mark = {row.integer(id), std::string{row.text(removed_at)}};
      if (row.integer(node) != node_.id) continue;
      nlohmann::json departure{{"hash", bytea_text(row.hash(hash))},
                               {"validated_at", row.text(validated_at)},
                               {"removed_at", row.text(removed_at)},
                               {"reason", row.text(reason)}};
      if (!row.is_null(replaced_by)) departure["replaced_by"] = bytea_text(row.hash(replaced_by));
      own_.transaction_history.push_back(std::move(departure));
      if (row.is_null(raw)) continue;
      transaction_view replaced{row.blob(raw)};
      // These rows have no checksum.
      if (replaced.txid() != row.hash(hash)) continue;
      if (!node_.first_token_height) replaced.rule_out_tokens();
      unmined_.add(row.hash(hash), replaced);
    }
  }

  planner& owner_;
  const feed_limits& limits_ = owner_.limits_;
  query::reader& store_;
  storage::database& file_ = store_.connection();
  const stored_node& node_;
  plan& made_;
  node_plan& own_ = made_.nodes[node_.name];
  node_position& after_ = own_.after;
  transaction_batch& unmined_;
  std::int64_t linked_bytes_ = 0;
};

plan planner::next(query::reader& store, const position& reached,
                   const std::map<std::string, fork_point>& forks, const step_request& request,
                   transaction_batch& unmined) {
  plan made;
  const auto nodes = store.nodes();
  for (const auto& [name, known] : reached.nodes) {
    node_plan& own = made.nodes[name] = {known};
    if (std::ranges::count(nodes, name, &stored_node::name) > 0) continue;
    own.after.followed = false;
    own.mempool.left = mempool_of(name).clear();
  }
  const bool is_loading = reached.stage == feed_state::loading;
  for (const stored_node& node : nodes) {
    node_planner one{*this, store, node, made, unmined};
    one.identify();
    const auto lies = follow::position_of(store, node.id, made.nodes[node.name].after.top);
    const auto parting = forks.find(node.name);
    if (lies == follow::position::ahead) {
      if (!node.chain.followed) made.nodes[node.name].mempool.left = mempool_of(node.name).clear();
    } else if (lies == follow::position::on_chain && is_loading) {
      const block_height margin = request.sync_is_over ? 0 : held_back_blocks;
      one.load(std::min(loadable_height(store, node, reached), node.chain.tip.height - margin));
    } else if (lies == follow::position::on_chain) {
      one.follow();
    } else if (is_loading) {
      made.needs_indexes = true;
    } else if (parting == forks.end() ||
               !follow::is_on_chain(store, node.id, parting->second.kept) ||
               follow::is_on_chain(store, node.id, parting->second.lowest_dropped)) {
      made.has_more = true;
    } else {
      const bool has_switched = one.switch_at(parting->second, request.now);
      if (has_switched) one.follow();
      made.waits = made.waits || !has_switched;
    }
    made.chains.push_back(one.chain());
  }
  made.needs_indexes |= is_loading && request.sync_is_over && !made.has_more;
  return made;
}

}  // namespace dovetail::postgres
