#include "actors/net/listener.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <csignal>
#include <future>
#include <thread>

#include "actors/net/connection.hpp"

namespace dovetail::net {
namespace {

void on_thread_of(const site& home, std::function<void()> work) {
  asio::post(home.context(), std::move(work));
}

class site_port final : public server_port {
public:
  site_port(std::shared_ptr<site> home, event_sink sink) : home_{std::move(home)} {
    owner_->sink = std::move(sink);
    on_thread_of(*home_, [home = home_, owner = owner_] { home->attach(owner); });
  }

  ~site_port() override {
    {
      const std::scoped_lock lock{owner_->mutex};
      owner_->sink = nullptr;
    }
    on_thread_of(*home_, [home = home_] { home->detach(); });
  }

  void respond(client_id to, response answer) override {
    with(to,
         [answer = std::move(answer)](connection& it) mutable { it.respond(std::move(answer)); });
  }
  void accept_websocket(client_id to, std::string protocol) override {
    with(to, [protocol = std::move(protocol)](connection& it) { it.accept_websocket(protocol); });
  }
  void send(client_id to, std::string content, lease room) override {
    asio::post(home_->context(),
               [home = home_, to, content = std::move(content), room = std::move(room)]() mutable {
                 if (const auto found = home->find(to))
                   found->send(std::move(content), std::move(room));
               });
  }
  void close(client_id to, farewell why) override {
    with(to, [why = std::move(why)](connection& it) { it.close(why); });
  }
  void allow_next(client_id from) override { with(from, &connection::allow_next); }
  void report_drained(client_id to) override { with(to, &connection::report_drained); }

  void note(shut_out cause, const std::string& what) override { home_->note(cause, what); }

  std::string address() const override { return home_->address(); }
  listener_load load() const override { return home_->load(); }

private:
  void with(client_id id, std::function<void(connection&)> call) {
    on_thread_of(*home_, [home = home_, id, call = std::move(call)] {
      if (const auto found = home->find(id)) call(*found);
    });
  }

  std::shared_ptr<site> home_;
  std::shared_ptr<site_owner> owner_ = std::make_shared<site_owner>();
};

}  // namespace

struct network_thread::state {
  explicit state(std::size_t bytes_max) : shared{std::make_shared<site_commons>(bytes_max)} {}

  void run() {
    // OpenSSL writes to sockets without MSG_NOSIGNAL.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    while (!context.stopped()) {
      try {
        context.run();
      } catch (const std::exception& failure) {
        spdlog::error("dropped a client's connection: {}", failure.what());
      }
    }
  }

  std::shared_ptr<site_commons> shared;
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  std::thread thread{[this] { run(); }};
};

network_thread::network_thread(std::size_t buffered_bytes_max)
    : state_{std::make_unique<state>(buffered_bytes_max)} {}

network_thread::~network_thread() {
  state_->context.stop();
  state_->thread.join();
}

listener::listener(network_thread& thread, listener_options options)
    : site_{std::make_shared<site>(thread.state_->context, thread.state_->shared,
                                   std::move(options))} {
  on_thread_of(*site_, [home = site_] { home->accept_next(); });
}

// This is queued behind the ports' calls, so a last answer still goes out.
listener::~listener() {
  const auto stopped = std::make_shared<std::promise<void>>();
  const auto waiting = stopped->get_future();
  on_thread_of(*site_, [home = site_, stopped] {
    home->stop();
    stopped->set_value();
  });
  waiting.wait();
}

std::unique_ptr<server_port> listener::attach(event_sink sink) {
  return std::make_unique<site_port>(site_, std::move(sink));
}

std::uint16_t listener::port() const { return site_->port(); }

}  // namespace dovetail::net
