#include "actors/store_writer/store_writer.hpp"

#include "config/settings.hpp"
#include "messages/figures.hpp"

namespace dovetail {

store_writer::store_writer(const actor_setting& setting)
    : store_{setting.world.store},
      keep_blocks_{setting.plan.settings.scan.keep_blocks},
      worker_{setting.world, setting.poster_for<store_writer>(), worker_priority::normal} {}

void store_writer::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (running_ == task::nothing) start_job(current);
}

void store_writer::handle(const msg::start& started, turn& current) {
  for (const node_spec& node : started.nodes) followed_.insert(node.id);
  next_.followed = followed_;
  // What an earlier writer committed last may never have been told.
  current.send(to::publisher, msg::commit_summary{.much_changed = true});
  progress_ = store_->progress();
  pruning_due_ = store_->pruning_due();
  disk_ = store_->check_disk();
  last_chain_write_ = last_upkeep_ = current.now();
  handle(msg::actor_restarted{}, current);
  current.after(*this, idle_before_upkeep, msg::tick{});
}

void store_writer::handle(const msg::tick& /*tick*/, turn& current) {
  current.after(*this, more_upkeep_ ? idle_before_upkeep : upkeep_interval_max, msg::tick{});
}

void store_writer::handle(const msg::actor_restarted& /*restarted*/, turn& current) {
  current.send_all(news(), to::block_buffer, to::monitor, to::node_pruner);
}

msg::committed store_writer::news() {
  msg::committed told{.progress = progress_};
  disk_told_ = disk_;
  if (!disk_) return told;
  told.disk = {disk_->file_bytes, disk_->free_bytes, disk_->reserve_bytes};
  told.spare_bytes = disk_->spare_bytes();
  if (disk_->spare_bytes() <= 0) {
    told.disk.problem = fmt::format(
        "old blocks and the ledger wait, since the disk is down to its reserve of {}. Free some "
        "space, or lower `reserve_mb` under [disk]",
        size_in_words(disk_->reserve_bytes));
  }
  return told;
}

bool store_writer::disk_is_news() const {
  constexpr std::int64_t change_min = 1'000'000;
  if (!disk_ || !disk_told_) return false;
  return std::abs(disk_->free_bytes - disk_told_->free_bytes) >= change_min ||
         std::abs(disk_->file_bytes - disk_told_->file_bytes) >= change_min ||
         (disk_->spare_bytes() > 0) != (disk_told_->spare_bytes() > 0);
}

void store_writer::handle(const msg::write_chain& write, turn& /*current*/) {
  next_.chains.push_back(write);
}

void store_writer::handle(const msg::save_blocks& save, turn& /*current*/) {
  if (draining_) return;
  if (save.urgent) {
    next_.blocks.insert(next_.blocks.end(), save.blocks.begin(), save.blocks.end());
  } else {
    history_.insert(history_.end(), save.blocks.begin(), save.blocks.end());
  }
}

void store_writer::handle(const msg::write_mempool& write, turn& /*current*/) {
  next_.mempools.push_back(write.change);
}

void store_writer::handle(const msg::load_mempool& load, turn& /*current*/) {
  next_.mempools_to_load.push_back(load.node);
}

void store_writer::handle(const msg::register_node& request, turn& /*current*/) {
  next_.registrations.push_back(request);
  // The node is followed only from `node_added` on, which never comes if the asker fails first.
  next_.followed = followed_;
}

void store_writer::handle(const msg::forget_node& request, turn& /*current*/) {
  next_.forgettings.push_back(request);
}

void store_writer::handle(const msg::node_added& added, turn& /*current*/) {
  followed_.insert(added.node.id);
  next_.followed = followed_;
}

void store_writer::handle(const msg::node_removed& removed, turn& /*current*/) {
  followed_.erase(removed.node);
  next_.followed = followed_;
}

void store_writer::handle(const msg::save_ledger& save, turn& /*current*/) {
  if (!draining_) ledger_.push_back(save);
}

void store_writer::handle(const msg::settle& request, turn& /*current*/) {
  settling_ = request.request;
}

void store_writer::handle(const msg::chains_fed& fed, turn& /*current*/) {
  if (keep_blocks_ > 0) next_.fed[fed.follower] = fed;
}

void store_writer::handle(const msg::save_webhook& save, turn& /*current*/) {
  next_.webhooks.push_back(save);
}

void store_writer::handle(const msg::drain& drain, turn& /*current*/) { draining_ = drain; }

bool store_writer::upkeep_due(instant now) const {
  if (draining_)
    return (pruning_due_ && draining_->after_pruning) || (in_debt_ && !history_.empty());
  const bool idle = history_.empty() && now - last_chain_write_ >= idle_before_upkeep;
  const bool prunes = pruning_due_ && (history_.empty() || upkeep_turn_);
  return in_debt_ || prunes || (settling_ && history_.empty()) || (more_upkeep_ && idle) ||
         now - last_upkeep_ >= upkeep_interval_max;
}

void store_writer::take_history() {
  for (std::int64_t size = 0; !history_.empty() && next_.blocks.size() < commit_blocks_max;
       history_.pop_front()) {
    size += history_.front().size;
    if (size > commit_bytes_max && !next_.blocks.empty()) break;
    next_.blocks.push_back(std::move(history_.front()));
  }
}

void store_writer::start_job(turn& current) {
  bool upkeep = false;
  if (broken_) {
    next_ = {};
    history_.clear();
    ledger_.clear();
  } else if (next_.blocks.empty()) {
    const bool has_writes = !next_.empty() || (!ledger_.empty() && !in_debt_);
    upkeep = upkeep_due(current.now()) && (!has_writes || upkeep_turn_);
    if (!upkeep && !in_debt_) {
      take_history();
      next_.ledger = std::exchange(ledger_, {});
    }
  }
  if (next_.empty() && !upkeep) {
    if (draining_) current.send(to::supervisor, msg::drained{});
    return;
  }
  // A steady stream of small writes takes turns with upkeep, or upkeep would never run.
  upkeep_turn_ = !upkeep;
  if (upkeep && pruning_due_) announce_pruning(current);
  running_ = upkeep ? task::upkeep : task::committing;
  write_job job =
      upkeep ? write_job{.upkeep = true, .settling = settling_} : std::exchange(next_, {});
  worker_.run([job = std::move(job), store = store_]() mutable {
    return carry_out(std::move(job), *store);
  });
}

void store_writer::announce_pruning(turn& current) {
  if (keep_blocks_ == 0 || std::exchange(pruning_announced_, true)) return;
  current.info("keep_blocks is {}: deleting older blocks, now and as new ones come", keep_blocks_);
}

void store_writer::handle(const msg::job_finished& finished, turn& current) {
  write_outcome done = worker_.take(finished);
  running_ = task::nothing;
  if (done.failure) {
    fail(done.failure, current);
    return;
  }
  const write_job& job = done.job;
  if (job.writes()) ++commits_;
  if (!job.blocks.empty() || !job.chains.empty()) last_chain_write_ = current.now();
  if (job.upkeep) {
    last_upkeep_ = current.now();
    ++upkeep_steps_;
  }
  more_upkeep_ = done.more_upkeep;
  in_debt_ = done.in_debt;
  if (done.disk) disk_ = done.disk;
  report(done, current);
  pruning_due_ = done.pruning_due;
}

void store_writer::report(write_outcome& done, turn& current) {
  const write_job& job = done.job;
  progress_ = done.progress;
  const bool pruned = job.upkeep && pruning_due_;
  if (!job.blocks.empty() || !job.chains.empty() || !job.forgettings.empty() || pruned) {
    msg::committed commit = news();
    commit.sizes = std::move(done.sizes);
    commit.blocks.reserve(job.blocks.size());
    for (const auto& block : job.blocks) {
      commit.blocks.push_back(block.block.hash);
      commit.bytes += block.size;
    }
    current.send_all(std::move(commit), to::block_buffer, to::monitor, to::ledger_builder,
                     to::node_pruner);
  } else if (disk_is_news()) {
    current.send_all(news(), to::block_buffer, to::monitor);
  }
  for (const auto& save : job.ledger)
    current.send(to::ledger_builder, msg::ledger_saved{save.request});
  for (const auto& save : job.webhooks) current.send(to::webhook, msg::webhook_saved{save.request});
  if (job.settling && !done.more_upkeep) {
    current.send(to::monitor, msg::settled{*job.settling, actor_kind::store_writer});
    if (settling_ == job.settling) settling_.reset();
  }
  if (job.upkeep && std::exchange(upgrade_, done.upgrade) != done.upgrade)
    current.send(to::monitor, msg::upgrade_report{upgrade_});
  if (!done.summary.empty()) current.send(to::publisher, std::move(done.summary));
  for (const auto& write : job.chains) {
    const auto progress = std::ranges::find(progress_, write.node, &node_progress::node);
    // Its node has been forgotten.
    if (progress == progress_.end()) continue;
    current.send(to::chain_tracker, msg::chain_written{write.request, *progress});
  }
  if (!job.mempools.empty() || !done.written.departures.empty()) {
    msg::mempool_written written{.departures = done.written.departures};
    for (const auto& change : job.mempools) written.writes.push_back(change.node);
    current.send(to::mempool_tracker, std::move(written));
  }
  for (const auto& loaded : done.mempools_loaded) current.send(to::mempool_tracker, loaded);
  for (const auto& registered : done.registered) current.send(to::admin, registered);
  for (const auto& forgotten : done.forgotten) current.send(to::admin, forgotten);
}

// No restart cures a full disk, or a file that is damaged or gone, so these end the run at once.
void store_writer::fail(const std::exception_ptr& failure, turn& current) {
  try {
    std::rethrow_exception(failure);
  } catch (const storage::error& problem) {
    using enum storage::fault;
    const storage::fault kind = problem.kind();
    if (kind != disk_full && kind != damaged && kind != replaced) throw;
    broken_ = true;
    current.send(to::supervisor,
                 msg::stop{1, {fmt::format("{}{}", problem.what(), storage::remedy_for(kind))}});
  }
}

nlohmann::json store_writer::state() const {
  const char* doing = running_ == task::nothing  ? "nothing"
                      : running_ == task::upkeep ? "upkeep"
                                                 : "committing";
  return {{"doing", doing},
          {"blocks_waiting", history_.size() + next_.blocks.size()},
          {"commits", commits_},
          {"upkeep_steps", upkeep_steps_},
          {"history_waits_for_upkeep", in_debt_}};
}

std::unique_ptr<actor_logic> make_store_writer(const actor_setting& setting) {
  return std::make_unique<store_writer>(setting);
}

}  // namespace dovetail
