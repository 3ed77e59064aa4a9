#include "actors/runtime/deciders.hpp"

#include "actors/block_buffer/block_buffer.hpp"
#include "actors/chain_tracker/chain_tracker.hpp"
#include "actors/mempool_tracker/mempool_tracker.hpp"
#include "actors/monitor/monitor.hpp"
#include "actors/scanner/scanner.hpp"
#include "actors/scheduler/scheduler.hpp"

namespace dovetail {

std::unique_ptr<actor_logic> make_decider(actor_kind kind, const run_plan& plan,
                                          std::function<void(const sync_status&)> on_status) {
  const config::settings& settings = plan.settings;
  switch (kind) {
    case actor_kind::chain_tracker:
      return std::make_unique<chain_tracker>(settings.scan);
    case actor_kind::heads_scanner:
      return std::make_unique<scanner>(lane::heads, settings.scan);
    case actor_kind::tails_scanner:
      return std::make_unique<scanner>(lane::tails, settings.scan);
    case actor_kind::scheduler:
      return std::make_unique<scheduler>(settings.scan, settings.download);
    case actor_kind::block_buffer:
      return std::make_unique<block_buffer>(settings.buffer.target_bytes, plan.decoders);
    case actor_kind::mempool_tracker:
      return std::make_unique<mempool_tracker>(settings.mempool.reconcile);
    case actor_kind::monitor:
      return std::make_unique<monitor>(
          monitor::options{plan.until_synced, settings.download.give_up, plan.log_progress},
          std::move(on_status));
    default:
      return nullptr;
  }
}

}  // namespace dovetail
