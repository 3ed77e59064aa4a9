#include "messages/graphql/parser.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {

void test_input(byte_view input) {
  attempt<graphql::error>([&] { graphql::parse(as_text(input)); });
}

}  // namespace dovetail::fuzz
