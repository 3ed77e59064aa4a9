#include <fmt/format.h>

#include "tests/storage/graphql/ask.hpp"
#include "tests/storage/query/ledger_driver.hpp"

namespace dovetail::test {

TEST_CASE("unspent outputs keep their order when the ledger settles after a reorganisation") {
  query_fixture store;
  std::vector<transaction> payments;
  for (std::uint32_t number = 0; number < 100; ++number)
    payments.push_back(spending({{hash256{{1}}, number}}, {{number + 1, owner(7)}}));
  store.mine(payments);
  std::ranges::reverse(payments);
  const int rival = store.make(query_fixture::genesis, payments);
  store.follow(1, rival);
  store.save(rival);

  const std::string unspent = fmt::format(
      "{{ output(where: {{locking_bytecode: {{_eq: {}}}, _not: {{spent_by: {{}}}}}}, limit: 3) "
      "{{ value_satoshis }} }}",
      bytea(owner(7)));
  CHECK(values(store, unspent) == "1 2 3");
  ledger_driver{store.writer, {}, {}}.settle();
  CHECK(values(store, unspent) == "1 2 3");
}

}  // namespace dovetail::test
