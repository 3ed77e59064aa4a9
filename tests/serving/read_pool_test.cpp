#include "actors/serve/read_pool.hpp"

#include <doctest/doctest.h>

#include "storage/write/writer.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/rig/wait.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;
using enum msg::read_outcome;

TEST_SUITE_BEGIN("read pool");

/// One thread for slow jobs, and room for two to wait.
struct small_pool {
  request_id submit(read_lane lane, duration time, std::function<bool(const read_attempt&)> run) {
    const request_id id = next.take();
    port->submit({id, lane, time, std::move(run)});
    return id;
  }

  /// Takes the slow thread until it is `released`, or told to give up.
  request_id occupy() {
    const request_id id = submit(read_lane::requests, 1h, [this](const read_attempt& tried) {
      if (tried.has_whole_time) ++long_attempts;
      while (!released && !tried.limit.passed()) std::this_thread::sleep_for(1ms);
      return released.load();
    });
    REQUIRE(rig::wait_until([&] { return long_attempts > 0; }));
    return id;
  }

  static bool needs_the_slow_lane(const read_attempt& tried) {
    while (!tried.has_whole_time && !tried.limit.passed()) std::this_thread::sleep_for(1ms);
    return !tried.limit.passed();
  }

  msg::read_outcome outcome_of(request_id id) {
    REQUIRE(rig::wait_until([&] {
      const std::scoped_lock lock{mutex};
      return outcomes.contains(id);
    }));
    const std::scoped_lock lock{mutex};
    return outcomes.at(id);
  }

  scratch_directory folder;
  storage::writer store{folder / "s.db"};
  std::shared_ptr<storage::reader_gate> gate = std::make_shared<storage::reader_gate>();
  std::mutex mutex;
  std::map<request_id, msg::read_outcome> outcomes;
  std::atomic<bool> released = false;
  std::atomic<int> long_attempts = 0;
  request_id next = request_id::first();
  read_pool pool{folder / "s.db", gate, {.threads = 2, .quick_time = 5ms, .slow_jobs_waiting = 2}};
  std::unique_ptr<read_port> port = pool.attach(read_port::events{[this](const message& body) {
    const std::scoped_lock lock{mutex};
    outcomes[body.as<msg::read_finished>()->request] = body.as<msg::read_finished>()->outcome;
  }});
};

TEST_CASE_FIXTURE(small_pool,
                  "behind slow jobs a request runs out of time, and a subscription is late") {
  const auto scan = occupy();
  const auto request = submit(read_lane::requests, 300ms, needs_the_slow_lane);
  const auto subscription = submit(read_lane::subscriptions, 300ms, needs_the_slow_lane);
  REQUIRE(rig::wait_until([&] { return port->load().slowed == 3 && port->load().waiting == 2; }));
  CHECK(outcome_of(submit(read_lane::requests, 1h, needs_the_slow_lane)) == busy);
  CHECK(outcome_of(submit(read_lane::requests, 1h, [](const read_attempt& tried) {
          return tried.source.nodes().empty();
        })) == done);
  std::this_thread::sleep_for(300ms);
  released = true;
  CHECK(outcome_of(scan) == done);
  CHECK(outcome_of(request) == out_of_time);
  CHECK(outcome_of(subscription) == done);
}

TEST_CASE_FIXTURE(small_pool, "a job that the writer's gate evicts starts again when it opens") {
  const auto scan = occupy();
  gate->shut(storage::reader_gate::reader::lasting, [] { return true; });
  CHECK(long_attempts == 1);
  released = true;
  gate->open();
  CHECK(outcome_of(scan) == done);
  CHECK(long_attempts == 2);
}

TEST_CASE_FIXTURE(small_pool, "a job that throws has failed, and a port's end abandons its jobs") {
  CHECK(outcome_of(submit(read_lane::requests, 1h, [](const read_attempt&) -> bool {
          throw std::runtime_error{"no"};
        })) == failed);
  occupy();
  port = pool.attach(read_port::events{[](const message&) {}});
  CHECK(rig::wait_until([&] { return port->load().finished == 2; }));
  const std::scoped_lock lock{mutex};
  CHECK(outcomes.size() == 1);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
