// Sorted searches for outputs, which read in stages, against the same searches read whole.

#include <fmt/format.h>

#include "messages/chain/script.hpp"
#include "storage/read/reader/work.hpp"
#include "tests/storage/graphql/ask.hpp"
#include "tests/storage/query/random_history.hpp"

namespace dovetail::test {
namespace {

struct staged_order {
  /// With a place for the direction.
  const char* key;
  /// The fields that show its value.
  const char* shown;
};

constexpr std::array<staged_order, 4> staged_orders{{
    {"{{locking_bytecode: {}}}", "locking_bytecode"},
    {"{{transaction: {{internal_id: {}}}}}", "transaction { internal_id }"},
    {"{{transaction: {{block_inclusions_aggregate: {{min: {{block_internal_id: {}}}}}}}}}",
     "transaction { block_inclusions_aggregate { aggregate { min { block_internal_id } } } }"},
    {"{{transaction: {{block_inclusions_aggregate: {{max: {{block_internal_id: {}}}}}}}}}",
     "transaction { block_inclusions_aggregate { aggregate { max { block_internal_id } } } }"},
}};
constexpr std::array directions{"asc", "desc", "asc_nulls_first", "desc_nulls_last"};

/// `search` is a root field and its first argument.
std::string page_of(query_fixture& store, const std::string& search, const std::string& order,
                    const std::string& page, const std::string& shown) {
  return values(store,
                fmt::format("{{ {}, order_by: [{}], {}) {{ {} }} }}", search, order, page, shown));
}

/// Returns whether there were rows. A constant first key keeps a search from going in stages.
bool check_pages(query_fixture& store, const std::string& search, const std::string& page) {
  const std::string constant = "{transaction: {locktime: asc}} ";
  bool any = false;
  for (const staged_order& order : staged_orders) {
    for (const char* direction : directions) {
      const std::string key = fmt::format(fmt::runtime(order.key), direction);
      INFO(search, " ", key, " ", page);
      REQUIRE(page_of(store, search, key, page, order.shown) ==
              page_of(store, search, constant + key, page, order.shown));
      const std::string no_ties = key + " {output_index: desc} {transaction_hash: asc}";
      const std::string found =
          page_of(store, search, no_ties, page, "transaction_hash output_index");
      REQUIRE(found ==
              page_of(store, search, constant + no_ties, page, "transaction_hash output_index"));
      any |= !found.empty();
    }
  }
  return any;
}

std::string prefix_search(byte_view prefix) {
  return fmt::format(R"(search_output_prefix(args: {{locking_bytecode_prefix_hex: "{}"}})",
                     to_hex(prefix));
}

TEST_CASE("a sorted page is the same whether its outputs are found in stages or all at once") {
  int with_rows = 0;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    random_history history{seed};
    for (int step = 0; step < 50; ++step) history.step();
    const auto script = [&] { return history.any_of(random_history::scripts()); };
    const hash256 category = history.categories.empty() ? hash256{} : history.categories.front();
    for (const std::string& search :
         {prefix_search(bytes{op_return}),
          fmt::format("output(where: {{locking_bytecode: {{_eq: {}}}}}", bytea(script())),
          fmt::format("output(where: {{locking_bytecode: {{_in: [{}, {}, {}]}}, spent_by: {{}}}}",
                      bytea(script()), bytea(script()), bytea(script())),
          fmt::format("output(where: {{token_category: {{_eq: {}}}}}", bytea(category))}) {
      with_rows += check_pages(
          history.store, search,
          fmt::format("limit: {}, offset: {}", 1 + history.below(12), history.below(2)));
    }
  }
  CHECK(with_rows > 8);
}

/// Data carriers of many lengths, some of them alike, in blocks that were saved out of order.
struct many_carriers : query_fixture {
  static constexpr int block_count = 30;
  static constexpr int block_carriers = 50;

  many_carriers() {
    std::mt19937 random{5};
    std::vector<int> made;
    for (int tip = genesis; made.size() < block_count; made.push_back(tip)) {
      std::vector<transaction> carriers;
      while (carriers.size() < block_carriers) {
        bytes script{op_return};
        // Zeros and ones land on the points at which ranges are divided.
        for (auto left = random() % 24; left > 0; --left) {
          script.push_back(std::array<std::uint8_t, 4>{0, 0x7f, 0x80, 0xff}[random() % 4]);
        }
        carriers.push_back(
            spending({{blocks[tip].hash, static_cast<std::uint32_t>(carriers.size())}},
                     {{0, script}, {1, owner(1)}}));
      }
      tip = make(tip, carriers);
    }
    follow(1, made.back());
    std::ranges::shuffle(made, random);
    for (const int index : made) save(index);
  }

  const std::string carriers = prefix_search(bytes{op_return});
};

TEST_CASE_FIXTURE(many_carriers, "a prefix's range is divided without losing or repeating a row") {
  for (const char* direction : {"ASC", "DESC"}) {
    const auto expected =
        sql(fmt::format("SELECT locking_bytecode FROM output WHERE has_prefix(locking_bytecode, "
                        "x'6a') ORDER BY 1 {}",
                        direction));
    const auto order =
        fmt::format("{{locking_bytecode: {}}}", direction[0] == 'A' ? "asc" : "desc");
    for (const std::size_t limit : {300, block_count * block_carriers}) {
      CHECK((page_of(*this, carriers, order, fmt::format("limit: {}", limit), "locking_bytecode") ==
             fmt::to_string(fmt::join(std::span{expected}.first(limit), " "))));
    }
  }
}

TEST_CASE_FIXTURE(many_carriers, "a first page reads a small part of the matches") {
  const auto payments =
      fmt::format("output(where: {{locking_bytecode: {{_eq: {}}}}}", bytea(owner(1)));
  for (const std::string& search : {carriers, payments}) {
    for (const staged_order& order : staged_orders) {
      const std::string key = fmt::format(fmt::runtime(order.key), "desc");
      const auto work_for = [&](int limit) {
        const std::int64_t before = query::work_done();
        page_of(*this, search, key, fmt::format("limit: {}", limit), "output_index");
        return query::work_done() - before;
      };
      INFO(search, " ", key);
      CHECK(work_for(5) * 5 < work_for(block_count * block_carriers));
    }
  }
}

}  // namespace
}  // namespace dovetail::test
