// The actor's decisions, with a scripted feed and a clock of the test's own.

#include <doctest/doctest.h>

#include "actors/postgres_feed/postgres_feed.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("the feed's actor");

struct scripted_feed final : postgres::feed_port {
  postgres::step_result step(const postgres::step_request& request) override {
    requests.push_back(request);
    return answer();
  }
  void interrupt() override {}

  std::function<postgres::step_result()> answer = [] {
    return postgres::step_result{.is_level = true};
  };
  std::vector<postgres::step_request> requests;
};

struct feed_actor {
  struct held_worker final : worker_port {
    held_worker(std::function<void()>& slot, events post) : slot{slot}, post{std::move(post)} {}
    void run(std::function<void()> next) override {
      slot = [this, next = std::move(next)] {
        next();
        post(msg::job_finished{});
      };
    }
    std::function<void()>& slot;
    events post;
  };

  result_worker<postgres_feed::step_outcome> make_worker() {
    surroundings world;
    world.make_worker = [this](worker_port::events post, worker_priority /*priority*/) {
      return std::make_unique<held_worker>(job, std::move(post));
    };
    return {world, worker_port::events{[this](const message& body) { send(body); }},
            worker_priority::normal};
  }

  feed_actor() { send(msg::start{}); }

  void send(const message& body) {
    turn current{to::postgres_feed, now};
    actor.receive(body, current);
    log_lines += current.log().size();
    for (const auto& sent : current.sent()) {
      if (const auto* report = sent.body.as<msg::feed_report>()) status = report->status;
      if (const auto* answer = sent.body.as<msg::settled>()) verdict = answer->problem;
    }
  }
  void finish_steps() {
    while (job) std::exchange(job, nullptr)();
  }
  void pass(duration time, bool steps_finish = true) {
    for (const instant end = now + time; now < end;) {
      now += postgres_feed::tick_interval;
      send(msg::tick{});
      if (steps_finish) finish_steps();
    }
  }
  void tell(const node_status& node) {
    send(msg::status_report{{std::make_shared<const sync_status>(sync_status{.nodes = {node}})}});
  }
  void commit(const msg::commit_summary& summary) {
    send(msg::store_changed{{std::make_shared<const msg::commit_summary>(summary)}});
  }

  std::shared_ptr<scripted_feed> feed = std::make_shared<scripted_feed>();
  std::function<void()> job;
  postgres_feed actor{feed, make_worker(), 30s};
  instant now{};
  std::size_t log_lines = 0;
  feed_status status;
  std::optional<std::string> verdict;
};

TEST_CASE_FIXTURE(feed_actor, "a block starts a step at once, and the lag grows while that hangs") {
  finish_steps();
  commit({.much_changed = true});
  CHECK_FALSE(job);
  commit({.nodes = {{.node = 1, .linked = height_set{{{5, 5}}}}}});
  CHECK(job);
  pass(3s, false);
  commit({.much_changed = true});
  pass(4s, false);
  CHECK(status.lag_seconds == 7);
  std::exchange(job, nullptr)();
  CHECK(status.lag_seconds == 4);
  finish_steps();
  CHECK(status.lag_seconds == 0);
}

TEST_CASE_FIXTURE(feed_actor,
                  "a step that fails after each new connection is one lasting problem") {
  feed->answer = [&] {
    if (feed->requests.size() % 2 == 0) throw postgres::error{"no luck"};
    return postgres::step_result{.has_just_begun = true, .has_more = true};
  };
  send(msg::settle{request_id::first(0)});
  pass(20s);
  CHECK_FALSE(verdict);
  pass(100s);
  CHECK(verdict == "no luck");
  CHECK(log_lines == 2);
  CHECK(status.failures < 70);
  CHECK(status.state == feed_state::failing);

  feed->answer = scripted_feed{}.answer;
  pass(3s);
  CHECK(status.state == feed_state::following);
  CHECK(status.problem.empty());
  CHECK(status.last_error == "no luck");
}

TEST_CASE_FIXTURE(feed_actor, "the sync is over when no more history can be expected") {
  const auto is_over_with = [&](const node_status& node, duration wait = 2s) {
    tell(node);
    pass(wait);
    return feed->requests.back().sync_is_over;
  };
  node_status node{.tip_height = 9, .saved = height_set{{{5, 9}}}};
  CHECK_FALSE(is_over_with(node));
  node.gaps = {{0, 4, gap_reason::unreachable}};
  CHECK_FALSE(is_over_with(node));
  node.gaps = {{0, 4, gap_reason::pruned}};
  CHECK(is_over_with(node));
  CHECK(is_over_with({.history_complete = true}));
  CHECK_FALSE(is_over_with({.behind = true, .history_complete = true}));
  CHECK(is_over_with({.behind = true, .history_complete = true}, 1min));
}

TEST_CASE_FIXTURE(feed_actor, "a moment without the tip is no reason to give way") {
  tell({.following_tip = true});
  tell({.following_tip = false});
  pass(4s);
  CHECK(feed->requests.back().follows_tips);
  pass(3s);
  CHECK_FALSE(feed->requests.back().follows_tips);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
