#include "messages/chain/block.hpp"

#include <algorithm>

#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {

void test_input(byte_view input) {
  attempt([&] {
    require(std::ranges::equal(block::parse(input).serialize(), input));
    check_block(input);
  });
  attempt([&] {
    const transaction_view view{input};
    require(view.txid() == transaction::copy_of(view).txid());
  });
}

}  // namespace dovetail::fuzz
