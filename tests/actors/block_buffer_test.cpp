#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("block buffer");

constexpr std::int64_t target = 1'000'000;

/// The buffer alone, for rules that need exact sizes. Block `n` has a hash made from `n`.
struct lone_buffer {
  explicit lone_buffer(std::int64_t target_bytes = target) : buffer{target_bytes, 1} {
    const network params{.max_block_bytes = 100'000};
    tell(msg::start{.nodes = {{.id = 1, .network = params}, {.id = 2, .network = params}}});
  }

  static hash256 hash(std::uint8_t number) { return {{number}}; }

  void tell(const message& body) {
    turn current{to::block_buffer, now};
    buffer.receive(body, current);
    for (const auto& out : current.sent()) {
      if (const auto* grant = out.body.as<msg::space_granted>()) {
        for (const auto& space : grant->reservations) granted.push_back(space.hash.data[0]);
      }
      if (const auto* batch = out.body.as<msg::decode_blocks>()) decoding.push_back(batch->batch);
      if (const auto* verdict = out.body.as<msg::block_verdict>()) admitted = verdict->admitted;
    }
  }
  void claim(node_id node, std::uint8_t number, std::int64_t size, lane from = lane::tails) {
    tell(msg::reserve_space{
        node, {{{static_cast<std::uint64_t>(number)}, {number, hash(number)}, from, size}}});
  }
  void arrive(node_id node, std::uint8_t number, std::int64_t size) {
    tell(msg::blocks_arrived{node, {1}, {{{number, hash(number)}, {}, size}}});
  }
  bool offer(node_id node, std::uint8_t number, std::int64_t size) {
    tell(msg::block_offered{node, {1}, hash(number), size});
    return admitted;
  }
  void commit(std::uint8_t number) { tell(msg::committed{{hash(number)}}); }
  void introduce(node_id node) {
    arrive(node, 200, 1'000);
    commit(200);
  }
  std::int64_t used() const { return buffer.status().held_bytes + buffer.status().reserved_bytes; }

  block_buffer buffer;
  instant now{};
  std::vector<int> granted;
  std::vector<batch_id> decoding;
  bool admitted = false;
};

TEST_CASE_FIXTURE(watched_world,
                  "B1: reservations follow each node's own blocks, old and new apart") {
  settings.buffer.target_bytes = target;
  settings.scan.recent_blocks = 40;
  commit_time = 50ms;
  add_cash("mixed", cash.extend(cash_chain(300), 40, {.bytes = 50'000}));
  add_lite("tiny", lite_chain(300));
  start_and_sync();
  sync(2);
  for (const auto& request : requests(1)) {
    if (request.height > 300 && request.height < 340) CHECK(request.reserved >= 50'000);
    if (request.height > 50 && request.height <= 300) CHECK(request.reserved < 1'000);
  }
  for (const auto& request : requests(2)) {
    if (request.height != 300) CHECK(request.reserved < 1'000);
  }
  CHECK(buffer().peak_bytes > target * 3 / 4);
  CHECK(buffer().peak_bytes <= target * 101 / 100);
}

TEST_CASE("B7: blocks and their compressed copies stay within the target together") {
  constexpr std::int64_t size = 8'000'000;
  lone_buffer lone{256'000'000};
  lone.introduce(1);
  lone.tell(msg::decoding_done{lone.decoding.at(0)});
  lone.decoding.clear();
  for (std::uint8_t number = 1; number <= 40; ++number) lone.claim(1, number, size);
  REQUIRE(lone.granted.size() == 16);
  for (std::uint8_t number = 1; number <= 16; ++number) lone.arrive(1, number, size);
  for (std::size_t done = 0; done < lone.decoding.size(); ++done)
    lone.tell(msg::decoding_done{lone.decoding[done]});
  CHECK(lone.decoding.size() == 6);
  lone.commit(1);
  CHECK(lone.decoding.size() == 7);
  // A tip does not wait for the writer.
  lone.claim(1, 50, size, lane::tip);
  lone.arrive(1, 50, size);
  CHECK(lone.decoding.size() == 8);
}

TEST_CASE_FIXTURE(lone_buffer, "B6: old blocks take only the room that the disk has") {
  const auto leave = [&](std::int64_t spare) {
    tell(msg::committed{.progress = {{.node = 1, .tip = {100}}}, .spare_bytes = spare});
  };
  introduce(1);
  leave(0);
  claim(1, 95, 1'000, lane::heads);
  for (std::uint8_t number = 1; number <= 5; ++number) claim(1, number, 1'000);
  claim(1, 100, 1'000, lane::tip);
  CHECK(granted == std::vector{95, 100});
  leave(13'000);
  CHECK(granted == std::vector{95, 100, 1, 2});
}

TEST_CASE_FIXTURE(lone_buffer, "B2: a claim that comes before the news of its node has space too") {
  claim(3, 1, 0);
  CHECK(used() == target / 4);
}

TEST_CASE_FIXTURE(watched_world,
                  "B2: a first request goes alone, at the network's size or a quarter") {
  settings.buffer.target_bytes = 64'000'000;
  add_cash("32 MB", cash_chain(50)).acts.hang_after_blocks = 0;
  add_lite("4 MB", lite_chain(50)).acts.hang_after_blocks = 0;
  start();
  run_for(1s);
  REQUIRE(requests(1).size() == 1);
  REQUIRE(requests(2).size() == 1);
  CHECK(requests(1)[0].reserved == 16'000'000);
  CHECK(requests(2)[0].reserved == 4'000'000);
}

TEST_CASE_FIXTURE(lone_buffer,
                  "B3: only what outgrows its reservation is dropped, until under target") {
  introduce(1);
  claim(1, 1, 900'000);
  claim(1, 2, 50'000);
  claim(1, 3, 10'000);
  CHECK(offer(1, 2, 180'000));
  CHECK(used() == 1'090'000);
  CHECK_FALSE(offer(1, 3, 30'000));
  CHECK_FALSE(offer(2, 4, 100));
  CHECK(offer(1, 1, 900'000));
  arrive(1, 2, 180'000);
  CHECK(buffer.status().held_bytes == 180'000);
  commit(2);
  CHECK(offer(2, 4, 100));
  CHECK(buffer.status().blocks_dropped == 2);
}

TEST_CASE_FIXTURE(watched_world,
                  "B3: after a jump in size, dropped blocks return with their size") {
  settings.buffer.target_bytes = target;
  settings.scan.recent_blocks = 1;
  commit_time = 100ms;
  add_cash("jumps", cash.extend(cash.extend(cash_chain(300), 20, {.bytes = 250'000}), 1));
  add_lite("tiny", lite_chain(2000));
  start_and_sync();
  sync(2);
  std::map<block_height, std::vector<std::int64_t>> reserved;
  for (const auto& request : requests(1)) reserved[request.height].push_back(request.reserved);
  for (const auto& [height, tries] : reserved) {
    CHECK(tries.size() <= 2);
    if (tries.size() == 2) CHECK(tries[1] == std::ssize(cash[node(1).chain()[height]].raw));
  }
  CHECK(buffer().blocks_dropped > 5);
  CHECK(buffer().peak_bytes <= target * 11 / 10);
  CHECK(log_lines_with("dropped") == 1);
}

TEST_CASE_FIXTURE(lone_buffer, "B4: space goes in turn, and a tip goes first, into the margin") {
  introduce(1);
  introduce(2);
  arrive(1, 1, 950'000);
  claim(1, 2, 400'000);
  claim(2, 3, 1'000);
  claim(2, 4, 140'000, lane::tip);
  CHECK(granted == std::vector{4});
  commit(1);
  CHECK(granted == std::vector{4, 2, 3});
}

TEST_CASE_FIXTURE(watched_world,
                  "B4: a block over the target enters alone, and other chains go on") {
  settings.buffer.target_bytes = 100'000;
  add_cash("huge", cash.extend(cash.extend(cash_chain(30), 1, {.bytes = 400'000}), 5));
  add_lite("tiny", lite_chain(2000)).acts.block_interval = 1ms;
  start_and_sync();
  CHECK_FALSE(synced(2));
  sync(2);
  CHECK(buffer().peak_bytes == std::ssize(cash[node(1).chain()[31]].raw));
}

TEST_CASE_FIXTURE(watched_world,
                  "B4: a tip announced while the buffer is full is saved within 1 s") {
  settings.buffer.target_bytes = 200'000;
  commit_time = 150ms;
  auto& node = add_cash("a", cash_chain(400, {.bytes = 10'000}));
  start();
  await_saved(1, 100);
  REQUIRE(run_until([&] { return buffer().held_bytes > 185'000; }));
  node.set_tip(cash.extend(node.tip(), 1, {.bytes = 10'000}));
  CHECK(run_until([&] { return progress(1).saved.contains(401); }, 1s));
  CHECK(progress(1).saved.count() < 300);
}

TEST_CASE_FIXTURE(lone_buffer, "B5: no node reserves over half while another has work") {
  introduce(1);
  introduce(2);
  claim(2, 1, 1'000);
  for (std::uint8_t number = 2; number < 6; ++number) claim(1, number, 200'000);
  CHECK(granted == std::vector{1, 2, 3});
  arrive(2, 1, 1'000);
  CHECK(granted == std::vector{1, 2, 3, 4, 5});
}

TEST_CASE_FIXTURE(lone_buffer, "B5: a reservation is released once, by whatever comes first") {
  introduce(1);
  for (std::uint8_t number = 1; number < 4; ++number) claim(1, number, 100'000);
  const msg::release_space first{{{{1}, hash(1)}}};
  tell(first);
  tell(first);
  CHECK(used() == 200'000);
  arrive(2, 2, 90'000);
  arrive(1, 2, 90'000);
  tell(msg::release_space{{{{2}, hash(2)}}});
  CHECK(used() == 190'000);
  commit(2);
  now += block_buffer::reservation_deadline;
  tell(msg::tick{});
  CHECK(used() == 0);
}

TEST_CASE_FIXTURE(watched_world,
                  "B5: a hung node holds nobody up, then nothing; at rest all is zero") {
  settings.buffer.target_bytes = 64'000'000;
  add_cash("hung", cash_chain(50)).acts.hang_after_blocks = 0;
  add_lite("good", lite_chain(2000));
  CHECK(start_and_sync(2) < 1s);
  run_for(10ms);
  CHECK(buffer().reserved_bytes == 16'000'000);
  run_for(2500ms);
  CHECK(buffer().reserved_bytes == 0);
  node(1).acts.hang_after_blocks.reset();
  sync(1);
  run_for(1s);
  CHECK(buffer().reserved_bytes + buffer().held_bytes == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test
