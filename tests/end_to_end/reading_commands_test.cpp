// The binary and the extension, as a user runs them, on a store that the test writes.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <csignal>

#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "storage/write/writer.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/rig/product.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::test {
namespace {

/// One node, "home", with 30 blocks of payments and tokens.
struct written_store {
  static constexpr block_height tip_height = 30;

  written_store() {
    writer.register_node("home", regtest);
    adopt(-1, chain.extend(simnode::genesis_id, tip_height, {.transactions = 20}));
  }

  /// Moves the node to `new_tip`, saving the blocks above `fork` except those in `left_out`.
  void adopt(block_height fork, simnode::block_id new_tip, height_range left_out = {}) {
    storage::write_batch batch{.chains = {{1, fork}}};
    for (const auto id : chain.tree()->branch(tip = new_tip)) {
      if (chain[id].height <= fork) continue;
      batch.chains[0].hashes.push_back(chain[id].hash);
      if (left_out.contains(chain[id].height)) continue;
      batch.blocks.push_back(storage::prepare_block(chain[id].share(), chain[id].height));
    }
    writer.commit(batch, std::chrono::system_clock::now());
  }

  rig::arguments command(const rig::arguments& words) const {
    return rig::joined(rig::dovetail_command(words), {"--db", file});
  }
  rig::outcome run(const rig::arguments& words) const { return rig::run(command(words)); }
  nlohmann::json ask(const rig::arguments& words) const {
    return rig::dovetail_json(rig::joined(words, {"--db", file}));
  }
  /// The command, with its standard output sent to `reader`.
  rig::outcome piped(const rig::arguments& words, const std::string& reader) const {
    return rig::run(rig::joined({"bash", "-o", "pipefail", "-c", "\"$@\" | " + reader, "bash"},
                                command(words)));
  }

  const network& regtest = *config::find_network("bch-regtest");
  scratch_directory folder;
  std::string file = folder / "chain.db";
  simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  storage::writer writer{file};
  simnode::block_id tip = simnode::genesis_id;
};

/// Each line of a stream as "event height".
std::vector<std::string> stream_events(const std::string& output) {
  std::vector<std::string> events;
  std::istringstream lines{output};
  for (std::string line; std::getline(lines, line);) {
    const auto row = nlohmann::json::parse(line);
    events.push_back(fmt::format("{} {}", row.at("event").get<std::string>(),
                                 row.value("height", row.value("first_height", -1))));
  }
  return events;
}

std::string extension_path() {
  return std::filesystem::path{rig::dovetail_command({})[0]}.replace_extension(".so");
}

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != text.npos;
}

}  // namespace

TEST_CASE_FIXTURE(written_store, "block, tx, address and token lead from one to the next") {
  CHECK(run({"block", "30", "--raw"}).out == to_hex(chain[tip].raw) + "\n");
  const std::string txid = ask({"block", chain[tip].hash.hex()})["transactions"][0];
  CHECK(mentions(to_hex(chain[tip].raw), run({"tx", "--raw", txid}).out.substr(0, 120)));

  const auto paid = ask({"tx", txid})["outputs"][0];
  const std::string address = paid["address"];
  CHECK(mentions(run({"tx", txid}).out, address));
  CHECK(mentions(run({"address", address}).out, txid));
  auto by_address = ask({"address", address});
  auto by_script = ask({"address", "--script", paid["locking_bytecode"]});
  // The clock may tick between the two.
  for (auto* answer : {&by_address, &by_script}) CHECK(answer->erase("tip_age_seconds") == 1);
  CHECK(by_address == by_script);

  const std::string category = chain.categories(tip).at(0).hex();
  const auto token = ask({"token", category});
  CHECK(token["supply"]["fungible_token_amount"] == token["genesis"]["fungible_token_amount"]);
  CHECK(mentions(run({"token", category}).out,
                 token["authhead"]["transaction_hash"].get<std::string>()));
  CHECK(mentions(run({"compare"}).out, chain[tip].hash.hex()));
}

TEST_CASE_FIXTURE(written_store, "a missing thing exits 1 and a bad question 2, with the cause") {
  struct refusal {
    rig::arguments words;
    int status;
    const char* cause;
  };
  for (const auto& each : std::vector<refusal>{
           {{"block", "31"}, 1, "ends at 30"},
           {{"tx", std::string(64, 'a')}, 1, "is not stored"},
           {{"token", std::string(64, 'a')}, 1, "no token"},
           {{"tx", "abc"}, 2, "64 hex digits"},
           {{"block", "1", "--node", "away"}, 2, "one of home"},
           {{"address"}, 2, "either an address or --script"},
           {{"address", "bitcoincash:qpm2qsznhks23z7629mms6s4cwef74vcwvy22gdx6a"},
            2,
            "bch-mainnet"},
           {{"blocks", "--follow", "--newest-first"}, 2, "forwards"},
           {{"sql", "SELECT nothing_of_the_kind FROM tx", "--json"}, 2, "no such column"},
           {{"sql", "DELETE FROM block"}, 2, "only reads"}}) {
    const auto ended = run(each.words);
    CAPTURE(ended.err);
    CHECK(ended.status == each.status);
    CHECK(mentions(ended.err, each.cause));
    CHECK(ended.out.empty());
  }
}

TEST_CASE_FIXTURE(written_store, "sql keeps amounts exact and text harmless in every format") {
  const std::string query =
      "SELECT 9223372036854775807 AS n, x'00ff' AS b, NULL AS z, '=1,\"' || char(27) AS t";
  CHECK(run({"sql", query}).out ==
        "                  n  b     z     t\n"
        "9223372036854775807  00ff  NULL  =1,\"\\x1b\n");
  CHECK(run({"sql", query, "--csv"}).out ==
        "n,b,z,t\n9223372036854775807,00ff,,\"'=1,\"\"\x1b\"\n");
  CHECK(run({"sql", query, "--json"}).out ==
        "[\n  {\"n\":9223372036854775807,\"b\":\"00ff\",\"z\":null,\"t\":\"=1,\\\"\\u001b\"}\n]\n");
  CHECK(ask({"sql", "SELECT 1 WHERE 0"}) == nlohmann::json::array());
}

TEST_CASE_FIXTURE(written_store, "a scan is announced, and Ctrl-C interrupts it") {
  rig::child_process endless{command({"sql", "SELECT count(*) FROM tx a, tx b, tx c, tx d"})};
  REQUIRE(rig::wait_until([&] { return mentions(endless.err(), "scans all of tx"); }));
  const auto& ended = endless.stop(SIGINT);
  CHECK(ended.status == 1);
  CHECK(ended.err.ends_with("dovetail: interrupted\n"));
}

TEST_CASE_FIXTURE(written_store, "streams run both ways and report gaps") {
  adopt(tip_height, chain.extend(tip, 3), {31, 32});
  const auto forwards = run({"blocks", "--from", "30", "--json"});
  CHECK(stream_events(forwards.out) == std::vector<std::string>{"block 30", "gap 31", "block 33"});
  CHECK(mentions(run({"blocks"}).err, "blocks 31-32 are not stored"));
  CHECK(stream_events(run({"transactions", "--newest-first", "--limit", "3", "--json"}).out) ==
        std::vector<std::string>{"transaction 33", "gap 31", "transaction 30", "transaction 30"});
  CHECK(stream_events(run({"transactions", "--to", "30", "--json"}).out).size() ==
        ask({"sql", "SELECT sum(transaction_count) AS n FROM block WHERE height <= 30"})[0]["n"]);
}

TEST_CASE_FIXTURE(written_store, "following reports the blocks that a reorganisation removes") {
  rig::child_process follower{
      command({"blocks", "--from", "29", "--to", "31", "--follow", "--json"})};
  REQUIRE(rig::wait_until([&] { return mentions(follower.out(), chain[tip].hash.hex()); }));
  adopt(28, chain.extend(chain.tree()->ancestor(tip, 28), 3));
  CHECK(stream_events(follower.wait().out) ==
        std::vector<std::string>{"block 29", "block 30", "removed 30", "removed 29", "block 29",
                                 "block 30", "block 31"});
}

TEST_CASE_FIXTURE(written_store, "a closed pipe ends a command quietly, even one that is waiting") {
  for (const auto& words :
       std::vector<rig::arguments>{{"transactions", "--json"},
                                   {"blocks", "--follow", "--from", "30"},
                                   {"sql", "SELECT zeroblob(999999)", "--csv"}}) {
    const auto ended = piped(words, "head -n 1");
    CHECK(ended.status == 0);
    CHECK(ended.err.empty());
  }
}

TEST_CASE_FIXTURE(written_store, "JSON that is printed in parts is one well laid out document") {
  const std::string txid = ask({"block", "30"})["transactions"][1];
  for (const rig::arguments& words : std::vector<rig::arguments>{
           {"address", "--script", to_hex(simnode::address_script(0)), "--amounts-as-strings"},
           {"address", "--script", "51"},
           {"block", "30"},
           {"block", "30", "--raw"},
           {"tx", txid}}) {
    const std::string printed = run(rig::joined(words, {"--json"})).out;
    CHECK(printed == nlohmann::ordered_json::parse(printed).dump(2) + "\n");
  }
}

TEST_CASE_FIXTURE(written_store,
                  "the extension gives the sqlite3 shell and Python the same tables") {
  const std::string query = fmt::format(
      "SELECT sum(value_satoshis) AS n FROM unspent_output WHERE locking_bytecode ="
      " address_to_bytecode('{}')",
      script_to_address(simnode::address_script(0), regtest).value());
  const std::int64_t balance = ask({"sql", query})[0]["n"];
  const std::string expected = fmt::format("{}\n", balance);

  if (available(rig::is_installed("sqlite3"), "the sqlite3 shell")) {
    const auto shell = rig::run({"sqlite3", "-readonly", file, ".load " + extension_path(), query});
    CHECK(shell.out == expected);
    CHECK(shell.err == "");
    const auto elsewhere =
        rig::run({"sqlite3", ":memory:", ".load " + extension_path(), "SELECT * FROM tx"});
    CHECK(mentions(elsewhere.err, "not a Dovetail database"));
  }
  // The system's own, since other builds often leave out extension loading.
  if (available(rig::is_installed("/usr/bin/python3"), "Python")) {
    const auto python = rig::run({"/usr/bin/python3", "-c",
                                  "import sqlite3, sys\n"
                                  "c = sqlite3.connect(sys.argv[1])\n"
                                  "c.enable_load_extension(True)\n"
                                  "c.load_extension(sys.argv[2])\n"
                                  "print(c.execute(sys.argv[3]).fetchone()[0])\n"
                                  "c.close()\n",
                                  file, extension_path(), query});
    CHECK(python.out == expected);
    CHECK(python.err == "");
  }
}

}  // namespace dovetail::test
