#include <doctest/doctest.h>

#include "tests/actors/watched_world.hpp"
#include "tests/simulation/world/subscriber.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("subscriptions");

struct serving_world : watched_world {
  serving_world() {
    settings.http.listen.emplace();
    add_cash("a", cash_chain(20, {.transactions = 3}));
    start_and_sync();
    run_for(1s);
    client.emplace(*this);
  }

  static std::string outputs_of(std::uint64_t owner) {
    return fmt::format(
        R"({{ output(where: {{locking_bytecode: {{_eq: "\\x{}"}}, _not: {{spent_by: {{}}}}}}) {{ value_satoshis }} }})",
        to_hex(simnode::address_script(owner)));
  }

  transaction pay(std::uint64_t owner, std::optional<outpoint> from = {}) {
    const outpoint unrelated{cash[node(1).tip()].hash, ++payments};
    transaction payment{.inputs = {{from.value_or(unrelated)}},
                        .outputs = {{1000, simnode::address_script(owner)}}};
    node(1).add_transaction(payment);
    return payment;
  }

  std::size_t outputs_heard(std::uint64_t owner) const {
    return client->heard(outputs_of(owner)).back()["data"]["output"].size();
  }
  std::int64_t runs() const { return state_of(to::http)["subscription_runs"]; }

  static constexpr std::uint64_t alice = 900'001;
  static constexpr std::uint64_t bob = 900'002;
  static constexpr std::uint64_t carol = 900'003;
  std::optional<simulation::subscriber> client;
  std::uint32_t payments = 0;
};

TEST_CASE_FIXTURE(serving_world, "a subscription runs again only if a commit can affect it") {
  client->subscribe(outputs_of(alice));
  client->subscribe(outputs_of(bob));
  run_for(1s);
  const auto at_first = runs();
  for (int i = 0; i < 10; ++i) {
    pay(carol);
    node(1).set_tip(cash.extend(node(1).tip(), 1));
    run_for(200ms);
  }
  CHECK(runs() == at_first);

  const auto paid = pay(alice);
  run_for(20ms);
  CHECK(outputs_heard(alice) == 1);
  CHECK(runs() == at_first + 1);

  // An input names no script.
  pay(carol, outpoint{paid.txid(), 0});
  run_for(200ms);
  CHECK(outputs_heard(alice) == 0);
  CHECK(client->heard(outputs_of(bob)).size() == 1);
}

TEST_CASE_FIXTURE(serving_world, "a commit that comes while a subscription runs is not missed") {
  client->subscribe(outputs_of(bob));
  run_for(1s);
  read_time = 500ms;
  client->subscribe(outputs_of(alice));
  run_for(100ms);
  pay(alice);
  run_for(2s);
  CHECK(client->heard(outputs_of(alice)).size() == 2);
  CHECK(outputs_heard(alice) == 1);
}

TEST_CASE_FIXTURE(serving_world,
                  "a client that does not read is sent only the latest, once it does") {
  client->stop_reading();
  client->subscribe(outputs_of(alice));
  for (int i = 0; i < 5; ++i) {
    run_for(200ms);
    pay(alice);
  }
  run_for(200ms);
  CHECK(state_of(to::http)["sockets"][0]["due"] == 1);
  client->read_on();
  run_for(200ms);
  CHECK(client->heard(outputs_of(alice)).size() == 2);
  CHECK(outputs_heard(alice) == 5);
}

TEST_CASE_FIXTURE(serving_world, "subscriptions outlive the publisher and the writer") {
  client->subscribe(outputs_of(alice));
  run_for(1s);
  std::size_t paid = 0;
  for (const actor_id victim :
       std::array<actor_id, 2>{{{actor_kind::publisher}, {actor_kind::store_writer}}}) {
    send(victim, msg::crash{});
    pay(alice);
    run_for(2s);
    CHECK(outputs_heard(alice) == ++paid);
  }
}

TEST_CASE_FIXTURE(serving_world,
                  "V3: a subscription hears that its node is out of touch, and back") {
  client->subscribe(outputs_of(alice));
  const auto last = [&] { return client->heard(outputs_of(alice)).back(); };
  node(1).acts.frozen = true;
  run_for(50s);
  CHECK(last()["extensions"]["stale_nodes"][0]["out_of_touch"] == true);
  node(1).acts.frozen = false;
  run_for(50s);
  CHECK_FALSE(last().contains("extensions"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
