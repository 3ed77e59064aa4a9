#include <fmt/format.h>

#include "tests/end_to_end/scene.hpp"

namespace dovetail::test::doctor {
namespace {

using nlohmann::json;

struct checkup {
  checkup(const scene& run, const rig::arguments& more, const rig::arguments& wrapper = {}) {
    const rig::outcome ended = rig::run(rig::joined(
        wrapper,
        rig::dovetail_command(rig::joined({"doctor", "--json", "--db", run.database}, more))));
    REQUIRE_MESSAGE(!ended.out.empty(), ended.err);
    report = json::parse(ended.out);
    CHECK(ended.status == (report["ready"] == true ? 0 : 1));
  }

  /// Each finding of that check, as "level: text".
  static std::string said(const json& findings, const std::string& check) {
    std::string text;
    for (const json& each : findings) {
      if (each["check"] != check) continue;
      text += each["level"].get<std::string>() + ": " + each["text"].get<std::string>() + '\n';
    }
    return text;
  }
  std::string node(const std::string& check, std::size_t which = 0) const {
    return said(report["nodes"][which]["findings"], check);
  }
  std::string machine(const std::string& check) const { return said(report["machine"], check); }
  std::string lines() const { return report["nodes"][0]["lines_to_add"].dump(); }
  /// The line that opens a port with Dovetail's permissions, in quotes.
  std::string binding() const {
    const std::string address = report["nodes"][0]["address_to_use"];
    CHECK(address.starts_with("127.0.0.1:"));
    return "\"whitebind=noban,mempool,relay,forcerelay@" + address + '"';
  }

  json report;
};

void expect(const std::string& text, const std::vector<std::string>& words) {
  CHECK_MESSAGE(lines_with(text, words) == 1, text);
}

struct clinic : scene {
  simnode::miner chain{"bch-regtest", 1};
  simnode::block_id tip = chain.extend(simnode::genesis_id, 600, {.transactions = 3});
};

}  // namespace

TEST_CASE_FIXTURE(clinic, "doctor: a sound setup passes, and nothing is written") {
  SUBCASE("a long chain is sampled") {}
  SUBCASE("large blocks are weighed unread") {
    tip = chain.extend(simnode::genesis_id, 2, {.bytes = 400'000});
  }
  auto node = serve(chain, tip,
                    {.whitelisted = true, .granted = {.forcerelay = true}, .bloom_service = false});
  // An empty mempool is listed in silence, which shows no permission.
  node.with([](simnode::node& own) {
    own.add_transaction(transaction{.inputs = {{{{{1}}, 0}}}, .outputs = {{1, {0x51}}}});
  });
  const checkup result{*this, {"--node", node.node_argument("home"), "--http", "0"}};
  CHECK(result.report["ready"] == true);
  for (const char* check : {"connection", "network", "pruning", "permissions", "broadcasts"})
    expect(result.node(check), {"ok: "});
  expect(result.node("tip"), {fmt::format("ok: height {},", chain[tip].height)});
  CHECK(result.lines() == "[]");
  for (const char* check : {"database", "file system", "disk", "descriptors", "port"})
    expect(result.machine(check), {"ok: "});
  CHECK(is_empty(database.parent_path()));

  rig::sync(database, {node.node_argument("home")});
  const json stored = rig::sql_rows(database, "SELECT sum(size_bytes) / 1e3 AS kb FROM block");
  const std::string disk = result.machine("disk");
  const std::string before = "the ledger takes ";
  CHECK(std::stod(disk.substr(disk.find(before) + before.size())) ==
        doctest::Approx(0.145 * stored[0]["kb"].get<double>()).epsilon(0.1));
}

TEST_CASE_FIXTURE(clinic, "doctor: permissions are told from how the mempool is listed") {
  using namespace std::chrono_literals;
  const auto payments = chain.loose_payments(tip, 100);
  enum class pool { empty, still, busy };
  const auto checked = [&](const simnode::permissions& granted, pool kind) {
    auto node =
        serve(chain, tip, {.granted = granted, .bloom_service = false, .relay_delay = 500ms});
    const std::jthread payer{[&](const std::stop_token& stop) {
      for (std::size_t i = 0; kind != pool::empty && i < (kind == pool::busy ? 100 : 1); ++i) {
        if (stop.stop_requested()) return;
        node.with([&](simnode::node& own) { own.add_transaction(payments.at(i)); });
        std::this_thread::sleep_for(300ms);
      }
    }};
    return checkup{*this, {"--node", node.node_argument("home")}};
  };
  const checkup none = checked({}, pool::still);
  expect(none.node("permissions"), {"warning", "lacks mempool, noban, forcerelay"});
  CHECK(none.lines() == '[' + none.binding() + ']');
  expect(checked({.mempool = true}, pool::still).node("permissions"),
         {"warning", "has mempool;", "lacks noban, forcerelay", "late"});
  expect(checked({.noban = true}, pool::busy).node("permissions"),
         {"warning", "has noban;", "lacks mempool, forcerelay", "missed"});
  expect(checked({.noban = true, .forcerelay = true}, pool::empty).node("permissions"),
         {"unknown", "has forcerelay;", "to show mempool, noban"});
  const checkup usual = checked({.noban = true, .mempool = true}, pool::still);
  expect(usual.node("permissions"), {"ok: ", "has mempool, noban;", "lacks forcerelay"});
  CHECK(usual.lines() == '[' + usual.binding() + ']');
}

TEST_CASE_FIXTURE(clinic, "doctor: a server that broadcasts without RPC is told what that costs") {
  const auto node = serve(chain, tip, {.bloom_service = false});
  const checkup result{*this,
                       rig::joined({"--node", node.node_argument("home"), "--http", "0"},
                                   rig::with_settings(database, "[scan]\nstart_height = 500\n"))};
  expect(result.node("broadcasts"),
         {"warning", "set rpc", "without forcerelay", "broadcast.allow_unknown_fee"});
}

TEST_CASE_FIXTURE(clinic,
                  "doctor: a server that shuts wallets out, or lets strangers in, is named") {
  const auto node = serve(chain, tip);
  const auto with = [&](const std::string& settings) {
    return rig::joined({"--node", node.node_argument("home")},
                       rig::with_settings(database, settings));
  };
  for (const std::string setting : {"start_height", "keep_blocks"}) {
    const std::string partial = fmt::format("scan.{} = 500\n[electrum]\ntcp = 0\n", setting);
    expect(checkup{*this, with(partial)}.machine("wallets"), {"problem", "no wallet", setting});
    CHECK(checkup{*this, with(partial + "allow_partial = true")}.machine("wallets").empty());
  }
  expect(checkup{*this, with("http.listen = '0.0.0.0:0'")}.machine("broadcast"),
         {"warning", "no password"});
  CHECK(checkup{*this, with("http = {listen = '0.0.0.0:0', broadcast = false}")}
            .machine("broadcast")
            .empty());
  CHECK(checkup{*this, with("http.listen = 0")}.machine("broadcast").empty());

  const std::string pem = database.parent_path() / "own.pem";
  REQUIRE(rig::run({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=a",
                    "-days", "3", "-keyout", pem + ".key", "-out", pem})
              .status == 0);
  const std::string secured = fmt::format(
      "scan.start_height = 500\nelectrum = {{tls = 0, certificate = '{0}', key = '{0}.key'}}", pem);
  expect(checkup{*this, with(secured)}.machine("certificate"), {"warning", "expires in"});
  start({node.node_argument("home")}, rig::with_settings(database, secured));
  await_log({"can serve no wallet"});
  await_log({"own.pem expires in"});
}

TEST_CASE_FIXTURE(clinic, "doctor: a pruned node is a warning only if nothing makes up for it") {
  const auto pruned = serve(chain, tip, {.pruned = true, .bloom_service = false});
  const auto full = serve(chain, chain.extend(tip, 20), {.bloom_service = false});
  const rig::arguments alone{"--node", pruned.node_argument("small")};
  expect(checkup{*this, alone}.node("pruning"), {"warning", "start_height = 313"});
  const auto from_there = rig::with_settings(database, "[scan]\nstart_height = 313\n");
  expect(checkup{*this, rig::joined(alone, from_there)}.node("pruning"), {"ok: "});
  const checkup both{*this, rig::joined(alone, {"--node", full.node_argument("large")})};
  expect(both.node("pruning"), {"ok: ", "another node"});
  expect(both.node("tip"), {"warning", "at height 600 it is behind"});
  expect(both.node("tip", 1), {"ok: height 620"});
}

TEST_CASE_FIXTURE(clinic, "doctor: each trouble of a node is named") {
  const auto checked = [&](simnode::behaviour acts, const std::string& settings = "") {
    acts.bloom_service = false;
    const auto node = serve(chain, tip, acts);
    return checkup{*this, rig::joined({"--node", node.node_argument("home")},
                                      rig::with_settings(database, settings))};
  };
  expect(checked({}, "[network.bch-regtest]\nmax_tip_age_hours = 1\n").node("tip"),
         {"warning", "behind", "days old"});
  expect(checked({.syncing = simnode::initial_sync::ignores_getheaders}).node("network"),
         {"warning", "no headers"});
  expect(checked({.first_on_disk = 100}).node("pruning"), {"warning", "withheld"});
  expect(checked({}, fmt::format("[network.bch-regtest]\ngenesis_hash = \"{:064}\"\n", 7))
             .node("network"),
         {"problem", "genesis"});
  const checkup wrong = checked({.misbehaves = simnode::fault::wrong_magic});
  expect(wrong.node("connection"), {"problem", "network"});
  CHECK(wrong.report["ready"] == false);

  const auto closed = simnode::reserve_port();
  const checkup gone{
      *this, {"--node", fmt::format("home:127.0.0.1:{}:bch-regtest", simnode::local_port(closed))}};
  expect(gone.node("connection"), {"problem", "cannot connect"});
  CHECK(gone.lines() == R"(["listen=1",)" + gone.binding() + ']');
  expect(gone.machine("disk"), {"unknown"});
}

TEST_CASE_FIXTURE(clinic, "doctor: each trouble of the machine is named") {
  const auto node = serve(chain, tip, {.bloom_service = false});
  const rig::arguments home{"--node", node.node_argument("home")};
  const checkup taken{*this, rig::joined(home, {"--http", std::to_string(node.port())})};
  expect(taken.machine("port"), {"problem", "in use"});
  CHECK(taken.report["ready"] == false);
  const auto tls = rig::with_settings(
      database, "[electrum]\ntls = 0\ncertificate = \"none.pem\"\nkey = \"none.pem\"\n");
  expect(checkup{*this, rig::joined(home, tls)}.machine("port"), {"problem", "none.pem"});
  const rig::arguments few_files{"bash", "-c", "ulimit -n 256; exec \"$@\"", "-"};
  expect(checkup{*this, rig::joined(home, {"--http", "0"}), few_files}.machine("descriptors"),
         {"warning", "ulimit -n"});

  rig::sync(database, {node.node_argument("home")});
  expect(checkup{*this, home}.machine("database"), {"ok: ", "can be opened"});
  const std::string renamed = fmt::format("home:127.0.0.1:{}:ltc-regtest", node.port());
  expect(checkup{*this, {"--node", renamed}}.machine("database"), {"problem", "another name"});
  database = directory / "absent" / "dovetail.db";
  expect(checkup{*this, home}.machine("database"), {"problem", "cannot write"});
}

TEST_CASE("doctor: its lines cure a real node, and a wrong RPC login is named") {
  for (const rig::node_program& program : node_programs()) {
    const scene run;
    rig::real_node node{program, run.directory / "node", {"-peerbloomfilters=0", "-blocksonly"}};
    node.mine(3);
    std::string address = node.address();
    const auto checked = [&](const std::string& login) {
      return checkup{
          run,
          rig::with_settings(run.database,
                             fmt::format("[[node]]\nname = 'home'\naddress = '{}'\nnetwork = '{}'\n"
                                         "rpc = 'http://127.0.0.1:{}'\n{}\n",
                                         address, program.network, node.rpc_port(), login))};
    };
    const checkup before = checked("rpc_user = 'me'\nrpc_password = 'secret'");
    expect(before.node("rpc"), {"warning", "login is refused"});
    CHECK(before.report.dump().find("secret") == std::string::npos);
    const json& lines = before.report["nodes"][0]["lines_to_add"];
    REQUIRE(lines.size() == 2);
    CHECK(lines[0] == "blocksonly=0");

    // The advised port may be taken on this machine.
    const auto own_port = simnode::reserve_port();
    address = fmt::format("127.0.0.1:{}", simnode::local_port(own_port));
    const std::string binding = lines[1];
    const rig::arguments cures{"-blocksonly=0",
                               '-' + binding.substr(0, binding.find('@') + 1) + address};
    node.stop();
    node.start(cures);
    const checkup after = checked(fmt::format("rpc_cookie = '{}'", node.cookie_file().string()));
    for (const json& each : after.report["nodes"][0]["findings"])
      CHECK_MESSAGE(each["level"] == "ok", each.dump());
    expect(after.node("permissions"), {"has mempool, noban, forcerelay"});
    CHECK(after.lines() == "[]");
  }
}

}  // namespace dovetail::test::doctor
