#include "config/networks.hpp"

#include <algorithm>
#include <map>

#include "config/settings.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

struct address_rules {
  chain_family family;
  std::uint8_t p2pkh_version;
  std::vector<std::uint8_t> p2sh_versions;
  std::string_view prefix;
};

/// `magic` reads in wire order.
network builtin(std::string_view name, std::uint32_t magic, std::uint16_t port, int max_block_mb,
                const address_rules& addresses, std::string_view genesis) {
  const auto magic_byte = [magic](int shift) { return static_cast<std::uint8_t>(magic >> shift); };
  return {.name = std::string{name},
          .family = addresses.family,
          .magic = {magic_byte(24), magic_byte(16), magic_byte(8), magic_byte(0)},
          .default_port = port,
          .genesis = hash256::parse(genesis).value(),
          .max_block_bytes = max_block_mb * megabyte,
          .p2pkh_version = addresses.p2pkh_version,
          .p2sh_versions = addresses.p2sh_versions,
          .address_prefix = std::string{addresses.prefix},
          // Test networks may go without a block for days.
          .max_tip_age_hours = name.ends_with("-mainnet") ? 24 : 0};
}

/// Testnet4 and chipnet share magic and genesis, and have parted by this height.
network with_landmark(network net, std::string_view hash_prefix) {
  net.landmark_height = 115'252;
  net.landmark_prefix = hash_prefix;
  return net;
}

std::vector<network> make_builtin_networks() {
  using enum chain_family;
  constexpr auto mainnet = "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f";
  constexpr auto testnet3 = "000000000933ea01ad0ee984209779baaec3ced90fa3f408719526f8d77f4943";
  constexpr auto regtest = "0f9188f13cb7b2c71f2a335e3a4fc328bf5beb436012afca590b1a11466e2206";
  constexpr auto bch_testnet4 = "000000001dd410c49a788668ce26751718cc797474d3152a5fc073dd44fd9f7b";
  const address_rules bch_test{bch, 111, {196}, "bchtest"};
  const address_rules btc_test{btc, 111, {196}, "tb"};
  return {
      builtin("bch-mainnet", 0xe3e1f3e8, 8333, 32, {bch, 0, {5}, "bitcoincash"}, mainnet),
      builtin("bch-testnet3", 0xf4e5f3f4, 18333, 32, bch_test, testnet3),
      with_landmark(builtin("bch-testnet4", 0xe2b7daaf, 28333, 2, bch_test, bch_testnet4),
                    "00000000ae25e85d"),
      with_landmark(builtin("bch-chipnet", 0xe2b7daaf, 48333, 2, bch_test, bch_testnet4),
                    "00000000040ba964"),
      builtin("bch-scalenet", 0xc3afe1a2, 38333, 256, bch_test,
              "00000000e6453dc2dfe1ffa19023f86002eb11dbb8e87d0291a4599f0430be52"),
      builtin("bch-regtest", 0xdab5bffa, 18444, 32, {bch, 111, {196}, "bchreg"}, regtest),
      builtin("btc-mainnet", 0xf9beb4d9, 8333, 4, {btc, 0, {5}, "bc"}, mainnet),
      builtin("btc-testnet3", 0x0b110907, 18333, 4, btc_test, testnet3),
      builtin("btc-testnet4", 0x1c163f28, 48333, 4, btc_test,
              "00000000da84f2bafbbc53dee25a72ae507ff4914b867c565be350b0da8bf043"),
      builtin("btc-signet", 0x0a03cf40, 38333, 4, btc_test,
              "00000008819873e925422c1ff0f99f7cc9bbb232af63a077a480a3633bee1ef6"),
      builtin("btc-regtest", 0xfabfb5da, 18444, 4, {btc, 111, {196}, "bcrt"}, regtest),
      builtin("ltc-mainnet", 0xfbc0b6db, 9333, 4, {ltc, 48, {50, 5}, "ltc"},
              "12a765e31ffd4059bada1e25190f6e98c99d9714d334efa41a195a7e7e04bfe2"),
      builtin("ltc-testnet", 0xfdd2c8f1, 19335, 4, {ltc, 111, {58, 196}, "tltc"},
              "4966625a4b2851d9fdee139e56211a0d88575f59ed816ff5e6a63deb4e3e29a0"),
      builtin("ltc-regtest", 0xfabfb5da, 19444, 4, {ltc, 111, {58, 196}, "rltc"},
              "530827f38f93b43ed12af0b3ad25a288dc02ed74d6d7857862df51fc56c416f9"),
  };
}

}  // namespace

const std::vector<network>& builtin_networks() {
  static const std::vector<network> networks = make_builtin_networks();
  return networks;
}

std::optional<block_height> first_token_height(const network& net) {
  static const std::map<std::string_view, block_height> activations{{"bch-mainnet", 792'773},
                                                                    {"bch-testnet3", 1'552'788},
                                                                    {"bch-testnet4", 148'044},
                                                                    {"bch-chipnet", 121'957},
                                                                    {"bch-scalenet", 10'007}};
  if (net.family != chain_family::bch) return std::nullopt;
  const auto found = activations.find(net.name);
  return found == activations.end() ? 0 : found->second;
}

const network* find_network(std::string_view name, const std::vector<network>& networks) {
  const auto found = std::ranges::find(networks, to_lower(name), &network::name);
  return found == networks.end() ? nullptr : &*found;
}

}  // namespace dovetail::config
