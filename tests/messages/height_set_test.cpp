#include "messages/chain/height_set.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

using namespace dovetail;

TEST_CASE("a height set agrees with a plain set after any inserts and erases") {
  std::mt19937 random{1};
  const auto random_range = [&] {
    const auto first = static_cast<block_height>(random() % 60);
    return height_range{first, first + static_cast<block_height>(random() % 9) - 1};
  };
  height_set heights;
  std::set<block_height> model;
  for (int step = 0; step < 1'000; ++step) {
    const height_range range = random_range();
    if (random() % 2 == 0) {
      heights.insert(range);
      for (block_height h = range.first; h <= range.last; ++h) model.insert(h);
    } else {
      heights.erase(range);
      std::erase_if(model, [range](block_height h) { return range.contains(h); });
    }
    height_set rebuilt;
    for (const block_height h : model) rebuilt.insert({h, h});
    REQUIRE(heights == rebuilt);
    REQUIRE(heights.count() == std::ssize(model));

    const height_range window = random_range();
    const height_set inside = heights.within(window);
    const height_set missing = heights.missing_from(window);
    for (block_height h = -1; h < 70; ++h) {
      REQUIRE(inside.contains(h) == (window.contains(h) && model.contains(h)));
      REQUIRE(missing.contains(h) == (window.contains(h) && !model.contains(h)));
    }
  }
}

TEST_CASE("a height set prints its first ranges") {
  CHECK(to_string(height_set{}) == "none");
  CHECK(to_string(height_set{{{0, 3}, {7, 7}, {4, 5}}}) == "0-5, 7");
  height_set scattered;
  for (block_height h = 0; h < 20; h += 2) scattered.insert({h, h});
  CHECK(to_string(scattered) == "0, 2, 4, 6, 8, 10, 12, 14 and 2 more");
}
