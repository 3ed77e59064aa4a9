#include "tests/serving/served_store.hpp"

#include "actors/http/listening.hpp"

namespace dovetail::test {
namespace {

run_plan on_loopback(config::settings settings) {
  settings.http.listen = {"127.0.0.1", 0};
  run_plan plan;
  plan.settings = std::move(settings);
  return plan;
}

}  // namespace

served_store::served_store(config::settings settings)
    : plan_{on_loopback(std::move(settings))},
      listener_{network_, http::listening_on(plan_.settings, 512)} {
  world_.reads = &pool_;
  world_.allowances = &allowances_;
  world_.serve_http = [this](const client_events& post) {
    return listener_.attach([post](std::shared_ptr<const net::event> event) {
      post(msg::client_event{{std::move(event)}});
    });
  };
  restart_http();
}

served_store::~served_store() {
  at({}, [this] {
    http_.reset();
    stopping_ = true;
  });
  thread_.join();
}

void served_store::publish() { deliver(to::publisher, 0, store.writer.take_summary()); }

void served_store::restart_http() {
  at(clock::now(), [this] {
    http_.reset();
    const post_function post = [this, life = ++life_](const message& body) {
      deliver(to::http, life, body);
    };
    http_.emplace(actor_setting{to::http, plan_, world_, nullptr, post});
  });
}

void served_store::at(clock::time_point time, std::function<void()> event) {
  const std::scoped_lock lock{mutex_};
  events_.emplace(time, std::move(event));
  changed_.notify_one();
}

void served_store::deliver(actor_id to, int life, const message& body, duration delay) {
  at(clock::now() + delay, [this, to, life, body] {
    turn current{to, std::chrono::duration_cast<instant>(clock::now().time_since_epoch())};
    if (to == to::publisher) publisher_.receive(body, current);
    if (to == to::http && life == life_) http_->receive(body, current);
    for (const auto& sent : current.sent()) deliver(sent.to, life_, sent.body, sent.delay);
  });
}

void served_store::run() {
  while (!stopping_) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return !events_.empty(); });
    if (const auto due = events_.begin()->first; due > clock::now()) {
      changed_.wait_until(lock, due);
      continue;
    }
    const auto event = events_.extract(events_.begin());
    lock.unlock();
    event.mapped()();
  }
}

}  // namespace dovetail::test
