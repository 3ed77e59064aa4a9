// The command line as a newcomer types it.

#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include "tests/end_to_end/scene.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test::first_contact {
namespace {

rig::outcome typed(const rig::arguments& words) { return rig::run(rig::dovetail_command(words)); }

std::string binary() { return rig::dovetail_command({}).front(); }

/// What bash offers for a tab at the end of `line`.
std::string offers_for(const std::string& line) {
  return rig::run({"bash", "-c",
                   R"(source tools/packaging/completion/dovetail; COMP_LINE="dovetail $1"
                      COMP_POINT=${#COMP_LINE}; _dovetail "$0"; echo -n "${COMPREPLY[*]}")",
                   binary(), line})
      .out;
}

}  // namespace

TEST_CASE("options may come before the command, which may be in any case") {
  scene run;
  simnode::miner chain{"bch-regtest", 1};
  const auto node = serve(chain, chain.extend(simnode::genesis_id, 5));
  const auto synced = rig::sync(run.database, {node.node_argument("home")});
  CHECK(lines_with(synced.err, {"home: synced to height 5, with 6 blocks saved"}) == 1);

  const std::string file = run.database;
  // The tip's age changes from one command to the next.
  const auto timeless = [](const rig::arguments& words) {
    auto status = nlohmann::json::parse(typed(words).out);
    status["nodes"][0].erase("tip_age_seconds");
    return status;
  };
  const auto expected = timeless({"admin", "status", "--db", file, "--json"});
  REQUIRE(expected["nodes"][0]["tip_height"] == 5);
  for (const rig::arguments& words : {rig::arguments{"status", "--db", file, "--json"},
                                      {"--db", file, "--json", "status"},
                                      {"--json", "--db=" + file, "Admin", "STATUS"},
                                      {"admin", "--db", file, "status", "--json"}}) {
    CHECK(timeless(words) == expected);
  }
  CHECK(typed({"--node", "home", "--db", file, "block", "3"}).out ==
        typed({"block", "3", "--db", file}).out);
  CHECK_MESSAGE(
      lines_with(typed({"--db", "status", "block", "3"}).err, {"status does not exist"}) == 1,
      "a value is never taken for a command");
  CHECK(typed({"help", "admin", "node"}).out == typed({"admin", "node", "--help"}).out);
  CHECK(typed({"version"}).out == typed({"--version"}).out);
}

TEST_CASE("a mistyped command or option is answered with the nearest") {
  const std::vector<std::pair<rig::arguments, std::string>> mistakes{
      {{"stauts"}, "there is no command \"stauts\"; did you mean 'dovetail status'?"},
      {{"--db", "x", "adress", "y"}, "did you mean 'dovetail address'?"},
      {{"watch"}, "did you mean 'dovetail admin watch'?"},
      {{"admin", "forget", "x"}, "did you mean 'dovetail admin node forget'?"},
      {{"frobnicate"}, "see 'dovetail --help'"},
      {{"block", "1", "--jsno"},
       "'dovetail block' has no option \"--jsno\"; did you mean '--json'?"},
      {{"run", "--conifg=a.toml"}, "did you mean '--config'?"},
      {{"sql", "SELECT", "1"}, "\"1\" is more than 'dovetail sql' takes"},
      {{"--verison"}, "did you mean '--version'?"},
      {{"--db", "x"}, "\"--db\" needs a command"}};
  for (const auto& [words, message] : mistakes) {
    const rig::outcome ended = typed(words);
    const std::string seen = ended.err + " should have: " + message;
    CAPTURE(seen);
    CHECK(ended.status == 2);
    CHECK(lines_with(ended.err, {message}) == 1);
  }
}

TEST_CASE("bash completes commands and their options, and leaves values to file names") {
  CHECK(offers_for("d") == "demo doctor");
  CHECK(offers_for("admin node ") == "add remove forget");
  CHECK(offers_for("--db x.db admin re") == "resume rescan");
  CHECK(offers_for("run --node a:b:1:c --until") == "--until-synced --until-settled");
  CHECK(offers_for("--db ").empty());
  CHECK(offers_for("backup ").empty());
}

TEST_CASE("the manual page is sound roff, with the commands, options and examples as typed") {
  if (!available(rig::is_installed("groff"), "groff")) return;
  const auto page = std::filesystem::path{binary()}.replace_filename("dovetail.1.gz");
  const auto shown = rig::run(
      {"bash", "-c", R"(zcat "$0" | groff -man -ww -Tutf8 -P-cbou -rLL=200n)", page.string()});
  CHECK(shown.err.empty());
  for (const char* text :
       {"dovetail admin node forget NAME", "dovetail address [ADDRESS]", "--hex-prefix PREFIX",
        R"(or '\x', for PostgreSQL)", "dovetail sql 'PRAGMA table_xinfo(chain_output)'"}) {
    CAPTURE(text);
    CHECK(lines_with(shown.out, {text}) == 1);
  }
}

TEST_CASE("watch wraps an error that is wider than the screen") {
  scene run;
  const auto closed = simnode::reserve_port();
  run.start({fmt::format("gone:127.0.0.1:{}:bch-regtest", simnode::local_port(closed))});
  run.await_log({"cannot connect"});
  rig::child_process terminal{{"script", "--quiet", "--flush", "/dev/null", "--command",
                               fmt::format("stty cols 40 rows 30; exec '{}' admin watch --db '{}'",
                                           binary(), run.database.string())}};
  run.await("the end of the error", [&] {
    return terminal.out().find("bch-regtest)\r\n") != std::string::npos &&
           lines_with(terminal.out(), {"18444"}) > 0;
  });
  std::istringstream screen{terminal.out()};
  int continued = 0;
  for (std::string row; std::getline(screen, row);) {
    const auto is_plain = [](unsigned char letter) { return letter < 0x80 && letter != 0x1b; };
    if (std::ranges::all_of(row, is_plain)) CHECK(row.size() <= 40 + std::strlen("\r"));
    continued += row.starts_with("    ") ? 1 : 0;
  }
  CHECK(continued >= 3);
}

TEST_CASE("hex gets a prefix on request, in every form of output") {
  scene run;
  simnode::miner chain{"bch-regtest", 1};
  const auto node = serve(chain, chain.extend(simnode::genesis_id, 1));
  rig::sync(run.database, {node.node_argument("home")});
  const auto printed = [&](const rig::arguments& form) {
    return typed(rig::joined(
        {"sql", "SELECT x'1e10' a, x'' b, NULL c, '1e10' d", "--db", run.database}, form));
  };
  CHECK(printed({"--csv"}).out == "a,b,c,d\n1e10,\"\",,1e10\n");
  CHECK(printed({"--csv", "--hex-prefix", "0x"}).out == "a,b,c,d\n0x1e10,0x,,1e10\n");
  CHECK(printed({"--csv", "--hex-prefix", "\\x"}).out == "a,b,c,d\n\\x1e10,\\x,,1e10\n");
  CHECK(nlohmann::json::parse(printed({"--json", "--hex-prefix", "0x"}).out)[0]["a"] == "0x1e10");
  CHECK(lines_with(printed({"--hex-prefix", "0x"}).out, {"0x1e10", "NULL"}) == 1);
  const rig::outcome unquoted = printed({"--csv", "--hex-prefix", "x"});
  CHECK(unquoted.status == 2);
  CHECK(lines_with(unquoted.err, {"in quotes"}) == 1);

  const rig::outcome overflow =
      typed({"sql", "SELECT sum(9223372036854775807) FROM block", "--db", run.database.string()});
  CHECK(lines_with(overflow.err, {"integer overflow", "exact_sum"}) == 1);
}

#ifdef __x86_64__
TEST_CASE("a processor without SHA instructions writes a store that verifies") {
  if (!available(rig::is_installed("qemu-x86_64"), "qemu-x86_64")) return;
  scene run;
  simnode::miner chain{"btc-regtest", 1, simnode::features::segwit()};
  const auto tip = chain.extend(simnode::genesis_id, 20, {.transactions = 50});
  const simnode::server node{simnode::network_named("btc-regtest"), chain.tree(), tip, {}};
  // On this model, any of those instructions ends the process.
  const auto ended = rig::run(rig::joined(
      {"qemu-x86_64", "-cpu", "Nehalem"},
      rig::run_command(run.database, {node.node_argument("home")}, {"--until-settled"})));
  REQUIRE_MESSAGE(ended.status == 0, ended.err);
  CHECK(run.tables.chain("home") == hashes_to(*chain.tree(), tip));
  run.check_verifies();
}
#endif

}  // namespace dovetail::test::first_contact
