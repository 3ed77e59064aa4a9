// What an actor said just before its end can arrive after the supervisor's news of that end.

#include "tests/actors/watched_world.hpp"

namespace dovetail::test {

TEST_CASE("B5: a block that is offered by a connection that has ended keeps no reservation") {
  block_buffer buffer{1'000'000, 1};
  const auto tell = [&](const message& body) {
    turn current{to::block_buffer, {}};
    buffer.receive(body, current);
  };
  const msg::block_offered offer{1, {1}, hash256{{1}}, 180};
  tell(msg::start{.nodes = {{.id = 1}}});
  tell(msg::node_disconnected{1});
  tell(offer);
  REQUIRE(buffer.status().reserved_bytes == 180);
  SUBCASE("it has failed") { tell(msg::actor_restarted{to::connection(1)}); }
  SUBCASE("its node was removed") {
    tell(msg::node_removed{1});
    tell(offer);
  }
  CHECK(buffer.status().reserved_bytes == 0);
}

TEST_CASE_FIXTURE(watched_world,
                  "a node that is added again is followed in any order of the news") {
  auto& followed = add_cash("a", cash_chain(3));
  start_and_sync();
  const node_spec spec = sent<msg::start>(to::supervisor).back().body.nodes.at(0);
  const msg::node_connected old_greeting = sent<msg::node_connected>().back().body;
  REQUIRE(ask_admin({"node", "remove", "a"}).contains("result"));
  REQUIRE(ask_admin({"node", "add", "a:simulated:1:bch-regtest"}).contains("result"));
  run_for(1s);
  SUBCASE("the new greeting overtakes the removal") {
    send(to::chain_tracker, msg::node_disconnected{1, "removed"});
    send(to::chain_tracker, msg::node_removed{1});
    send(to::chain_tracker, msg::node_added{spec});
  }
  SUBCASE("the old greeting comes last") { send(to::chain_tracker, old_greeting); }
  run_for(1ms);
  followed.set_tip(cash.extend(followed.tip(), 3));
  sync(1, 10s);
}

TEST_CASE_FIXTURE(watched_world, "a node is not stored as followed if admin fails in adding it") {
  add_cash("a", cash_chain(3));
  start_and_sync();
  commit_time = 40ms;
  send(to::admin, msg::admin_request{{}, {"node", "add", "b:simulated:1:bch-regtest"}});
  run_for(1ms);
  send(to::admin, msg::crash{});
  run_for(1s);
  REQUIRE(logic(to::connection(2)) == nullptr);
  CHECK(!progress(2).followed);
}

}  // namespace dovetail::test
