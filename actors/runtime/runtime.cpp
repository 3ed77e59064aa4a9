#include "actors/runtime/runtime.hpp"

#include "actors/io/io_thread.hpp"
#include "actors/io/worker_thread.hpp"
#include "actors/runtime/listeners.hpp"
#include "actors/shell/caf/caf_host.hpp"
#include "actors/shell/setting.hpp"
#include "actors/store_writer/registration.hpp"
#include "actors/webhook/http_courier.hpp"
#include "config/serving.hpp"
#include "storage/core/sync_reader.hpp"
#include "storage/ledger_build/builder.hpp"
#include "storage/postgres/feed.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail {
namespace {

/// Decoders can fill their threads for long; the deciding actors always have these besides.
constexpr std::int32_t spare_threads = 3;

}  // namespace

struct runtime::state {
  explicit state(const runtime_options& options) : plan{options.plan} {
    const config::settings& settings = plan.settings;
    if (settings.postgres) postgres::check_url(settings.postgres->url);
    world.make_courier = webhooks::prepare_couriers(settings);
    const auto gate = std::make_shared<storage::reader_gate>();
    world.store = std::make_shared<storage::writer>(
        settings.database,
        storage::writer_options{.keep_blocks = settings.scan.keep_blocks,
                                .mempool_history = settings.mempool.history,
                                .detailed_summaries = config::serves_clients(settings),
                                .readers = gate,
                                .disk = settings.disk});
    // Before any node is recorded, so that a port that is taken leaves the store as it was.
    listening.emplace(settings, gate, world);
    nodes = register_nodes(*world.store, settings);
    if (options.recording) recorder.emplace(*options.recording, plan_to_json(plan));
    world.open_reader = [this] {
      return std::make_unique<storage::sync_reader>(plan.settings.database);
    };
    if (std::ranges::any_of(settings.nodes,
                            [](const auto& node) { return node.rpc.has_value(); })) {
      world.make_rpc = std::bind_front(&io_thread::make_rpc, &rpc_io.emplace());
    }
    world.open_ledger = [this, gate] {
      return std::make_unique<ledger::builder>(plan.settings.database, plan.settings.disk, gate);
    };
    if (settings.postgres) {
      world.store->note_fed({});
      world.open_feed = [this, gate] {
        return std::make_shared<postgres::feed>(
            *plan.settings.postgres, std::make_unique<query::reader>(plan.settings.database), gate);
      };
    }
    for (const auto& hook : settings.webhooks) world.store->note_fed({.follower = hook.name});
    world.make_socket = [this](socket_port::events post) {
      return io.make_socket(std::move(post));
    };
    world.make_worker = [](worker_port::events post, worker_priority priority) {
      return std::make_unique<worker_thread>(std::move(post), priority);
    };
    world.on_status = options.on_status;
    host = caf_host::create(
        plan.decoders + spare_threads,
        [this](actor_id who, actor_host& owner, const post_function& post) {
          return make_logic({who, plan, world, &owner, post});
        },
        recorder ? &*recorder : nullptr);
  }

  // The admin socket closes last: `admin stop` takes that as proof of a clean end.
  void close() {
    io.stop();
    if (rpc_io) rpc_io->stop();
    if (listening) listening->stop_serving();
    world.store.reset();
    recorder.reset();
    listening.reset();
  }

  run_plan plan;
  std::vector<node_spec> nodes;
  std::optional<trace::recorder> recorder;
  surroundings world;
  io_thread io;
  /// Apart, so that a slow cookie file or name look-up holds up no node.
  std::optional<io_thread> rpc_io;
  std::optional<listeners> listening;
  std::unique_ptr<caf_host> host;
};

runtime::runtime(const runtime_options& options) : state_{std::make_unique<state>(options)} {
  send(to::supervisor, msg::start{.nodes = state_->nodes});
}

runtime::~runtime() {
  send(to::supervisor, msg::stop{});
  wait();
}

void runtime::send(actor_id to, const message& body) { state_->host->send(to, body); }

msg::stop runtime::wait() {
  msg::stop verdict = state_->host->wait();
  state_->close();
  return verdict;
}

std::vector<std::string> runtime::electrum_addresses() const {
  return state_->listening ? state_->listening->electrum_addresses() : std::vector<std::string>{};
}

std::optional<config::endpoint> runtime::http_address() const {
  return state_->listening ? state_->listening->http_address() : std::nullopt;
}

}  // namespace dovetail
