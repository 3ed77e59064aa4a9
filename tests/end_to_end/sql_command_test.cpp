// `dovetail sql` as it is typed: its parameters, its scripts and its terminal.

#include <fmt/format.h>

#include "tests/end_to_end/scene.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {
namespace {

struct sql_scene : scene {
  sql_scene() {
    simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
    const auto node = serve(chain, chain.extend(simnode::genesis_id, 4, {.transactions = 300}));
    rig::sync(database, {node.node_argument("home")});
  }

  rig::outcome sql(const rig::arguments& words) const {
    return rig::run(rig::dovetail_command(rig::joined({"sql", "--db", database}, words)));
  }
};

}  // namespace

TEST_CASE_FIXTURE(sql_scene, "a parameter's form gives its type") {
  const std::string digits(64, '1');
  const std::map<std::string, std::string> forms{{"v=170", "170"},
                                                 {":v = -3", "-3"},
                                                 {"v=2,500", "2500"},
                                                 {"v=0.5", "0.5"},
                                                 {"v=NULL", "NULL"},
                                                 {"v=home", "'home'"},
                                                 {"v=2026-01-31", "'2026-01-31'"},
                                                 {"v='170'", "'170'"},
                                                 {"v=a=b'; --", "'a=b''; --'"},
                                                 {"v=", "''"},
                                                 {"v=0x", "X''"},
                                                 {"v=0X6a", "X'6A'"},
                                                 {"v=x'6a'", "X'6A'"},
                                                 {"v=\\x6a", "X'6A'"},
                                                 {"v=" + digits, "X'" + digits + "'"}};
  for (const auto& form : forms) {
    const auto ended = sql({"SELECT quote(:v) AS v", "--json", "--param", form.first});
    REQUIRE_MESSAGE(ended.status == 0, ended.err);
    CHECK(nlohmann::json::parse(ended.out)[0]["v"] == form.second);
  }
  for (const char* slip : {"v", "v=0x6", "v=2,5", "v=99999999999999999999", "w=1"}) {
    const auto ended = sql({"SELECT :v", "--param", slip});
    CHECK(ended.status == 2);
    CHECK(lines_with(ended.err, {"--param"}) == 1);
  }
  CHECK(sql({"SELECT :v", "--param", "v=1", "--param", "v=2"}).status == 2);
  CHECK(lines_with(sql({"SELECT 1", "--param", "v=1"}).err, {"no parameter :v"}) == 1);
}

TEST_CASE_FIXTURE(sql_scene, "a script prints each result as text, but only one as JSON or CSV") {
  const std::string script = "SELECT 1 AS a; SELECT 2 AS b";
  CHECK(sql({script}).out == "a\n1\n\nb\n2\n");
  const auto ended = sql({script, "--csv"});
  CHECK(ended.status == 2);
  CHECK(ended.out == "a\n1\n");
}

TEST_CASE_FIXTURE(sql_scene, "a long scan shows its progress on a terminal, and only there") {
  if (!available(rig::is_installed("script"), "script, of util-linux")) return;
  const rig::arguments endless = rig::dovetail_command(
      {"sql", "--db", database, "SELECT count(*) FROM tx a, tx b, chain_transaction c"});
  rig::child_process piped{endless};
  REQUIRE(rig::wait_until([&] { return !piped.err().empty(); }));
  const std::string typed = fmt::format("exec '{}' </dev/null", fmt::join(endless, "' '"));
  rig::child_process terminal{{"script", "-qfc", typed, "/dev/null"}};
  CHECK(rig::wait_until([&] { return lines_with(terminal.out(), {"reading", "%, after"}) > 0; }));
  terminal.stop(SIGTERM);
  CHECK(piped.stop(SIGINT).err.find('%') == std::string::npos);
}

TEST_CASE("the extension has the chain's tables and the functions") {
  if (!available(rig::is_installed("sqlite3"), "the sqlite3 shell")) return;
  const sql_scene synced;
  const std::string query =
      "SELECT count(*) || ' ' || median(weight) || ' ' || percentile(fee_satoshis, 90) || ' ' ||"
      " count(spent_by) || ' ' || hex(sha256(max(script_pushes(locking_bytecode)))) AS v"
      " FROM chain_transaction JOIN tx ON hash = transaction_hash"
      " JOIN chain_output USING (transaction_hash)";
  const auto library = std::filesystem::path{rig::dovetail_command({})[0]}.replace_extension(".so");
  const auto shell =
      rig::run({"sqlite3", "-readonly", synced.database, ".load " + library.string(), query});
  CHECK(shell.out == rig::sql_rows(synced.database, query)[0]["v"].get<std::string>() + "\n");
}

}  // namespace dovetail::test
