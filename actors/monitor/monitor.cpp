#include "actors/monitor/monitor.hpp"

#include "actors/shell/setting.hpp"
#include "config/settings.hpp"
#include "messages/figures.hpp"

namespace dovetail {
namespace {

bool only_pruned_blocks_remain(const node_status& node, height_set missing) {
  for (const gap& hole : node.gaps) {
    if (hole.reason == gap_reason::pruned) missing.erase({hole.first, hole.last});
  }
  return missing.empty();
}

void explain(const msg::tracked_node& view, const node_status& node, height_set unexplained,
             std::vector<std::string>& lines) {
  if (!view.caught_up) {
    const auto problem = !node.problem.empty() ? node.problem
                         : node.state == link_state::connecting
                             ? "it has not answered"
                             : fmt::format("its headers stop at height {} of {}", node.tip_height,
                                           node.announced_height);
    lines.push_back(fmt::format("{} at {} is {}: {}", node.name, node.address,
                                node.state == link_state::down ? "unreachable" : "not synced",
                                problem));
    return;
  }
  for (const gap& hole : node.gaps) {
    lines.push_back(fmt::format("{}: gap at {}", node.name, to_string(hole)));
    unexplained.erase({hole.first, hole.last});
  }
  if (!unexplained.empty()) {
    lines.push_back(fmt::format("{}: gap at blocks {} (no node is delivering them)", node.name,
                                to_string(unexplained)));
  }
  if (!node.history_complete && node.state == link_state::down) {
    lines.push_back(
        fmt::format("{} at {} is unreachable: {}", node.name, node.address, node.problem));
  }
}

}  // namespace

monitor::monitor(const options& chosen, observer on_status, std::function<wall_time()> wall_clock)
    : options_{chosen}, on_status_{std::move(on_status)}, wall_clock_{std::move(wall_clock)} {}

void monitor::receive(const message& body, turn& current) {
  now_ = current.now();
  totals_.uptime_seconds = now_ / 1s;
  dispatch(*this, body, current);
  if (options_.until_synced && view_ && !stopping_) judge_sync(current);
}

void monitor::handle(const msg::start& started, turn& current) {
  for (const auto& node : started.nodes) handle(msg::node_added{node}, current);
  handle(msg::set_paused{started.paused}, current);
  settle_request_ = request_id::first(started.incarnation);
  next_progress_log_ = current.now() + progress_log_interval;
  current.after(*this, tick_interval, msg::tick{});
}

void monitor::handle(const msg::node_added& added, turn& current) {
  node_status& status = nodes_[added.node.id].status;
  status.network = added.node.network.name;
  status.address = to_string(config::endpoint{added.node.host, added.node.port});
  last_advance_ = current.now();
}

void monitor::handle(const msg::set_paused& pause, turn& current) {
  totals_.paused = pause.paused;
  last_advance_ = current.now();
}

void monitor::handle(const msg::chain_view& view, turn& current) {
  for (const auto& node : view.nodes) {
    hash256& tip = nodes_[node.node].status.tip_hash;
    if (std::exchange(tip, node.tip.hash) != node.tip.hash) last_advance_ = current.now();
    // A gap report can overtake the view that it follows from.
    log_gaps(node, current);
  }
  view_ = view;
}

void monitor::handle(const msg::committed& commit, turn& current) {
  for (const auto& progress : commit.progress) {
    watched_node& node = nodes_[progress.node];
    node.progress = progress;
    std::vector<size_sample> sizes = commit.sizes;
    std::erase_if(sizes, [&](const size_sample& each) { return each.node != progress.node; });
    node.pace.note(progress.saved, std::move(sizes), current.now());
  }
  if (commit.disk.problem.empty() != totals_.disk.problem.empty()) {
    commit.disk.problem.empty() ? current.info("the disk has room again")
                                : current.warn("{}", commit.disk.problem);
  }
  totals_.disk = commit.disk;
  totals_.blocks_written += std::ssize(commit.blocks);
  totals_.bytes_written += commit.bytes;
  if (commit.blocks.empty()) return;
  last_advance_ = current.now();
  unsettled_.reset();
}

void monitor::handle(const msg::gap_report& report, turn& current) {
  for (auto& [id, node] : nodes_) node.status.gaps.clear();
  for (const auto& node : report.nodes) nodes_[node.node].status.gaps = node.gaps;
  if (!view_) return;
  for (const auto& node : view_->nodes) log_gaps(node, current);
}

void monitor::log_gaps(const msg::tracked_node& view, turn& current) {
  watched_node& node = nodes_[view.node];
  if (view.leader != view.node) return;
  for (const gap& hole : node.status.gaps) {
    // While a node is connecting, all that it lacks is unreachable for a moment.
    if (hole.reason == gap_reason::unreachable && view.state != link_state::down) continue;
    height_set& logged = node.gaps_logged[hole.reason];
    if (logged.within({hole.first - 1, hole.last + 1}).empty()) {
      current.warn("{}: gap at {}", view.name, to_string(hole));
    }
    logged.insert({hole.first, hole.last});
  }
}

void monitor::handle(const msg::prune_report& report, turn& /*current*/) {
  nodes_[report.node].status.prune_behind = report.status;
}

void monitor::handle(const msg::scan_report& report, turn& /*current*/) {
  for (const auto& [node, height] : report.cursors) {
    node_status& status = nodes_[node].status;
    (report.from == lane::heads ? status.heads_height : status.tails_height) = height;
  }
}

void monitor::handle(const msg::buffer_report& report, turn& /*current*/) {
  totals_.buffer = report.status;
}

void monitor::handle(const msg::download_report& report, turn& current) {
  for (const auto& downloads : report.nodes) {
    node_status& status = nodes_[downloads.node].status;
    status.pending_downloads = downloads.pending;
    status.stalled = downloads.stalled;
  }
  if (report.receiving) last_advance_ = current.now();
}

void monitor::handle(const msg::traffic_report& report, turn& /*current*/) {
  node_status& status = nodes_[report.node].status;
  status.bytes_per_second = report.bytes_per_second;
  status.silent_seconds = report.silent_seconds;
}

void monitor::handle(const msg::mempool_report& report, turn& /*current*/) {
  nodes_[report.node].status.mempool_transactions = report.transactions;
}

void monitor::handle(const msg::ledger_report& report, turn& /*current*/) {
  for (const auto& [node, height] : report.status.nodes)
    nodes_[node].status.settled_height = height;
  totals_.ledger = report.status.work;
}

void monitor::handle(const msg::upgrade_report& report, turn& current) {
  if (totals_.upgrade.doing.empty() != report.work.doing.empty()) {
    current.info("{}", report.work.doing.empty()
                           ? "the file is upgraded"
                           : "upgrading the file in the background; it answers meanwhile");
  }
  totals_.upgrade = report.work;
}

void monitor::handle(const msg::feed_report& report, turn& /*current*/) {
  totals_.postgres = report.status;
}

void monitor::handle(const msg::webhook_report& report, turn& /*current*/) {
  totals_.webhooks = report.webhooks;
}

void monitor::handle(const msg::settled& answer, turn& /*current*/) {
  if (!unsettled_ || answer.request != settle_request_ || unsettled_->erase(answer.who) == 0)
    return;
  if (answer.problem.empty()) return;
  settle_problems_.push_back((answer.who == actor_kind::postgres_feed
                                  ? "PostgreSQL is not fed: "
                                  : "the ledger is not built: ") +
                             answer.problem);
}

node_standing monitor::standing_of(const msg::tracked_node& view) const {
  const auto facts_of = [&](const msg::tracked_node& node) {
    return node_facts{.network = nodes_.at(node.node).status.network,
                      .tip_height = node.tip.height,
                      .condition = node.condition,
                      .has_caught_up = nodes_.at(node.node).progress.has_caught_up};
  };
  std::vector<node_facts> all;
  if (view_) std::ranges::transform(view_->nodes, std::back_inserter(all), facts_of);
  return judge_standing(facts_of(view), all, wall_clock_());
}

node_status monitor::status_of(const msg::tracked_node& view) const {
  const watched_node& node = nodes_.at(view.node);
  node_status status = node.status;
  status.internal_id = view.node;
  status.name = view.name;
  status.state = view.state;
  status.problem = view.problem;
  status.user_agent = view.link.greeting.user_agent;
  status.pruned = view.link.pruned;
  status.announced_height = view.link.announced_height;
  status.tip_height = node.progress.tip.height;
  status.tip_hash = node.progress.tip.hash;
  status.floor = view.floor;
  status.saved = node.progress.saved;
  const height_range kept{view.floor, status.tip_height};
  status.blocks_saved = status.saved.within(kept).count();
  status.blocks_total = kept.size();
  const node_standing standing = standing_of(view);
  status.behind = standing.behind;
  status.out_of_touch = standing.out_of_touch;
  status.catching_up = standing.catching_up;
  status.first_sync = standing.first_sync;
  status.tip_age_seconds = standing.tip_age_seconds;
  status.following_tip = view.state == link_state::ready && standing.current() &&
                         status.saved.contains(status.tip_height);
  status.history_complete = view.heads_from >= 0 && node.progress.missing(view.floor).empty();
  if (view.state == link_state::ready && !view.link.listing_session) {
    status.mempool_advice =
        "its mempool cannot be listed, so earlier and evicted transactions are missed: give "
        "Dovetail the mempool permission by whitebind, as 'dovetail doctor' shows";
  }
  status.blocks_per_second = node.pace.blocks_per_second(now_);
  height_set to_come = status.saved.missing_from(kept);
  for (const gap& hole : status.gaps) to_come.erase({hole.first, hole.last});
  if (status.history_complete) {
    status.seconds_left = 0;
  } else if (!totals_.paused) {
    status.seconds_left = node.pace.seconds_left(to_come, now_);
  }
  return status;
}

sync_status monitor::status() const {
  sync_status status = totals_;
  if (!view_) return status;
  for (const auto& view : view_->nodes) status.nodes.push_back(status_of(view));
  return status;
}

void monitor::handle(const msg::tick& /*tick*/, turn& current) {
  const sync_status now = status();
  log_progress(now, current);
  publish(now, current);
  // Asked again, since either may have restarted.
  for (const actor_kind who : unsettled_.value_or(std::set<actor_kind>{}))
    current.offer({who}, msg::settle{settle_request_});
  current.after(*this, tick_interval, msg::tick{});
}

void monitor::publish(const sync_status& status, turn& current) {
  if (on_status_) on_status_(status);
  const msg::status_report report{{std::make_shared<const sync_status>(status)}};
  current.send(to::http, report);
  if (options_.feeds_postgres) current.send(to::postgres_feed, report);
  if (options_.serves_electrum) current.send(to::electrum, report);
  if (options_.has_webhooks) current.send(to::webhook, report);
}

void monitor::log_milestone(const msg::tracked_node& view, const node_status& node, turn& current) {
  watched_node& watched = nodes_.at(view.node);
  const bool judged = node.state == link_state::ready || (stopping_ && node.history_complete);
  if (!judged || !node.behind) watched.last_not_behind = current.now();
  if (!judged) return;
  if (node.behind) {
    const bool lasting = stopping_ || current.now() - watched.last_not_behind >= behind_log_delay;
    if (lasting && std::exchange(watched.logged, milestone::behind) != milestone::behind) {
      current.warn("{}: the node is {}, so answers about it lack the newest blocks", node.name,
                   to_string(standing_of(view)));
    }
  } else if (node.history_complete &&
             std::exchange(watched.logged, milestone::synced) != milestone::synced) {
    current.info("{}: synced to height {}, with {} saved", node.name,
                 with_separators(node.tip_height), counted(node.blocks_saved, "block"));
  }
}

void monitor::log_progress(const sync_status& status, turn& current) {
  const bool due = options_.log_progress && current.now() >= next_progress_log_;
  if (due) next_progress_log_ = current.now() + progress_log_interval;
  if (due) log_background_work(current);
  if (!view_) return;
  for (std::size_t i = 0; i < status.nodes.size(); ++i) {
    const node_status& node = status.nodes[i];
    if (node.history_complete) nodes_.at(node.internal_id).gaps_logged.clear();
    log_milestone(view_->nodes[i], node, current);
    if (due && node.seconds_left && node.blocks_total - node.blocks_saved > 1) {
      current.info("{}: {} of {} blocks saved, {:.0f} a second, about {} left", node.name,
                   with_separators(node.blocks_saved), with_separators(node.blocks_total),
                   node.blocks_per_second, time_in_words(*node.seconds_left));
    }
  }
}

void monitor::log_background_work(turn& current) const {
  // The ledger is at work on most blocks for a moment, which is not worth a line.
  constexpr block_height usual_lag = 6;
  const auto lags = [](const auto& node) {
    return node.second.progress.tip.height - node.second.status.settled_height > usual_lag;
  };
  if (!totals_.ledger.doing.empty() && std::ranges::any_of(nodes_, lags))
    current.info("building the ledger: {}% done, {}", totals_.ledger.percent, totals_.ledger.doing);
  if (!totals_.upgrade.doing.empty())
    current.info("upgrading the file: {}% done", totals_.upgrade.percent);
  if (totals_.postgres && !totals_.postgres->doing.empty())
    current.info("postgres: {}% done, {}", totals_.postgres->percent, totals_.postgres->doing);
}

bool monitor::has_settled(turn& current) {
  if (unsettled_) return unsettled_->empty();
  unsettled_ = {actor_kind::store_writer, actor_kind::ledger_builder};
  if (options_.feeds_postgres) unsettled_->insert(actor_kind::postgres_feed);
  settle_problems_.clear();
  settle_request_.take();
  current.send_all(msg::settle{settle_request_}, to::store_writer, to::ledger_builder);
  if (options_.feeds_postgres) current.send(to::postgres_feed, msg::settle{settle_request_});
  return false;
}

void monitor::judge_sync(turn& current) {
  const auto missing = [&](const msg::tracked_node& view) {
    return nodes_[view.node].progress.missing(view.floor);
  };
  const auto synced = [&](const msg::tracked_node& view) {
    return view.caught_up && nodes_[view.node].progress.tip == view.tip &&
           only_pruned_blocks_remain(status_of(view), missing(view));
  };
  // Blocks that have arrived wait for the disk, and a slow commit is no fault of the node's.
  const bool is_saving = totals_.buffer.held_bytes > 0;
  const bool given_up =
      !totals_.paused && !is_saving && current.now() - last_advance_ >= options_.give_up;
  if (!given_up && !std::ranges::all_of(view_->nodes, synced)) return unsettled_.reset();
  if (options_.until_settled && !has_settled(current)) return;

  stopping_ = true;
  msg::stop verdict{.problems = settle_problems_, .after_pruning = true};
  for (const auto& view : view_->nodes) {
    explain(view, status_of(view), missing(view), verdict.problems);
  }
  if (!verdict.problems.empty() && !totals_.disk.problem.empty())
    verdict.problems.push_back(totals_.disk.problem);
  verdict.exit_status = verdict.problems.empty() ? 0 : 1;
  log_progress(status(), current);
  publish(status(), current);
  current.send(to::supervisor, std::move(verdict));
}

std::unique_ptr<actor_logic> make_monitor(const actor_setting& setting) {
  const run_plan& plan = setting.plan;
  return std::make_unique<monitor>(
      monitor::options{plan.until_synced, plan.settings.download.give_up, plan.log_progress,
                       plan.until_settled, plan.settings.postgres.has_value(),
                       !plan.settings.electrum.empty(), !plan.settings.webhooks.empty()},
      setting.world.on_status, setting.world.wall_clock);
}

}  // namespace dovetail
