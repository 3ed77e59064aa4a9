#include "actors/store_writer/write_job.hpp"

#include "actors/store_writer/registration.hpp"
#include "storage/core/block_sizes.hpp"
#include "storage/index/unmined_index.hpp"
#include "storage/upgrade/rewriting/block_upgrade.hpp"

namespace dovetail {
namespace {

msg::node_registered register_in(storage::writer& store, const msg::register_node& request) {
  msg::node_registered answer{request.request, request.node};
  try {
    answer.node = registered_in(store, request.node);
  } catch (const storage::error& problem) {
    if (problem.kind() != storage::fault::conflict) throw;
    answer.error = problem.what();
  }
  return answer;
}

background_work upgrade_in(storage::writer& store) {
  storage::upgrade_count count = storage::upgrade_progress(store.connection());
  const char* doing = count.finished() ? "compressing blocks" : "adding checksums";
  if (count.finished()) count = storage::compression_progress(store.connection());
  if (count.finished()) return {};
  return {doing, static_cast<std::int32_t>(100 * count.done / count.total)};
}

storage::write_batch batch_of(write_job& job) {
  storage::write_batch batch{.followed = job.followed, .mempools = job.mempools};
  for (const auto& write : job.chains) {
    if (write.greeting) batch.greetings.push_back(*write.greeting);
    if (write.condition) batch.conditions.emplace_back(write.node, *write.condition);
    if (write.change) batch.chains.push_back(*write.change);
  }
  // Moved out, so that the bytes are freed with the commit and not some messages later.
  for (auto& block : job.blocks) batch.blocks.push_back(std::move(block.prepared.value));
  return batch;
}

}  // namespace

write_outcome carry_out(write_job job, storage::writer& store) noexcept {
  write_outcome done;
  try {
    const auto now = std::chrono::system_clock::now();
    for (const auto& [request, name] : job.forgettings)
      done.forgotten.push_back({request, name, store.forget_node(name)});
    for (const auto& request : job.registrations)
      done.registered.push_back(register_in(store, request));
    for (const auto& save : job.webhooks) {
      if (save.change.value) store.commit_webhook(*save.change.value);
    }
    for (const auto& [follower, fed] : job.fed) store.note_fed(fed);
    if (job.writes()) done.written = store.commit(batch_of(job), now);
    for (const node_id node : job.mempools_to_load)
      done.mempools_loaded.push_back(
          {node, storage::unmined_index{store.connection()}.txids(node)});
    for (const auto& save : job.ledger) {
      if (save.change.value) store.commit_ledger(*save.change.value);
    }
    if (job.settling) store.end_wait_for_quiet();
    done.more_upkeep = !job.upkeep || store.upkeep(now);
    done.summary = store.take_summary();
    done.progress = store.progress();
    if (!job.blocks.empty()) done.sizes = storage::sample_sizes(store.connection(), done.progress);
    done.in_debt = store.in_debt();
    done.pruning_due = store.pruning_due();
    if (job.upkeep) done.upgrade = upgrade_in(store);
    if (job.upkeep || !job.blocks.empty()) done.disk = store.check_disk();
  } catch (...) {
    done.failure = std::current_exception();
  }
  done.job = std::move(job);
  return done;
}

}  // namespace dovetail
