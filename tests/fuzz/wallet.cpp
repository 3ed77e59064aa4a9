#include "messages/wallet/wallet.hpp"

#include <algorithm>

#include "config/networks.hpp"
#include "messages/chain/address_list.hpp"
#include "messages/chain/text.hpp"
#include "messages/wallet/exports.hpp"
#include "messages/wallet/window.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace dovetail::fuzz {
namespace {

/// From the test vectors of BIP32 and BIP381. Mutation never finds a key's checksum, so "$" and "%"
/// in the input stand for these.
constexpr std::string_view extended =
    "xpub6ERApfZwUNrhLCkDtcHTcxd75RbzS1ed54G1LkBUHQVHQKqhMkhgbmJbZRkrgZw4koxb5JaHWkY4ALHY2grBGRjaDM"
    "zQLcgJvLJuZZvRcEL";
constexpr std::string_view plain =
    "03a34b99f22c790c4e36b2b3c2c35a36db06226e41c692fc82b8b56ac1c540c5bd";

void read_as_wallet(const std::string& text, const network& net) {
  std::vector<wallet::script_chain> chains;
  try {
    chains = wallet::read_wallet(text, net);
  } catch (const wallet::wallet_error& problem) {
    const std::string_view said = problem.what();
    require(printable(said) == said && said.find(extended.substr(4, 20)) == said.npos);
    return;
  }
  for (const wallet::script_chain& chain : chains) {
    const auto again = wallet::read_wallet(chain.descriptor, net);
    require(again.size() == 1 && again[0].descriptor == chain.descriptor);
    require(again[0].script_at(1) == chain.script_at(1));
  }
  attempt<wallet::wallet_error>([&] {
    wallet::window scripts{chains, {.gap = 1}};
    scripts.grow(4);
    require(scripts.find(scripts.script(0)) == 0U);
  });
}

}  // namespace

void test_input(byte_view input) {
  if (input.empty()) return;
  const std::string_view text = as_text(input.subspan(1));
  const std::array<std::string_view, 3> networks{"btc-mainnet", "bch-mainnet", "ltc-mainnet"};
  if (const std::size_t choice = input.front() % 4; choice < networks.size()) {
    return read_as_wallet(wallet::replacing(wallet::replacing(text, "$", extended), "%", plain),
                          *config::find_network(networks[choice]));
  }
  attempt<address_error>([&] {
    const std::string list = wallet::replacing(text, "$", "3PUNyaW7M55oKWJ3kDukwk9bsKvryra15j");
    for (const listed_address& each : read_address_list(list, 100)) require(each.line > 0);
  });
}

}  // namespace dovetail::fuzz
