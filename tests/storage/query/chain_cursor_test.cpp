#include "storage/follow/chain_cursor.hpp"

#include "tests/storage/query/fixture.hpp"

namespace dovetail::test {
namespace {

struct followed_store : query_fixture {
  using query_fixture::query_fixture;

  /// What the cursor has to say by `seconds`: "3" for a block, "-3" for its removal.
  std::string events(int seconds = 0) {
    std::string text;
    const auto now = query::chain_cursor::time_point{std::chrono::seconds{seconds}};
    while (const auto event = cursor.next(now)) {
      if (!text.empty()) text += ' ';
      if (const auto* block = std::get_if<query::stored_block>(&*event)) {
        text += std::to_string(block->height);
      } else if (const auto* gap = std::get_if<query::chain_gap>(&*event)) {
        text.append("gap:").append(to_string(gap->heights));
      } else {
        text += std::to_string(-std::get<query::removed_block>(*event).block.height);
      }
    }
    return text;
  }

  /// Headers alone; each block's index is its height.
  void announce(int count) {
    for (; count > 0; --count) follow(1, make(chain(1).back()));
  }

  query::chain_cursor cursor{source, 1, {.follow = true}};
};

}  // namespace

TEST_CASE_FIXTURE(followed_store, "a reorganisation is reported newest first, then followed") {
  const int fork = mine();
  mine();
  mine();
  CHECK(events() == "0 1 2 3");
  follow(1, fork);
  CHECK(events() == "-3 -2");
  mine();
  CHECK(events() == "2");
  CHECK(!cursor.finished());
}

TEST_CASE_FIXTURE(followed_store, "blocks that are saved out of order come in order") {
  announce(3);
  save(3);
  CHECK(events(0) == "0");
  save(1);
  CHECK(events(4) == "1");
  CHECK(events(8) == "");
  save(2);
  CHECK(events(8) == "2 3");
}

TEST_CASE_FIXTURE(followed_store, "old gaps cost one wait, and a new gap its own") {
  announce(8);
  for (const int height : {3, 5}) save(height);
  CHECK(events(0) == "0");
  CHECK(events(5) == "gap:1-2 3 gap:4 5");
  CHECK(events(100) == "");
  save(8);
  CHECK(events(101) == "");
  CHECK(events(106) == "gap:6-7 8");
}

TEST_CASE("pruning is not a reorganisation") {
  followed_store store{1, {.keep_blocks = 2}};
  store.mine();
  CHECK(store.events() == "0 1");
  for (int count = 0; count < 4; ++count) store.mine();
  while (store.upkeep()) continue;
  CHECK(store.events(0) == "");
  CHECK(store.events(5) == "gap:2-3 4 5");
}

TEST_CASE_FIXTURE(followed_store, "following ends at the last height asked for") {
  cursor = {source, 1, {.heights = {1, 2}, .follow = true}};
  mine();
  CHECK(events() == "1");
  CHECK(!cursor.finished());
  mine();
  mine();
  CHECK(events() == "2");
  CHECK(cursor.finished());
}

}  // namespace dovetail::test
