#include "actors/runtime/runtime.hpp"

#include "actors/http/http_actor.hpp"
#include "actors/io/io_thread.hpp"
#include "actors/io/worker_thread.hpp"
#include "actors/shell/caf/caf_host.hpp"
#include "actors/shell/setting.hpp"
#include "actors/store_writer/registration.hpp"
#include "storage/core/sync_reader.hpp"

namespace dovetail {
namespace {

/// Decoders can fill their threads for long; the deciding actors always have these besides.
constexpr std::int32_t spare_threads = 3;

}  // namespace

struct runtime::state {
  explicit state(const runtime_options& options) : plan{options.plan} {
    const config::settings& settings = plan.settings;
    world.store = std::make_shared<storage::writer>(
        settings.database,
        storage::writer_options{settings.scan.keep_blocks, settings.mempool.history});
    nodes = register_nodes(*world.store, settings);
    if (options.recording) recorder.emplace(*options.recording, plan_to_json(plan));
    world.open_reader = [this] {
      return std::make_unique<storage::sync_reader>(plan.settings.database);
    };
    world.make_socket = [this](socket_port::events post) {
      return io.make_socket(std::move(post));
    };
    world.make_worker = [](worker_port::events post) {
      return std::make_unique<worker_thread>(std::move(post));
    };
    world.admin_reply = [this](client_id client, const auto& answer) {
      admin->reply(client, answer);
    };
    world.on_status = options.on_status;
    host = caf_host::create(
        plan.decoders + spare_threads,
        [this](actor_id who, actor_host& owner, const post_function& post) {
          return make_logic({who, plan, world, &owner, post});
        },
        recorder ? &*recorder : nullptr);
    if (settings.http.listen) {
      http = std::make_unique<http::server>(settings, [this](node_id node, shared_bytes raw) {
        host->send(to::http, msg::broadcast_transaction{node, std::move(raw)});
      });
      world.make_http = [this] { return std::make_unique<http_actor>(*http); };
    }
    admin = io.listen_for_admin(settings.database, [this](msg::admin_request request) {
      host->send(to::admin, std::move(request));
    });
  }

  // The admin socket closes last: `admin stop` takes that as proof of a clean end.
  void close() {
    io.stop();
    http.reset();
    world.store.reset();
    recorder.reset();
    admin.reset();
  }

  run_plan plan;
  std::vector<node_spec> nodes;
  std::optional<trace::recorder> recorder;
  surroundings world;
  io_thread io;
  std::unique_ptr<caf_host> host;
  std::unique_ptr<http::server> http;
  std::unique_ptr<admin_socket> admin;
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

std::optional<config::endpoint> runtime::http_address() const {
  if (!state_->http) return std::nullopt;
  return state_->http->address();
}

std::unique_ptr<actor_logic> make_http(const actor_setting& setting) {
  return setting.world.make_http();
}

}  // namespace dovetail
