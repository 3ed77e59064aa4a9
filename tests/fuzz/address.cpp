#include "messages/chain/address.hpp"

#include <algorithm>

#include "config/networks.hpp"
#include "messages/chain/address_encodings.hpp"
#include "messages/chain/text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {
namespace {

void read_address(std::string_view text, const network& net) {
  try {
    const bytes script = address_to_script(text, net, config::builtin_networks());
    require(script_to_address(script, net).has_value());
  } catch (const address_error& problem) {
    require(printable(problem.what()) == problem.what());
  }
}

}  // namespace

void test_input(byte_view input) {
  if (input.empty() || input.size() > 200) return;
  const auto& networks = config::builtin_networks();
  const network& net = networks[input.front() % networks.size()];
  const byte_view rest = input.subspan(1);
  read_address(as_text(rest), net);

  // Mutation rarely hits a right checksum, so the input is also given one.
  read_address(encode_base58_check(rest), net);
  if (!rest.empty()) {
    const bytes payload = to_bytes(rest.subspan(1));
    const auto version = static_cast<std::uint8_t>(rest.front() % 32);
    read_address(encode_cashaddr(net.address_prefix, {version, payload}), net);
    read_address(encode_segwit(net.address_prefix, {version, payload}), net);
  }
  for (const auto style : {address_style::token_aware, address_style::legacy}) {
    const auto address = script_to_address(rest, net, style);
    require(!address || std::ranges::equal(address_to_script(*address, net), rest));
  }
}

}  // namespace dovetail::fuzz
