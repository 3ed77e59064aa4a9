// Each recipe of the manual, as it stands there, against what litecoind says of its own chain.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "tests/end_to_end/scene.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/recipes.hpp"
#include "tools/rig/postgres_cluster.hpp"

namespace dovetail::test {
namespace {

/// A chain of three days, with a block whose time goes back over midnight, every type of address,
/// and a stale block whose payment was mined again. Its figures all come from the node.
class analysed_chain {
public:
  using json = nlohmann::json;
  static constexpr std::int64_t day_seconds = 86'400;

  explicit analysed_chain(const std::filesystem::path& folder) : node{folder} {
    set_time(-day_seconds / 2);
    node.mine_to_wallet(6);
    node.mine(100);
    for (const char* type : {"legacy", "p2sh-segwit", "bech32", "bech32"}) {
      addresses.push_back(node.call("getnewaddress", {"", type}));
    }
    for (const std::int64_t since_midnight : {600, -600, 1200}) {
      set_time(since_midnight);
      mine_payments();
    }
    past_height = node.height();
    past_set = node.call("gettxoutsetinfo");
    past_holders = holders();
    node.call("setmocktime", {0});
    mine_payments();
  }

  static std::int64_t satoshis(const json& coins) {
    return std::llround(coins.get<double>() * 1e8);
  }
  static std::string day_of(std::time_t time) { return fmt::format("{:%F}", fmt::gmtime(time)); }

  json smallest_coin(const std::string& address) const {
    const std::vector<json> coins = node.call("listunspent", {1, 1000, json::array({address})});
    return std::ranges::min(coins, {}, [](const json& each) { return satoshis(each["amount"]); });
  }

  /// Spends the smallest coin of an address, and pays it back the rest.
  std::string spend_from(const std::string& address, std::int64_t fee,
                         json outputs = json::array()) {
    const json coin = smallest_coin(address);
    const std::int64_t left = satoshis(coin["amount"]) - fee;
    outputs.push_back({{address, fmt::format("{}.{:08}", left / 100'000'000, left % 100'000'000)}});
    const json draft = node.call("createrawtransaction", {json::array({coin}), outputs});
    return node.call(
        "sendrawtransaction",
        json::array({node.call("signrawtransactionwithwallet", json::array({draft}))["hex"]}));
  }

  /// Replaces the tip with a longer branch, which mines the same payments.
  void make_tip_stale() {
    stale_hash = node.call("getbestblockhash");
    node.call("invalidateblock", json::array({stale_hash}));
    node.mine(2);
  }

  json block(int height) const {
    return node.call("getblock", {node.call("getblockhash", {height}), 2});
  }
  /// Every transaction of the chain, with its `height`.
  std::vector<json> transactions() const {
    std::vector<json> all;
    for (int height = 0, tip = node.height(); height <= tip; ++height) {
      json whole = block(height);
      for (json& each : whole["tx"]) {
        each["height"] = height;
        all.push_back(std::move(each));
      }
    }
    return all;
  }

  /// The node's unspent outputs now, as the rows of a rich list.
  json holders() const {
    std::map<std::string, json> owners;
    json descriptors;
    for (const json& each : transactions()) {
      for (const json& output : each["vout"]) {
        const json& script = output["scriptPubKey"];
        const bool has_address = script.contains("addresses") && script["type"] != "pubkey";
        if (owners.emplace(script["hex"], has_address ? script["addresses"][0] : script["hex"])
                .second)
          descriptors.push_back(fmt::format("raw({})", script["hex"].get<std::string>()));
      }
    }
    std::map<std::string, std::int64_t> balances;
    const json scanned = node.call("scantxoutset", {"start", descriptors});
    for (const json& coin : scanned["unspents"])
      balances[coin["scriptPubKey"]] += satoshis(coin["amount"]);
    std::vector<json> rows;
    rows.reserve(balances.size());
    for (const auto& [script, held] : balances) rows.push_back({owners.at(script), held});
    std::ranges::stable_sort(rows, std::greater{},
                             [](const json& row) { return row[1].get<std::int64_t>(); });
    return rows;
  }

  /// By day: the blocks, their transactions and their fees.
  std::map<std::string, std::array<std::int64_t, 3>> days() const {
    std::map<std::string, std::array<std::int64_t, 3>> totals;
    totals[day_of(block(0)["time"])] = {1, 1, 0};
    for (int height = 1, tip = node.height(); height <= tip; ++height) {
      const json stats = node.call("getblockstats", {height});
      auto& day = totals[day_of(stats["time"])];
      day = {day[0] + 1, day[1] + stats["txs"].get<int>(), day[2] + stats["totalfee"].get<int>()};
    }
    return totals;
  }

  const std::int64_t midnight = (std::time(nullptr) / day_seconds - 2) * day_seconds;
  rig::litecoind node;
  std::vector<std::string> addresses;
  /// The last payment to all of them, and the last spend from the first bech32 address.
  std::string funding;
  std::string witness_spend;
  std::vector<std::string> data_carriers;
  int past_height = 0;
  json past_set;
  json past_holders;
  std::string stale_hash;

private:
  void set_time(std::int64_t since_midnight) {
    node.call("setmocktime", {midnight + since_midnight});
  }

  void mine_payments() {
    if (!funding.empty()) {
      spend_from(addresses[0], 3'000);
      data_carriers.push_back(spend_from(addresses[1], 5'000, json::array({{{"data", "c0ffee"}}})));
      witness_spend = spend_from(addresses[2], 8'000);
      spend_from(addresses[3], 13'000);
    }
    json amounts;
    for (const std::string& address : addresses) amounts[address] = 9 + amounts.size();
    // The wallet must fund this from its mined coins, and leave the addresses theirs.
    json held;
    for (const json& coin : node.call("listunspent", {0, 1000, addresses})) {
      held.push_back({{"txid", coin["txid"]}, {"vout", coin["vout"]}});
    }
    if (!held.empty()) node.call("lockunspent", {false, held});
    funding = node.call("sendmany", {"", amounts});
    node.call("lockunspent", {true});
    node.mine(1);
  }
};

/// Runs recipes with the real binary, and remembers which.
class recipe_kitchen : public scene {
public:
  using json = nlohmann::json;

  /// Each row as a list of its values.
  json rows(const std::string& heading, const rig::arguments& parameters = {}) {
    const std::string& sql = take(heading).at("sql");
    std::ofstream{directory / "recipe.sql"} << sql;
    std::string command = "dovetail sql - --json < recipe.sql";
    if (sql.find(":node") != sql.npos) command += " --param node=home";
    for (const std::string& each : parameters) command += " --param " + each;
    const rig::outcome ended = shell(command);
    CHECK(lines_with(ended.err, {"dovetail:"}) == lines_with(ended.err, {"scans all of"}));
    json lists = json::array();
    for (const auto& row : nlohmann::ordered_json::parse(ended.out)) {
      json& values = lists.emplace_back(json::array());
      for (const auto& value : row) values.push_back(json::parse(value.dump()));
    }
    return lists;
  }

  const std::map<std::string, std::string>& take(const std::string& heading) {
    untried.erase(heading);
    return recipes_.at(heading).code;
  }

  rig::launch_options beside_store() const { return {.directory = database.parent_path()}; }

  /// A shell that finds the built `dovetail`, and stops at the first failure.
  static rig::arguments in_bash(const std::string& script) {
    const auto programs = std::filesystem::path{rig::dovetail_command({})[0]}.parent_path();
    return {"bash", "-e", "-o", "pipefail", "-c", "PATH=$0:$PATH\n" + script, programs};
  }

  rig::outcome shell(const std::string& script) const {
    rig::outcome ended = rig::run(in_bash(script), beside_store());
    REQUIRE_MESSAGE(ended.status == 0, script, ended.err);
    return ended;
  }

  std::map<std::string, recipe> untried = manual_recipes();

private:
  const std::map<std::string, recipe> recipes_ = untried;
};

void check_block_recipes(recipe_kitchen& kitchen, const analysed_chain& chain) {
  using json = nlohmann::json;
  json newest;
  for (const int depth : {0, 1}) {
    const json block = chain.block(chain.node.height() - depth);
    newest.push_back({block["height"], block["hash"], block["nTx"]});
  }
  CHECK(kitchen.rows("A node's newest blocks") == newest);
  const json stale = chain.node.call("getblock", json::array({chain.stale_hash}));
  REQUIRE(stale["nTx"] > 1);
  CHECK(kitchen.rows("Blocks lost to reorganisations") ==
        json{{"home", stale["height"], chain.stale_hash}});

  const json stats = chain.node.call("getblockstats", json::array({stale["height"]}));
  REQUIRE(stats["swtotal_weight"] < stats["total_weight"]);
  json fees = kitchen.rows("The fees in a block", {"height=" + stale["height"].dump()}).at(0);
  CHECK(fees.back() > stats["minfeerate"]);
  CHECK(fees.back() < stats["maxfeerate"].get<int>() + 1);
  fees.erase(fees.size() - 1);
  CHECK(fees == json{stats["txs"].get<int>() - 1, stats["swtxs"], stats["total_weight"],
                     stats["totalfee"], 0, stats["medianfee"]});

  json days;
  for (const auto& [day, totals] : chain.days()) {
    days.push_back({day, totals[0], totals[1], totals[2], 0});
    if (totals[2] > 0)
      CHECK(kitchen.rows("The fees of one day", {"day=" + day}) == json::array({totals}));
  }
  CHECK(days.size() >= 4);
  CHECK(kitchen.rows("Transactions and fees by day") == days);
}

void check_payment_recipes(recipe_kitchen& kitchen, const analysed_chain& chain) {
  using json = nlohmann::json;
  std::map<std::string, json> by_txid;
  for (const json& each : chain.transactions()) by_txid[each["txid"]] = each;
  const json& input = by_txid.at(chain.witness_spend)["vin"][0];
  const json& source = by_txid.at(input["txid"]);
  const json& spent = source["vout"][input["vout"].get<int>()];
  CHECK(kitchen.rows("Who paid for a transaction", {"txid=" + chain.witness_spend}) ==
        json::array({json::array({chain.addresses[2], analysed_chain::satoshis(spent["value"])})}));
  CHECK(kitchen.rows("A transaction's witnesses", {"txid=" + chain.witness_spend}) ==
        json{{0, 0, input["txinwitness"][0]}, {0, 1, input["txinwitness"][1]}});

  json outputs;
  for (const json& output : source["vout"]) {
    outputs.push_back({output["n"], analysed_chain::satoshis(output["value"]), nullptr, nullptr});
  }
  for (const auto& [txid, each] : by_txid) {
    for (const json& spend : each["vin"]) {
      if (spend.value("txid", json{}) != source["txid"]) continue;
      outputs[spend["vout"].get<int>()][2] = txid;
      outputs[spend["vout"].get<int>()][3] = each["height"];
    }
  }
  CHECK(kitchen.rows("Who spent a transaction's outputs",
                     {"txid=" + source["txid"].get<std::string>()}) == outputs);

  std::multiset<json> carriers;
  for (const std::string& txid : chain.data_carriers) {
    carriers.insert(json{txid, by_txid.at(txid)["height"], R"(["c0ffee"])"});
  }
  const json found = kitchen.rows("OP_RETURN outputs of one protocol", {"prefix=0x6a03c0ff"});
  CHECK(std::multiset<json>(found.begin(), found.end()) == carriers);
}

void check_balance_recipes(recipe_kitchen& kitchen, const analysed_chain& chain) {
  using json = nlohmann::json;
  for (const std::string& address : chain.addresses) {
    const json coins =
        chain.node.call("scantxoutset", {"start", json::array({"addr(" + address + ")"})});
    CHECK(kitchen.rows("The balance of an address", {"address=" + address}) ==
          json{{coins["unspents"].size(), analysed_chain::satoshis(coins["total_amount"])}});
  }
  CHECK(kitchen.rows("The rich list") == chain.holders());

  const std::string height = fmt::format("height={}", chain.past_height);
  REQUIRE(chain.past_holders != chain.holders());
  CHECK(kitchen.rows("The holders at a past height", {height}) == chain.past_holders);
  std::set<json> watched;
  for (const json& row : chain.past_holders) {
    if (row[0] == chain.addresses[0] || row[0] == chain.addresses[2]) watched.insert(row);
  }
  CHECK(kitchen.rows("The balances of some addresses at a past height",
                     {height, "address=" + chain.addresses[0],
                      "other_address=" + chain.addresses[2]}) == json(watched));
  const auto check_set = [&](const json& then) {
    CHECK(kitchen.rows("The unspent set at a past height", {"height=" + then["height"].dump()}) ==
          json{{then["txouts"], analysed_chain::satoshis(then["total_amount"])}});
  };
  check_set(chain.past_set);
  check_set(chain.node.call("gettxoutsetinfo"));
}

void check_mempool_recipes(recipe_kitchen& kitchen, analysed_chain& chain) {
  using json = nlohmann::json;
  const json coin = chain.smallest_coin(chain.addresses[2]);
  rig::launch_options options = kitchen.beside_store();
  options.environment.push_back("TXID=" + coin["txid"].get<std::string>());
  options.environment.push_back("INDEX=" + coin["vout"].dump());
  rig::child_process watcher{recipe_kitchen::in_bash(kitchen.take("Watching an outpoint").at("sh")),
                             options};
  const std::string legacy = chain.spend_from(chain.addresses[0], 2'800);
  kitchen.await_view("home", chain.node);
  CHECK(watcher.running());
  // It pays more for each virtual byte than the other, but less for each byte.
  const std::string segwit = chain.spend_from(chain.addresses[2], 2'200);
  CHECK(json::parse(watcher.wait().out) ==
        json::array({{{"spent_by", segwit}, {"spent_height", nullptr}}}));

  json expected;
  for (const std::string& txid : {segwit, legacy}) {
    const json entry = chain.node.call("getmempoolentry", json::array({txid}));
    const std::int64_t fee = analysed_chain::satoshis(entry["fees"]["base"]);
    expected.push_back(
        {txid, fee, entry["vsize"],
         std::round(100 * static_cast<double>(fee) / entry["vsize"].get<double>()) / 100});
  }
  CHECK(kitchen.rows("The mempool by fee rate") == expected);
}

/// For a program that the tests do not install, so that even CI may lack it.
bool has_optional(bool is_present, const std::string& name) {
  if (!is_present) MESSAGE("SKIPPED: this recipe needs " << name);
  return is_present;
}

void check_export_recipes(recipe_kitchen& kitchen, const analysed_chain& chain) {
  const std::vector<nlohmann::json> mined = chain.transactions();
  std::int64_t count = 0;
  std::int64_t total = 0;
  for (const auto& each : mined) {
    for (const auto& output : each["vout"]) {
      ++count;
      total += analysed_chain::satoshis(output["value"]);
    }
  }
  const std::string outputs = fmt::format("{},{}\n", count, total);

  const auto& for_duckdb = kitchen.take("Into DuckDB");
  if (has_optional(rig::is_installed("duckdb"), "duckdb")) {
    kitchen.shell(for_duckdb.at("sh"));
    const auto ask = [&](const std::string& sql) {
      return kitchen.shell(fmt::format("duckdb -csv -noheader -c \"{}\"", sql)).out;
    };
    CHECK(ask("SELECT count(*), sum(value_satoshis) FROM 'outputs.parquet'"
              " WHERE octet_length(transaction_hash) = 32") == outputs);
    CHECK(ask("SELECT column_type FROM (DESCRIBE FROM 'outputs.parquet')") ==
          "BLOB\nUINTEGER\nBIGINT\nBLOB\nBLOB\nBIGINT\nBLOB\nINTEGER\nINTEGER\n");
  }

  const auto& for_pandas = kitchen.take("Into pandas");
  CHECK(kitchen.shell(for_pandas.at("sh") + "grep -c ^home,0x outputs.csv").out ==
        fmt::format("{}\n", count));
  const bool has_pandas =
      rig::is_installed("python3") && rig::run({"python3", "-c", "import pandas"}).status == 0;
  if (has_optional(has_pandas, "pandas")) {
    const std::string program =
        for_pandas.at("python") + "print(len(outputs), outputs.value_satoshis.sum(), sep=',')";
    CHECK(rig::run({"python3", "-c", program}, kitchen.beside_store()).out == outputs);
  }

  const auto& for_postgres = kitchen.take("Into PostgreSQL");
  if (!available(rig::postgres_cluster::is_installed(), "PostgreSQL")) return;
  const rig::postgres_cluster server{{"fsync=off"}};
  const std::string psql =
      fmt::format("psql() {{ command psql -XqAt '{}' \"$@\"; }}\n", server.url());
  CHECK(kitchen
            .shell(psql + for_postgres.at("sh") +
                   "psql -c 'SELECT count(*) FROM mined WHERE length(hash) = 32'")
            .out == fmt::format("{}\n", mined.size()));
}

}  // namespace

TEST_CASE("every recipe agrees with litecoind, on a chain with SegWit and a stale block") {
  if (!have_litecoind()) return;
  recipe_kitchen kitchen;
  analysed_chain chain{kitchen.directory / "node"};
  kitchen.start({chain.node.node_argument("home")});
  kitchen.await_view("home", chain.node);
  chain.make_tip_stale();
  kitchen.await_view("home", chain.node);

  check_block_recipes(kitchen, chain);
  check_payment_recipes(kitchen, chain);
  check_balance_recipes(kitchen, chain);
  check_mempool_recipes(kitchen, chain);
  check_export_recipes(kitchen, chain);
  for (const auto& left : kitchen.untried) {
    CHECK_MESSAGE(left.second.subject == "Tokens", left.first);
  }
}

}  // namespace dovetail::test
