#include <doctest/doctest.h>

#include "config/load.hpp"
#include "config/networks.hpp"
#include "messages/chain/block.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;

namespace {

constexpr const char* trusted_nodes = "CHAINGRAPH_TRUSTED_NODES";
constexpr const char* genesis_blocks = "CHAINGRAPH_GENESIS_BLOCKS";
constexpr const char* buffer_size = "CHAINGRAPH_BLOCK_BUFFER_TARGET_SIZE_MB";
constexpr const char* block_sizes = "CHAINGRAPH_MAX_BLOCK_SIZES";

config::settings load_environment(const config::environment_map& environment) {
  return config::load({.environment = environment});
}

void check_environment_error(const config::environment_map& environment, const char* message) {
  CHECK_THROWS_WITH_AS(load_environment(environment), doctest::Contains(message), config::error);
}

std::string described(const config::node_settings& node) {
  return node.name + " " + to_string(node.address) + " " + node.network.name +
         (node.pruned ? " pruned" : "");
}

std::string described(std::string_view text) {
  return described(config::parse_node(text, config::builtin_networks()));
}

void check_node_error(std::string_view text, const char* message) {
  CHECK_THROWS_WITH_AS(described(text), doctest::Contains(message), config::error);
}

block block_after(const hash256& previous) {
  block result{.header = {.previous = previous}};
  result.transactions.push_back({.inputs = {{outpoint::null()}}, .outputs = {{}}});
  result.update_merkle_root();
  return result;
}

}  // namespace

TEST_CASE("a node is read in all its spellings") {
  CHECK(described("a:127.0.0.1:8333:bch-mainnet") == "a 127.0.0.1:8333 bch-mainnet");
  CHECK(described(" a : localhost : 1 : LTC-Regtest ") == "a localhost:1 ltc-regtest");
  CHECK(described("a:[::1]:8333:mainnet") == "a [::1]:8333 bch-mainnet");
  CHECK(described("a:[fe80::1%eth0]:chipnet") == "a [fe80::1%eth0]:48333 bch-chipnet");
  CHECK(described("a:h:ltc-mainnet") == "a h:9333 ltc-mainnet");
  CHECK(described("a:h::testnet") == "a h:28333 bch-testnet4");
  CHECK(described("a:h:1:btc-mainnet-Pruned") == "a h:1 btc-mainnet pruned");
  CHECK(described("a:h:1:E3E1F3E8-pruned") == "a h:1 bch-mainnet pruned");
}

TEST_CASE("a shared magic is settled by the port, then the node's name, or else refused") {
  CHECK(described("a:h:48333:e2b7daaf") == "a h:48333 bch-chipnet");
  CHECK(described("my-chipnet:h:1:e2b7daaf") == "my-chipnet h:1 bch-chipnet");
  CHECK(described("a:h:1:e2b7daaf") == "a h:1 bch-testnet4");
  CHECK(described("a:h:19444:fabfb5da") == "a h:19444 ltc-regtest");
  check_node_error("a:h:1:fabfb5da", "both btc-regtest and ltc-regtest");
}

TEST_CASE("a malformed node is refused with what to change") {
  for (const char* text : {"", "a", "h:8333", "a:h:8333", "a:h:8333:"}) {
    check_node_error(text, "expected NAME:HOST:PORT:NETWORK");
  }
  check_node_error("127.0.0.1:8333:mainnet", "write HOST:PORT");
  check_node_error(":h:1:mainnet", "a node's name");
  check_node_error("a\x1b:h:1:mainnet", "unlike \"a\\x1b\"");
  check_node_error("a:::1:8333:mainnet", "brackets around an IPv6 address");
  check_node_error("a:[nope]:1:mainnet", "brackets hold an IPv6 address");
  check_node_error("a:tcp://h:1:mainnet", "no scheme");
  check_node_error("a:h:0:mainnet", "from 1 to 65535");
  check_node_error("a:h:1:deadbeef", "CHAINGRAPH_GENESIS_BLOCKS");
  check_node_error("a:h:1:dogecoin", "the choices are bch-mainnet,");
}

TEST_CASE("lists may have quotes, spaces, line ends and stray commas") {
  const config::settings loaded =
      load_environment({{trusted_nodes, "\" a:h:1:mainnet , ,b:h:2:chipnet,\"\r"},
                        {block_sizes, "mainnet: 64.0, e2b7daaf:8,"},
                        {buffer_size, " 64.0 "}});
  REQUIRE(loaded.nodes.size() == 2);
  CHECK(loaded.nodes[0].network.max_block_bytes == 64'000'000);
  CHECK(loaded.nodes[1].network.max_block_bytes == 8'000'000);
  CHECK(loaded.buffer.target_bytes == 64'000'000);
}

TEST_CASE("Chaingraph's default values work unchanged") {
  if (!test::have_chain_data()) return;
  const std::string genesis =
      "e3e1f3e8:" + to_hex(test::read_chain_data("genesis/bch-main.block")) + ",dab5bffa:" +
      to_hex(block_after(config::find_network("bch-testnet3")->genesis).serialize()) +
      ",e2b7daaf:" + to_hex(test::read_chain_data("genesis/bch-testnet4.block"));
  const config::settings loaded = load_environment(
      {{trusted_nodes,
        "bchn-testnet:127.0.0.1:28333:testnet4,bchn-chipnet:127.0.0.1:48333:chipnet"},
       {genesis_blocks, genesis},
       {buffer_size, ""}});
  CHECK(described(loaded.nodes.at(0)) == "bchn-testnet 127.0.0.1:28333 bch-testnet4");
  CHECK(described(loaded.nodes.at(1)) == "bchn-chipnet 127.0.0.1:48333 bch-chipnet");
  CHECK(loaded.networks.size() == config::builtin_networks().size());
  CHECK(loaded.buffer.target_bytes == config::buffer_settings{}.target_bytes);
}

TEST_CASE("a known genesis block settles a shared magic") {
  if (!test::have_chain_data()) return;
  const std::string genesis = to_hex(test::read_chain_data("genesis/ltc-regtest.block"));
  const config::settings loaded = config::load(
      {.nodes = {"a:h:1:fabfb5da"}, .environment = {{genesis_blocks, "fabfb5da:" + genesis}}});
  CHECK(described(loaded.nodes.at(0)) == "a h:1 ltc-regtest");
}

TEST_CASE("an unknown genesis block defines a network, named by its magic") {
  const block genesis = block_after({});
  const std::string raw = to_hex(genesis.serialize());
  const config::settings loaded =
      load_environment({{genesis_blocks, "DEADBEEF:" + raw + ",e3e1f3e8:" + raw},
                        {trusted_nodes, "a:h:1:deadbeef,b:h:2:mainnet,c:h:3:bch-mainnet"}});
  CHECK(loaded.nodes.at(0).network.name == "deadbeef");
  CHECK(loaded.nodes.at(0).network.genesis == genesis.hash());
  CHECK(loaded.nodes.at(1).network.genesis == genesis.hash());
  CHECK(loaded.nodes.at(2).network.genesis == config::find_network("bch-mainnet")->genesis);
}

TEST_CASE("commands that read know the environment's networks, and need none of its nodes") {
  setenv(genesis_blocks, ("deadbeef:" + to_hex(block_after({}).serialize())).c_str(), 1);
  setenv(trusted_nodes, "malformed", 1);
  const config::settings loaded = config::load_for_reading({}, {});
  unsetenv(genesis_blocks);
  unsetenv(trusted_nodes);
  CHECK(config::find_network("deadbeef", loaded.networks) != nullptr);
}

TEST_CASE("a bad variable is named with the entry at fault") {
  check_environment_error({{trusted_nodes, "a:h:1:mainnet,a:h:2:mainnet"}},
                          "CHAINGRAPH_TRUSTED_NODES: \"a:h:2:mainnet\": duplicate node name");
  check_environment_error({{buffer_size, "lots"}}, "_SIZE_MB: expected a number from 0.1");
  check_environment_error({{block_sizes, "mainnet=32"}}, "expected NETWORK:MB");
  check_environment_error({{genesis_blocks, "dead:00"}}, "8 hex digits");
  check_environment_error({{genesis_blocks, "deadbeef:0100"}}, "not a whole block");
  check_environment_error(
      {{genesis_blocks, "deadbeef:" + to_hex(block_after(sha256({})).serialize())}}, "no genesis");
}

TEST_CASE("the number of nodes is limited") {
  config::sources from;
  while (from.nodes.size() < config::nodes_max) {
    from.nodes.push_back(std::to_string(from.nodes.size()) + ":h:mainnet");
  }
  CHECK(config::load(from).nodes.size() == config::nodes_max);
  from.nodes.emplace_back("more:h:mainnet");
  CHECK_THROWS_WITH(config::load(from), doctest::Contains("at most 64 nodes"));
}

TEST_CASE("flags beat the environment, which beats the file") {
  const test::scratch_directory scratch;
  config::sources from{.file = scratch.write("d.toml", R"(
node = {name = "file", address = "h", network = "bch-mainnet"}
buffer.target_mb = 1
network.bch-mainnet.max_block_mb = 1)")};

  from.environment = {{buffer_size, "2"}, {block_sizes, "bch-mainnet:2"}, {trusted_nodes, ""}};
  CHECK(config::load(from).buffer.target_bytes == 2'000'000);
  CHECK(config::load(from).nodes.at(0).name == "file");
  CHECK(config::load(from).nodes.at(0).network.max_block_bytes == 2'000'000);

  from.environment[trusted_nodes] = "environment:h:mainnet";
  CHECK(config::load(from).nodes.at(0).name == "environment");

  from.nodes = {"flag:h:mainnet"};
  REQUIRE(config::load(from).nodes.size() == 1);
  CHECK(config::load(from).nodes.at(0).name == "flag");
}
