#include "messages/chain/token.hpp"

#include <algorithm>

#include "messages/chain/script.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {

void test_input(byte_view input) {
  const auto [token, script] = split_token(input);
  require(
      std::ranges::equal(token ? encode_token_output(*token, script) : to_bytes(script), input));
  require(classify_script(script).payload.size() <= script.size());
  require(disassemble(script).empty() == script.empty());
  require(bytecode_pattern(script).size() <= 2 * script.size());
  require(redeem_bytecode_pattern(script).value_or("").size() <= 2 * script.size());
}

}  // namespace dovetail::fuzz
