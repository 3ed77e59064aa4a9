#include "storage/write/writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "storage/core/node_reader.hpp"
#include "storage/core/webhook_rows.hpp"
#include "storage/ledger/segment.hpp"
#include "storage/upgrade/rewriting/block_upgrade.hpp"
#include "storage/upgrade/rewriting/chain_upgrade.hpp"
#include "storage/write/block_writer.hpp"
#include "storage/write/file/writable_file.hpp"
#include "storage/write/mempool/mempool_writer.hpp"
#include "storage/write/pruning.hpp"

namespace dovetail::storage {
namespace {

using namespace std::chrono_literals;

/// With no block for this long, the index is tidied for readers.
constexpr auto quiet_after = 3s;
constexpr auto log_wait_per_step = 5ms;
constexpr auto log_wait_per_mempool_commit = 25ms;

/// A sync at full speed is never idle, so while a merge is due each commit pays for some of it:
/// about eight times its own entries. Runs then stay few, and no merge halts a sync for long.
constexpr std::int64_t merging_owed_per_transaction = 60;

// What other work costs, in merged index entries.
constexpr std::int64_t entries_per_piece = 400;
constexpr std::int64_t entries_per_deleted_row = 1000;
constexpr std::int64_t entries_per_mempool_key = 60;
constexpr std::int64_t entries_per_transaction = 20;
constexpr std::int64_t entries_per_arrival = 1500;

/// However small a step is, a few arrivals wait to be folded.
constexpr std::int64_t arrivals_min = 4;

}  // namespace

struct writer::state {
  state(const std::filesystem::path& path, const writer_options& chosen)
      : options{chosen},
        file{path, options},
        connection{file.connection()},
        summary{connection, options.detailed_summaries},
        pruning{connection, summary, options.keep_blocks},
        index{connection},
        blocks{connection, index},
        mempool_keys{connection, step_share(entries_per_mempool_key)},
        mempools{connection, mempool_keys, summary,
                 std::max(step_share(entries_per_arrival), arrivals_min),
                 options.spend_filter_bits} {
    for (node_progress& stored : read_progress(connection)) {
      chains.emplace_back(connection, summary, std::move(stored));
    }
    backlog = measure_backlog();
  }

  struct backlog_flags {
    bool too_many_runs = false;
    bool pruning = false;
    /// Runs of one size have piled up, or are being merged.
    bool merging = false;
  };

  backlog_flags measure_backlog() {
    const auto runs = connection.integer("SELECT count(*) FROM index_run").value_or(0);
    return {static_cast<std::size_t>(runs) > runs_max(options.merge_runs),
            has_debris(connection) || pruning.is_due(chains),
            runs >= options.merge_runs &&
                choose_merge(index.runs(), options.merge_runs, store_traffic::busy)};
  }

  /// Runs `work` in a transaction, and leaves memory as it was if that fails.
  void transact(const std::function<void()>& work) {
    file.check_in_place();
    if (file.log() != nullptr && file.log()->overfull()) file.log()->wait(1min);
    const auto writing =
        file.log() != nullptr ? file.log()->begin_writing() : std::unique_lock<std::mutex>{};
    std::vector<chain_writer> before = chains;
    try {
      write_transaction transaction{connection};
      work();
      mempools.finish();
      for (chain_writer& chain : chains) chain.finish();
      const backlog_flags left = measure_backlog();
      transaction.commit();
      backlog = left;
      if (!backlog.merging) merging_owed = 0;
    } catch (...) {
      chains = std::move(before);
      mempools.rolled_back();
      // It may have noted what did not happen.
      summary.take();
      summary.give_up_on_detail();
      throw;
    }
    file.announce_commit();
  }

  /// Null for a node that is forgotten.
  chain_writer* find_chain(node_id node) {
    const auto found = std::ranges::find(chains, node, &chain_writer::node);
    if (found != chains.end()) return &*found;
    if (connection.integer("SELECT 1 FROM node_condition WHERE node_internal_id = ?", node)) {
      return nullptr;
    }
    throw error{fault::other, fmt::format("node {} is not registered", node)};
  }

  std::optional<node_id> node_named(const std::string& name) {
    const auto id = connection.integer("SELECT internal_id FROM node WHERE name = ?", name);
    return id ? std::optional{static_cast<node_id>(*id)} : std::nullopt;
  }

  node_id add_node(const std::string& name, const std::string& network_name) {
    connection.run(
        "INSERT INTO node(internal_id, name, network) SELECT coalesce(max(id), 0) + 1, ?, ? FROM"
        " (SELECT internal_id AS id FROM node UNION ALL SELECT node_internal_id FROM "
        "node_condition)",
        name, network_name);
    const auto node = static_cast<node_id>(connection.last_insert_id());
    connection.run("INSERT INTO node_chain(node_internal_id) VALUES(?)", node);
    chains.emplace_back(connection, summary, node_progress{node});
    summary.of(node).condition_changed = true;
    return node;
  }

  /// A node that never gave a header above genesis, nor a block, was not shown to be on a network.
  static bool is_bound(const node_progress& chain) {
    return chain.tip.height > 0 || !chain.saved.empty();
  }

  void start_afresh(chain_writer& chain, const std::string& network_name) {
    chain.clear();
    mempools.clear(chain.node());
    connection.run("UPDATE node SET network = ? WHERE internal_id = ?", network_name, chain.node());
  }

  node_id find_or_add_node(const std::string& name, const std::string& network_name) {
    const auto node = node_named(name);
    if (!node) return add_node(name, network_name);
    const std::string stored = read_network_name(connection, *node);
    if (stored == network_name) return *node;
    chain_writer& chain = *find_chain(*node);
    if (is_bound(chain.progress())) {
      throw error{fault::conflict,
                  fmt::format("{} has a node named '{}' on {}, not {}: give this node another "
                              "name, forget that one, or use another database",
                              connection.name(), name, stored, network_name)};
    }
    start_afresh(chain, network_name);
    return *node;
  }

  void follow_only(const std::set<node_id>& nodes) {
    for (chain_writer& chain : chains) {
      const bool followed = nodes.contains(chain.node());
      if (followed == chain.progress().followed) continue;
      chain.set_followed(followed);
      if (!followed) mempools.clear(chain.node());
    }
  }

  void save_blocks(const write_batch& batch, std::string_view now) {
    row_inserter links = link_inserter(connection);
    blocks.begin();
    for (const auto& block : batch.blocks) {
      const auto [id, is_new] = blocks.save(*block);
      bool changed = is_new;
      for (chain_writer& chain : chains) {
        if (!chain.offer(id, block->hash, now, links)) continue;
        mempools.linked(chain.node(), *block);
        changed = true;
      }
      if (changed) summary.touch_block({block->height, block->hash}, block->raw);
    }
    blocks.finish();
    links.flush();
  }

  void apply(const write_batch& batch, const std::string& now) {
    if (batch.followed) follow_only(*batch.followed);
    for (const node_greeting& greeting : batch.greetings) {
      if (find_chain(greeting.node) == nullptr) continue;
      connection.run(
          "UPDATE node SET user_agent = ?1, protocol_version = ?2, latest_connection_began_at = ?3,"
          " first_connected_at = coalesce(first_connected_at, ?3) WHERE internal_id = ?4",
          greeting.user_agent, greeting.protocol_version, now, greeting.node);
      summary.of(greeting.node).greeted = true;
    }
    for (const chain_change& change : batch.chains) {
      auto* chain = find_chain(change.node);
      if (chain == nullptr) continue;
      if (change.fork_height < chain->progress().tip.height)
        mempools.unlinking(change.node, change.fork_height);
      mempools.linked(change.node, chain->apply(change, now));
    }
    // Blocks that a node gave up may have stayed for another's sake.
    for (chain_writer& chain : chains) {
      mempools.linked(chain.node(), chain.lower_floor(pruning.floor_of(chain), now));
    }
    if (!batch.blocks.empty()) save_blocks(batch, now);
    for (const mempool_change& change : batch.mempools) {
      const chain_writer* chain = find_chain(change.node);
      chain != nullptr && chain->progress().followed ? mempools.apply(change)
                                                     : mempools.refuse(change);
    }
    for (const auto& [node, condition] : batch.conditions) {
      if (auto* chain = find_chain(node)) chain->set_condition(condition);
    }
  }

  std::int64_t step_share(std::int64_t cost) const {
    return std::max<std::int64_t>(options.step_entries / cost, 1);
  }

  void prune() {
    if (!has_debris(connection)) {
      pruning.step(chains, step_share(entries_per_deleted_row),
                   step_share(entries_per_transaction));
    }
    sweep_debris(connection, step_share(entries_per_piece));
  }

  /// The most urgent step of upkeep; empty if there is none.
  std::function<void()> next_step(wall_time now) {
    if (!mempool_keys.in_debt() && !behind_on_merging() && mempools.upkeep_is_due()) {
      return [this] { mempools.upkeep(step_share(entries_per_transaction)); };
    }
    if (mempool_keys.in_debt() ||
        (mempool_keys.needs_tidying() && !behind_on_merging() && !backlog.pruning)) {
      return [this] { mempool_keys.tidy(); };
    }
    const auto traffic = std::chrono::abs(now - *last_block_at) >= quiet_after
                             ? store_traffic::quiet
                             : store_traffic::busy;
    if (!backlog.pruning || behind_on_merging()) {
      if (auto merge = choose_merge(index.runs(), options.merge_runs, traffic)) {
        return [this, chosen = std::move(*merge)] {
          index.merge_step(chosen, options.step_entries);
          merging_owed -= std::min(merging_owed, options.step_entries);
        };
      }
    }
    if (backlog.pruning) return [this] { prune(); };
    if (auto cutoff = stored_time(now - options.mempool_history);
        has_expired_history(connection, cutoff)) {
      return [this, cutoff] {
        expire_history(connection, cutoff, step_share(entries_per_deleted_row));
        summary.note_expired_history();
      };
    }
    if (upgrade_is_due(connection)) {
      return [this] { upgrade_step(connection, step_share(entries_per_piece)); };
    }
    if (chain_upgrade_is_due(connection)) {
      return [this] { chain_upgrade_step(connection, step_share(entries_per_transaction)); };
    }
    if (!compression_progress(connection).finished()) {
      return [this] { compression_step(connection, step_share(entries_per_piece)); };
    }
    return {};
  }

  bool behind_on_merging() const { return backlog.too_many_runs || merging_owed > 0; }
  bool log_is_full() const { return file.log() != nullptr && file.log()->full(); }

  writer_options options;
  writable_file file;
  database& connection;
  summary_builder summary;
  pruner pruning;
  index_writer index;
  block_writer blocks;
  mempool_key_writer mempool_keys;
  mempool_writer mempools;
  std::vector<chain_writer> chains;
  backlog_flags backlog;
  /// Index entries to merge before more history is taken.
  std::int64_t merging_owed = 0;
  /// The first upkeep counts as a block, since a sync is likely to follow it.
  std::optional<wall_time> last_block_at;
};

writer::writer(const std::filesystem::path& file, writer_options options) {
  options.merge_runs = std::max(options.merge_runs, 2);
  state_ = std::make_unique<state>(file, options);
}

writer::~writer() = default;

node_id writer::register_node(const std::string& name, const std::string& network) {
  node_id node = 0;
  state_->transact([&] { node = state_->find_or_add_node(name, network); });
  return node;
}

node_id writer::register_node(const std::string& name, const network& parameters) {
  node_id node = 0;
  state_->transact([&] {
    node = state_->find_or_add_node(name, parameters.name);
    const auto stored = read_network(connection(), parameters.name);
    for (chain_writer& chain : state_->chains) {
      if (!stored || stored->genesis == parameters.genesis ||
          read_network_name(connection(), chain.node()) != parameters.name) {
        continue;
      }
      if (state::is_bound(chain.progress())) {
        throw error{fault::conflict,
                    fmt::format("{} has network '{}' with genesis block {}: give this network "
                                "another name, or use another database",
                                connection().name(), parameters.name, stored->genesis.hex())};
      }
      state_->start_afresh(chain, parameters.name);
    }
    write_network(connection(), parameters);
  });
  return node;
}

bool writer::forget_node(const std::string& name) {
  const auto node = state_->node_named(name);
  if (!node) return false;
  state_->transact([&] {
    state_->find_chain(*node)->set_followed(false);
    state_->mempools.clear(*node);
    state_->pruning.forget(*node);
    std::erase_if(state_->chains, [&](const chain_writer& chain) { return chain.node() == *node; });
  });
  return true;
}

msg::commit_summary writer::take_summary() {
  msg::commit_summary summary = state_->summary.take();
  for (msg::node_changes& changes : summary.nodes) {
    const chain_writer* chain = state_->find_chain(changes.node);
    if (chain == nullptr) continue;
    const node_progress& now = chain->progress();
    changes.tip_height = now.tip.height;
    changes.tip_hash = now.tip.hash;
    changes.tip_readable = now.saved.contains(now.tip.height);
  }
  return summary;
}

write_result writer::commit(const write_batch& batch, wall_time now) {
  const std::string time = stored_time(now);
  // A stream of small commits would otherwise keep the log from ever being emptied.
  if (state_->log_is_full() && batch.blocks.empty() && batch.chains.empty()) {
    state_->file.log()->wait(log_wait_per_mempool_commit);
  }
  write_result result;
  state_->mempools.begin(time);
  state_->transact([&] {
    state_->apply(batch, time);
    for (chain_writer& chain : state_->chains) chain.judge_first_sync(now);
    result.departures = state_->mempools.departures();
  });
  if (!batch.blocks.empty()) state_->last_block_at = now;
  if (state_->backlog.merging) {
    for (const auto& block : batch.blocks) {
      state_->merging_owed += merging_owed_per_transaction * std::ssize(block->offsets);
    }
  }
  return result;
}

void writer::commit_ledger(const ledger::change& made) {
  state_->transact([&] { ledger::apply(connection(), made); });
}

void writer::commit_webhook(const webhook_change& made) {
  state_->transact([&] { write_webhook(connection(), made); });
}

bool writer::upkeep(wall_time now) {
  state_->file.check_in_place();
  if (!state_->last_block_at) state_->last_block_at = now;
  if (state_->log_is_full()) {
    state_->file.log()->wait(log_wait_per_step);
    return true;
  }
  const auto step = state_->next_step(now);
  if (!step) return false;
  state_->transact(step);
  return state_->log_is_full() || state_->next_step(now);
}

void writer::end_wait_for_quiet() { state_->last_block_at = wall_time{}; }

bool writer::in_debt() const {
  return state_->behind_on_merging() || state_->mempool_keys.in_debt() || state_->log_is_full();
}

void writer::note_fed(const msg::chains_fed& fed) {
  state_->pruning.limit_to(fed);
  state_->backlog = state_->measure_backlog();
}

bool writer::pruning_due() const { return state_->backlog.pruning; }

std::optional<disk_room> writer::check_disk() { return state_->file.check_disk(); }

std::vector<node_progress> writer::progress() const {
  std::vector<node_progress> all;
  all.reserve(state_->chains.size());
  for (const chain_writer& chain : state_->chains) all.push_back(chain.progress());
  return all;
}

database& writer::connection() { return state_->connection; }

}  // namespace dovetail::storage
