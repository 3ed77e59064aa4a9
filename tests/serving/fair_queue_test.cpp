#include "actors/serve/fair_queue.hpp"

#include <doctest/doctest.h>

#include "actors/serve/allowances.hpp"
#include "storage/follow/served_chain.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;
using enum serve::read_lane;
using enum serve::read_task::stage;

TEST_SUITE_BEGIN("fair queue");

/// Four threads for requests and three for slow reads. A test plays the threads' part.
struct queue_scene {
  static std::shared_ptr<serve::desk_address> desk_numbered(std::uint64_t number) {
    return std::shared_ptr<serve::desk_address>{
        new serve::desk_address{serve::desk_address::events{[](const message&) {}}, number}};
  }
  /// Each of its tasks goes alone.
  void query(serve::address_id address, std::uint64_t connection, bool is_patient = false) {
    queue.add({{}, {{address, connection}, requests, 10s, is_patient}, http}, {});
  }
  /// Its tasks can share a job.
  void wallet_read(serve::address_id address, std::uint64_t connection) {
    queue.add({{}, {{address, connection}, requests, 30s}, electrum, terms}, {});
  }
  std::vector<serve::read_task> end(serve::read_job job, duration each,
                                    serve::read_task::stage reached = ended) {
    for (serve::read_task& task : job.tasks) task.took = each, task.reached = reached;
    return queue.finish(std::move(job));
  }
  static std::uint64_t connection_of(const serve::read_job& job) {
    return job.tasks.at(0).order.owner.connection;
  }

  std::shared_ptr<serve::desk_address> http = desk_numbered(1);
  std::shared_ptr<serve::desk_address> electrum = desk_numbered(2);
  std::shared_ptr<const serving_terms> terms = std::make_shared<const serving_terms>();
  serve::fair_queue queue{{}};
  const serve::address_id hog = serve::address_of("192.0.2.1");
  const serve::address_id other = serve::address_of("192.0.2.2");
};

TEST_CASE_FIXTURE(queue_scene,
                  "queue 1: a wallet goes ahead of slow queries, wherever they are from") {
  serve::address_id querier = hog;
  serve::address_id wallet = other;
  SUBCASE("from another address") {}
  SUBCASE("from its own address") { wallet = hog; }
  SUBCASE("both on loopback") { wallet = querier = 0; }
  for (std::uint64_t connection = 1; connection <= 60; ++connection) query(querier, connection);
  for (int round = 0; round < 10; ++round) {
    auto running = queue.take(requests);
    wallet_read(wallet, 99);
    end(std::move(running), 100ms);
    auto next = queue.take(requests);
    CHECK(connection_of(next) == 99);
    end(std::move(next), 1ms);
  }
}

TEST_CASE_FIXTURE(queue_scene,
                  "queue 1: addresses share the time, not the turns, and none starves") {
  bool are_newcomers = false;
  SUBCASE("one that stays") {}
  SUBCASE("a new one each time") { are_newcomers = true; }
  for (std::uint64_t connection = 1; connection <= 1'000; ++connection) query(hog, connection);
  query(other, 0);
  std::map<bool, duration> used;
  for (int round = 0; round < 2'000; ++round) {
    auto job = queue.take(requests);
    const bool is_hog = job.tasks.at(0).order.owner.address == hog;
    if (!is_hog) query(are_newcomers ? other + round + 1 : other, 0);
    used[is_hog] += is_hog ? 100ms : 1ms;
    end(std::move(job), is_hog ? 100ms : 1ms);
  }
  CHECK(used[true] > used[false] / 3);
  CHECK(used[true] < used[false] * 3 / 2);
}

TEST_CASE_FIXTURE(queue_scene, "queue 2: an address with a backlog leaves a thread for the next") {
  for (std::uint64_t connection = 1; connection <= 60; ++connection) query(hog, connection);
  std::vector<serve::read_job> jobs;
  while (queue.can_run(requests)) jobs.push_back(queue.take(requests));
  CHECK(jobs.size() == 3);
  wallet_read(other, 99);
  REQUIRE(queue.can_run(requests));
  CHECK(connection_of(queue.take(requests)) == 99);
  CHECK(queue.withdraw(1, {hog, 60}).size() == 1);
  CHECK(queue.load().waiting == 56);
}

TEST_CASE_FIXTURE(queue_scene,
                  "queue 3: tasks share a job until one is heavy, and keep their order") {
  for (int task = 0; task < 40; ++task) wallet_read(hog, 1), wallet_read(other, 2);
  auto job = queue.take(requests);
  REQUIRE(job.tasks.size() == 20);
  CHECK(std::ranges::count(job.tasks, 2U,
                           [](const auto& task) { return task.order.owner.connection; }) == 10);
  job.tasks[0].took = serve::read_job::slice;
  job.tasks[0].reached = ended;
  const std::uint64_t heavy = connection_of(job);
  CHECK(queue.finish(std::move(job)).size() == 1);
  std::size_t left = 79;
  while (queue.can_run(requests)) {
    job = queue.take(requests);
    const bool has_heavy = std::ranges::any_of(
        job.tasks, [&](const auto& task) { return task.order.owner.connection == heavy; });
    if (has_heavy) CHECK(job.tasks.size() == 1);
    left -= end(std::move(job), has_heavy ? serve::read_job::slice : 10us).size();
  }
  CHECK(left == 0);
}

TEST_CASE_FIXTURE(queue_scene,
                  "queue 4: a full slow lane refuses only its own address's impatient reads") {
  const auto is_refused = [&](serve::address_id address, std::uint64_t connection,
                              bool is_patient) {
    query(address, connection, is_patient);
    const auto back = end(queue.take(requests), 100ms, needs_time);
    return !back.empty() && back[0].failure.value().why() == read_failure::cause::busy;
  };
  for (std::uint64_t connection = 1; connection <= 100; ++connection)
    REQUIRE(!is_refused(hog, connection, false));
  CHECK(is_refused(hog, 101, false));
  CHECK(!is_refused(hog, 102, true));
  const auto first = queue.take(slow);
  const auto second = queue.take(slow);
  CHECK(!queue.can_run(slow));
  CHECK(!is_refused(other, 103, false));
  CHECK(connection_of(queue.take(slow)) == 103);
}

TEST_CASE("however many addresses take all they can of a quota, the next finds room") {
  serve::quota places{2'000};
  for (serve::address_id address = 1; address <= 4; ++address) {
    REQUIRE(places.has_room(address));
    while (places.has_room(address)) places.count(address, 1);
    if (address == 1) CHECK(places.used() == 1'500);
  }
  while (places.has_room(0)) places.count(0, 1);
  CHECK(places.is_full());
  places.count(1, -1'500);
  CHECK(places.has_room(1, 1'000));
}

TEST_CASE("a broadcast keeps its place until its verdict, and for five seconds") {
  serve::allowances allowed;
  const auto take = [&](actor_kind protocol, instant now, std::size_t bytes = 200) {
    return allowed.place_broadcast(0, protocol, 1, bytes, now);
  };
  std::vector<serve::allowances::broadcast_place> held;
  while (auto place = take(actor_kind::http, 0s)) held.push_back(place);
  CHECK(held.size() == 750);
  CHECK(take(actor_kind::electrum, 0s));
  CHECK(!take(actor_kind::http, 1s));
  held.resize(700);
  CHECK(!take(actor_kind::http, 4s));
  CHECK(take(actor_kind::http, 5s));
  held.clear();
  while (auto place = take(actor_kind::http, 20s, 1'000'000)) held.push_back(place);
  CHECK(held.size() == 7);
  CHECK(take(actor_kind::electrum, 20s, 1'000'000));
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
