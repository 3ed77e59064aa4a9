#include "actors/serve/read_pool.hpp"

#include <doctest/doctest.h>

#include "actors/serve/desk.hpp"
#include "storage/write/writer.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/rig/wait.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;

TEST_SUITE_BEGIN("read pool");

/// A desk on real threads, of which one address may have one for its slow reads.
struct small_pool {
  using outcome = std::optional<read_failure>;

  std::size_t submit(duration time, bool is_patient,
                     std::function<void(const serve::read_attempt&)> run) {
    const std::size_t number = submitted++;
    desk->submit({{0, number}, serve::read_lane::requests, time, is_patient}, std::move(run),
                 [this, number](auto&, const serve::read_end& end, turn&) {
                   outcomes[number] = end.failure;
                 });
    desk->flush();
    return number;
  }

  static void give_up() { throw storage::error{storage::fault::interrupted, ""}; }

  /// Takes the slow thread until it is `released`, or told to give up.
  std::size_t occupy() {
    const std::size_t number = submit(1h, false, [this](const serve::read_attempt& tried) {
      if (tried.has_whole_time) ++long_attempts;
      while (!released && !tried.limit.passed()) std::this_thread::sleep_for(1ms);
      if (!released) give_up();
    });
    REQUIRE(rig::wait_until([&] { return long_attempts > 0; }));
    return number;
  }

  static void needs_the_slow_lane(const serve::read_attempt& tried) {
    while (!tried.has_whole_time && !tried.limit.passed()) std::this_thread::sleep_for(1ms);
    if (tried.limit.passed()) give_up();
  }

  outcome outcome_of(std::size_t number) {
    REQUIRE(rig::wait_until([&] {
      const std::scoped_lock lock{mutex};
      for (const message& each : std::exchange(mailbox, {}))
        desk->finish(*each.as<msg::read_finished>(), current);
      return outcomes.contains(number);
    }));
    return outcomes.at(number);
  }

  scratch_directory folder;
  storage::writer store{folder / "s.db"};
  std::shared_ptr<storage::reader_gate> gate = std::make_shared<storage::reader_gate>();
  std::mutex mutex;
  std::vector<message> mailbox;
  std::map<std::size_t, outcome> outcomes;
  std::size_t submitted = 0;
  turn current{to::http, {}};
  std::atomic<bool> released = false;
  std::atomic<int> long_attempts = 0;
  serve::read_pool pool{folder / "s.db", gate, {.threads = 2, .quick_time = 50ms}};
  std::optional<serve::desk> desk{std::in_place, pool,
                                  serve::desk_address::events{[this](const message& body) {
                                    const std::scoped_lock lock{mutex};
                                    mailbox.push_back(body);
                                  }}};
};

TEST_CASE_FIXTURE(small_pool,
                  "behind slow reads a request runs out of time, and a patient one is late") {
  const auto scan = occupy();
  const auto request = submit(300ms, false, needs_the_slow_lane);
  const auto patient = submit(1h, true, needs_the_slow_lane);
  REQUIRE(rig::wait_until([&] { return pool.load().slowed == 3; }));
  std::this_thread::sleep_for(300ms);
  CHECK(pool.load().waiting == 2);
  released = true;
  CHECK(!outcome_of(scan));
  CHECK(outcome_of(request).value().why() == read_failure::cause::out_of_time);
  CHECK(!outcome_of(patient));
}

TEST_CASE_FIXTURE(small_pool, "a read that the writer's gate evicts starts again when it opens") {
  const auto scan = occupy();
  gate->shut(storage::reader_gate::reader::lasting, [] { return true; });
  CHECK(long_attempts == 1);
  released = true;
  gate->open();
  CHECK(!outcome_of(scan));
  CHECK(long_attempts == 2);
}

TEST_CASE_FIXTURE(small_pool, "the store's faults are told to the log, and not to clients") {
  const outcome failed = outcome_of(submit(1h, true, [](const serve::read_attempt&) {
    throw storage::error{storage::fault::damaged, "/srv/chain.db is damaged"};
  }));
  CHECK(std::string{failed.value().what()}.find("/srv") == std::string::npos);
  CHECK(current.log().at(0).text.ends_with("/srv/chain.db is damaged: run 'dovetail verify'"));
}

TEST_CASE_FIXTURE(small_pool, "a desk's end gives up its reads") {
  occupy();
  desk.reset();
  CHECK(rig::wait_until([&] { return pool.load().finished == 1; }));
  const std::scoped_lock lock{mutex};
  CHECK(mailbox.empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
