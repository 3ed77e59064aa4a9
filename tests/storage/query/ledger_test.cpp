// The ledger against the look-ups, which the other property tests hold to the naive model.

#include <fmt/format.h>

#include <fstream>

#include "config/networks.hpp"
#include "storage/ledger/unmined_inputs.hpp"
#include "storage/maintenance/verify.hpp"
#include "storage/read/account/account.hpp"
#include "tests/storage/query/random_history.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scale.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::test {
namespace {

using query::account;
using query::account_name;
using query::direction;
using lines = std::vector<std::string>;

lines history_lines(const account& held, direction way, std::optional<query::position> from = {}) {
  lines all;
  for (account::history_cursor entries{held, way, from}; const auto* each = entries.next();) {
    all.push_back(fmt::format("{} at {}/{}: +{} -{}", each->txid.hex(), each->at.height,
                              each->at.index, each->received.value, each->sent.value));
  }
  return all;
}

/// Everything that can be asked of an account.
lines describe(const account& held, bool with_scripts = true) {
  const auto& sums = held.totals();
  lines all{fmt::format(
      "{} outputs, {} transactions, {} received, {} in {} coins, {} in {} with tokens, {} new",
      sums.outputs.value(), sums.transactions, sums.received.value, sums.balance.value, sums.coins,
      sums.token_balance.value, sums.token_coins, sums.unconfirmed.value)};
  std::optional<query::position> middle;
  account::history_cursor entries{held, direction::forwards};
  for (std::int64_t step = 0; step < (sums.transactions + 1) / 2; ++step)
    middle = entries.next()->at;
  for (const direction way : {direction::forwards, direction::backwards}) {
    std::ranges::copy(history_lines(held, way), std::back_inserter(all));
    std::ranges::copy(history_lines(held, way, middle), std::back_inserter(all));
    for (account::coin_cursor coins{held, way}; const auto* each = coins.next();) {
      const auto token = split_output(each->output()).token;
      all.push_back(fmt::format("{}:{} at {}/{}: {} {} {} {}", each->point.hash.hex(),
                                each->point.index, each->at.height, each->at.index, each->value,
                                each->spendable, token ? token->amount : -1,
                                with_scripts ? to_hex(each->script) : ""));
    }
  }
  return all;
}

/// Returns whether the ledger knew of some history.
bool check_account(query::reader& source, const std::string& node, const account_name& name) {
  const query::reader::snapshot current{source};
  query::node_view view{source, query::choose_node(source, node)};
  const auto held = account::from_ledger(view, name);
  if (!held) return false;
  const auto expected = account::from_look_ups(view, name);
  REQUIRE(describe(*held) == describe(expected));
  if (name.locking_bytecode)
    REQUIRE(describe({view, account_name::script_hash(name.hash)}, false) ==
            describe(expected, false));
  return held->totals().transactions > 0;
}

std::int64_t settled_height(query::reader& source, const std::string& node = "a") {
  const query::reader::snapshot current{source};
  return ledger::top_of(query::ledger_of(source, query::choose_node(source, node)));
}

/// A store on disk with a generated chain, whose busiest accounts take several chunks.
struct busy_store {
  static constexpr int height = 24;
  static inline const ledger::build_limits limits{.step_records = 300,
                                                  .sort_bytes = 40'000,
                                                  .small_pass_bytes = 80'000,
                                                  .room_min = 0,
                                                  .threads = 2};

  busy_store() {
    writer->register_node("a", simnode::network_named("bch-regtest"));
    storage::write_batch batch{.chains = {{1}}};
    tip = chain.extend(chain.extend_with(simnode::genesis_id, payouts()), height - 1,
                       {.transactions = 100});
    for (const simnode::block_id id : chain.tree()->branch(tip)) {
      batch.chains[0].hashes.push_back(chain[id].hash);
      batch.blocks.push_back(storage::prepare_block(chain[id].share(), chain[id].height));
    }
    writer->commit(batch, {});
  }

  /// These make more events than there is room for in one round.
  static std::vector<simnode::raw_transaction> payouts() {
    std::vector<transaction_output> outputs;
    for (std::uint64_t rank = 0; rank < 100; ++rank)
      outputs.push_back({1'000, simnode::address_script(rank)});
    std::vector<simnode::raw_transaction> made;
    for (std::uint32_t index = 0; index < 50; ++index)
      made.emplace_back(spending({{{{9}}, index}}, outputs));
    return made;
  }

  void check_accounts() {
    query::reader source{file};
    REQUIRE(settled_height(source) == height);
    for (std::uint64_t rank = 0; rank < 3; ++rank)
      CHECK(check_account(source, "a", account_name::script(simnode::address_script(rank))));
    CHECK(check_account(source, "a", account_name::category(chain.categories(tip).at(0))));
  }

  scratch_directory directory;
  std::filesystem::path file = directory / "store.db";
  std::filesystem::path scratch = storage::ledger_folder(file);
  simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  simnode::block_id tip = 0;
  std::optional<storage::writer> writer{std::in_place, file};
};

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& each : std::filesystem::recursive_directory_iterator{folder, absent}) {
    if (each.is_regular_file()) files.push_back(each);
  }
  return files;
}

std::int64_t size_of_runs(const std::filesystem::path& folder) {
  std::int64_t size = 0;
  for (const auto& file : files_in(folder)) {
    if (file.filename() != "state") size += static_cast<std::int64_t>(file_size(file));
  }
  return size;
}

/// Each round has its own buckets of events, and so its own files.
std::set<std::filesystem::path> event_files_in(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  for (const auto& file : files_in(folder)) {
    if (file.filename().string().starts_with("events")) files.insert(file);
  }
  return files;
}

/// A block that pays `owner(1)` eight times, and so makes it busy.
transaction pay_eight(query_fixture& store, std::uint32_t tag) {
  auto payer = coinbase(tag, std::vector<transaction_output>(8, {100, owner(1)}));
  store.mine({payer});
  return payer;
}

}  // namespace

TEST_CASE("the ledger equals the look-ups through reorganisations, gaps, pruning and crashes") {
  int answered = 0;
  const auto chosen = seeds(12, 101);
  for (const std::uint64_t seed : chosen) {
    CAPTURE(seed);
    random_history history{2 * seed};
    for (int step = 1; step <= 200; ++step) {
      CAPTURE(step);
      history.step();
      if (step % 10 != 0) continue;
      const auto node = query_fixture::name_of(static_cast<node_id>(1 + history.below(3)));
      for (const bytes& script : random_history::scripts())
        answered += check_account(history.store.source, node, account_name::script(script));
      for (const hash256& category : history.categories)
        answered += check_account(history.store.source, node, account_name::category(category));
    }
    history.ledger.settle();
    const auto report = storage::verify(history.store.writer.connection());
    REQUIRE(report.problems == lines{});
  }
  CHECK(answered > 84 * std::ssize(chosen));
}

TEST_CASE("a pass on disk goes on after a crash at any stage, and leaves no temporary file") {
  int unbroken_steps = 0;
  {
    busy_store store;
    unbroken_steps = ledger_driver{*store.writer, store.scratch, busy_store::limits}.settle();
  }
  busy_store store;
  ledger_driver ledger{*store.writer, store.scratch, busy_store::limits};
  std::map<std::string, int> steps_by_stage;
  int steps = 0;
  for (; ledger.step(); ++steps) {
    if (++steps_by_stage[ledger.doing] == 2) ledger.crash();
  }
  CHECK(steps_by_stage["matching spends"] > 2);
  CHECK(steps_by_stage["writing accounts"] > 2);
  CHECK(steps < unbroken_steps * 3 / 2);
  CHECK(!exists(store.scratch));
  store.check_accounts();
  CHECK(storage::verify(store.file).problems == lines{});
}

TEST_CASE("a pass goes on after many crashes, each just after a checkpoint") {
  busy_store store;
  ledger::build_limits limits = busy_store::limits;
  limits.sort_bytes = 1;
  limits.step_records = 100;
  ledger_driver ledger{*store.writer, store.scratch, limits};
  // The lives grow longer, since each must first pass over what the one before has done.
  int life = 1;
  for (int left = life; ledger.step(); --left) {
    if (left > 0) continue;
    ledger.crash();
    left = life += 2;
  }
  CHECK(life > 20);
  CHECK(storage::verify(store.file).problems == lines{});
  store.check_accounts();
}

TEST_CASE("a pass keeps its temporary files within their share of the blocks, in rounds") {
  busy_store store;
  const auto blocks =
      store.writer->connection().integer("SELECT sum(size_bytes) FROM block").value();
  ledger_driver ledger{*store.writer, store.scratch, busy_store::limits};
  std::int64_t peak = 0;
  std::set<std::set<std::filesystem::path>> rounds;
  while (ledger.step()) {
    if (auto files = event_files_in(store.scratch);
        ledger.doing == "writing accounts" && !files.empty())
      rounds.insert(std::move(files));
    peak = std::max(peak, size_of_runs(store.scratch));
  }
  CHECK(rounds.size() > 1);
  CHECK(peak > blocks / 20);
  CHECK(peak <= blocks * 15 / 100);
  store.check_accounts();
}

TEST_CASE("the last round of events takes the room of the notes that it has read") {
  // Returns the most room that was taken from then on, and whether the events took one round.
  const auto build_within = [](std::int64_t room, bool crashes) {
    busy_store store;
    ledger::build_limits limits = busy_store::limits;
    limits.room_min = room;
    limits.sort_bytes = 20'000;
    ledger_driver ledger{*store.writer, store.scratch, limits};
    while (ledger.doing != "reading events") REQUIRE(ledger.step());
    std::int64_t peak = 0;
    for (int steps = 1; ledger.doing != "writing accounts"; ++steps) {
      REQUIRE(ledger.step());
      peak = std::max(peak, size_of_runs(store.scratch));
      if (crashes && steps % 4 == 0) ledger.crash();
    }
    const bool in_one_round =
        std::ranges::any_of(event_files_in(store.scratch),
                            [](const auto& file) { return file.filename() == "events-31"; });
    ledger.settle();
    store.check_accounts();
    CHECK(storage::verify(store.file).problems == lines{});
    return std::pair{peak, in_one_round};
  };
  const std::int64_t room = build_within(INT32_MAX, false).first * 97 / 100;
  const auto [peak, in_one_round] = build_within(room, false);
  CHECK(in_one_round);
  CHECK(peak <= room);
  build_within(room, true);
}

TEST_CASE("several threads look up the inputs of a new block") {
  busy_store store;
  ledger::build_limits limits = busy_store::limits;
  limits.file = store.file;
  ledger_driver ledger{*store.writer, store.scratch, limits};
  ledger.settle();
  store.tip = store.chain.extend(store.tip, 1, {.transactions = 1000});
  const auto& block = store.chain[store.tip];
  store.writer->commit({.chains = {{1, busy_store::height, {block.hash}}},
                        .blocks = {storage::prepare_block(block.share(), block.height)}},
                       {});
  ledger.settle();
  CHECK(ledger.segments().back().first == busy_store::height + 1);
  CHECK(storage::verify(store.file).problems == lines{});
}

TEST_CASE("a pass starts again if a power cut has spoilt its temporary files") {
  for (const std::string name : {"keys", "inputs", "outputs", "state"}) {
    CAPTURE(name);
    busy_store store;
    ledger_driver ledger{*store.writer, store.scratch, busy_store::limits};
    while (ledger.doing != "matching spends") REQUIRE(ledger.step());
    ledger.crash();
    int spoilt = 0;
    for (const auto& file : files_in(store.scratch)) {
      if (!file.filename().string().starts_with(name)) continue;
      const auto size = file_size(file);
      resize_file(file, size / 2);
      if (name != "inputs") resize_file(file, size);
      ++spoilt;
    }
    CHECK(spoilt > 0);
    ledger.settle();
    store.check_accounts();
  }
}

TEST_CASE("a pass takes up again the rounds whose rows a power cut has taken from the store") {
  busy_store store;
  ledger_driver ledger{*store.writer, store.scratch, busy_store::limits};
  while (!store.writer->connection().integer("SELECT 1 FROM ledger_directory"))
    REQUIRE(ledger.step());
  const auto of_first_round = event_files_in(store.scratch);
  while (event_files_in(store.scratch) == of_first_round) REQUIRE(ledger.step());
  REQUIRE(!event_files_in(store.scratch).empty());
  ledger.crash();
  store.writer->connection().execute("DELETE FROM ledger_directory; DELETE FROM ledger_chunk");
  ledger.settle();
  CHECK(storage::verify(store.file).problems == lines{});
  store.check_accounts();
}

TEST_CASE("at the disk's reserve a pass gives its room back, and later goes on") {
  busy_store store;
  {
    ledger_driver ledger{*store.writer, store.scratch, busy_store::limits};
    while (ledger.doing != "matching spends") REQUIRE(ledger.step());
  }
  ledger::build_limits limits = busy_store::limits;
  limits.reserve_bytes = INT64_MAX / 2;
  CHECK_THROWS_WITH_AS(ledger_driver(*store.writer, store.scratch, limits).step(),
                       doctest::Contains{"reserve"}, storage::error);
  CHECK(!exists(store.scratch));
  ledger_driver{*store.writer, store.scratch, busy_store::limits}.settle();
  store.check_accounts();
}

TEST_CASE("a ledger of format 2 serves until it has been built again, with its count of outputs") {
  const scratch_directory folder;
  std::filesystem::copy_file("tests/stores/format2.store", folder / "old.db");
  storage::writer writer{folder / "old.db"};
  query::reader source{writer.connection()};
  const auto totals = [&] {
    const query::reader::snapshot current{source};
    query::node_view view{source, query::choose_node(source, "a")};
    const auto miner = source.load(3).value();
    const auto name = account_name::script(miner.view.outputs()[0].script);
    return account::from_ledger(view, name).value().totals();
  };
  const auto before = totals();
  CHECK(!before.outputs);
  ledger_driver ledger{writer};
  while (ledger.step()) {
    REQUIRE(settled_height(source) == 107);
    REQUIRE(totals().balance.value == before.balance.value);
  }
  // Its miner had 105 blocks, then one on each side of a reorganisation, and a payment.
  CHECK(totals().outputs == 107);
  CHECK(std::ranges::all_of(ledger.segments(), &ledger::segment::counts_outputs));
  CHECK(storage::verify(writer.connection()).problems == lines{});
}

TEST_CASE("a spare node that stands lower never costs a second ledger") {
  query_fixture store{2};
  ledger_driver ledger{store.writer, {}, {}};
  for (std::uint32_t tag = 1; tag <= 120; ++tag) pay_eight(store, tag);
  bool comes_late = false;
  SUBCASE("from the start") {}
  SUBCASE("added later") { comes_late = true; }
  if (comes_late) ledger.settle();
  store.follow(2, store.chain(1)[70]);
  ledger.settle();
  CHECK(std::ranges::count(ledger.segments(), 0, &ledger::segment::first) == 1);
  CHECK(settled_height(store.source, "a") == 120);
  CHECK(settled_height(store.source, "b") == (comes_late ? -1 : 70));
  store.follow(2, store.chain(1).back());
  CHECK(settled_height(store.source, "b") == 120);
}

TEST_CASE("only the entries of unsettled blocks count towards a look-up's limit") {
  query_fixture store;
  for (std::uint32_t tag = 1; tag <= 60; ++tag) pay_eight(store, tag);
  ledger_driver{store.writer, {}, {}}.settle();
  store.writer.upkeep({});
  store.writer.end_wait_for_quiet();
  while (store.writer.upkeep(wall_time{std::chrono::hours{1}})) continue;
  store.follow(1, store.chain(1)[56]);
  REQUIRE(settled_height(store.source) < 56);
  const query::reader::snapshot current{store.source};
  store.source.limit_candidates(10);
  query::node_view view{store.source, query::choose_node(store.source, "a")};
  CHECK(account(view, account_name::script(owner(1))).totals().outputs == 56 * 8);
}

TEST_CASE("a reorganisation costs only the segments above its fork, and those stay few") {
  query_fixture store;
  ledger_driver ledger{store.writer, {}, {}};
  for (std::uint32_t tag = 1; tag <= 120; ++tag) {
    pay_eight(store, tag);
    ledger.settle();
    REQUIRE(settled_height(store.source) == tag);
    REQUIRE(ledger.segments().size() <= 8);
  }
  store.follow(1, store.chain(1)[119]);
  CHECK(settled_height(store.source) == 119);
  for (const int depth : {2, 3, 6}) {
    store.follow(1, store.chain(1)[120 - depth]);
    CHECK(settled_height(store.source) > 120 - 2 * depth);
  }
  pay_eight(store, 1000);
  CHECK(check_account(store.source, "a", account_name::script(owner(1))));
  ledger.settle();
  CHECK(settled_height(store.source) == 115);
  CHECK(check_account(store.source, "a", account_name::script(owner(1))));
}

TEST_CASE("nodes share the segments of the history that they share") {
  query_fixture store{2};
  ledger_driver ledger{store.writer, {}, {}};
  for (std::uint32_t tag = 1; tag <= 40; ++tag) pay_eight(store, tag);
  store.follow(2, store.chain(1).back());
  ledger.settle();
  const auto shared = ledger.segments().size();
  pay_eight(store, 41);
  store.mine({}, 2);
  ledger.settle();
  CHECK(ledger.segments().size() <= shared + 2);
  CHECK(std::ranges::count(ledger.segments(), 0, &ledger::segment::first) == 1);
  for (const char* node : {"a", "b"}) {
    CHECK(settled_height(store.source, node) == 41);
    CHECK(check_account(store.source, node, account_name::script(owner(1))));
  }
}

TEST_CASE("unmined spends of settled coins are found before and after they are listed") {
  query_fixture store;
  ledger_driver ledger{store.writer, {}, ledger_driver::tiny};
  const auto payer = coinbase(1, std::vector<transaction_output>(400, {100, owner(1)}));
  const auto late = coinbase(2, {{7, owner(1)}});
  store.mine({payer});
  const auto expect_balance = [&](std::int64_t satoshis) {
    CHECK(check_account(store.source, "a", account_name::script(owner(1))));
    CHECK(query::address_answer(store.source, {to_hex(owner(1)), true}, {})["balance_satoshis"] ==
          satoshis);
  };
  ledger.settle();
  for (std::uint32_t index = 0; index < 6; ++index) {
    store.add_to_mempool(spending({{payer.txid(), index}}, {{90, owner(2)}}));
    expect_balance(40'000 - 100 * (index + 1));
    ledger.settle();
    expect_balance(40'000 - 100 * (index + 1));
  }
  const auto listed = ledger::mempool_stack(ledger.segments());
  CHECK(listed.size() <= 2);
  CHECK(ledger::unmined_inputs(store.writer.connection(), listed,
                               account_name::script(owner(1)).subject())
            .size() == 6);

  // A child that is listed before its parent is stored.
  store.add_to_mempool(spending({{late.txid(), 0}}, {{5, owner(2)}}));
  ledger.settle();
  store.mine({late});
  expect_balance(39'400);
  ledger.settle();
  expect_balance(39'400);
}

TEST_CASE("a token prefix on a network without tokens pays no script in the ledger") {
  query_fixture store;
  const node_id litecoin = store.writer.register_node("b", *config::find_network("ltc-regtest"));
  auto outputs = std::vector(8, token_output({hash256{{1}}, 5}, owner(1)));
  outputs.insert(outputs.end(), 8, {100, owner(1)});
  const int block = store.make(query_fixture::genesis, {coinbase(1, outputs)});
  store.commit({.chains = {{litecoin, -1, {store.blocks[0].hash, store.blocks[block].hash}}}});
  store.save(block);
  ledger_driver{store.writer}.settle();
  CHECK(check_account(store.source, "b", account_name::script(owner(1))));
  const auto balance_of = [&](const bytes& script) {
    return query::address_answer(store.source, {to_hex(script), true}, {"b"})["balance_satoshis"];
  };
  CHECK(balance_of(owner(1)) == 800);
  CHECK(balance_of(outputs[0].script) == 8 * 800);
}

TEST_CASE("a damaged ledger is an error, which verify names and repair cures") {
  const std::vector<std::string> spoilers{
      "UPDATE ledger_chunk SET data = CAST(x'01' || data AS BLOB)", "DELETE FROM ledger_chunk",
      "UPDATE ledger_directory SET data = substr(data, 2)",
      "DELETE FROM ledger_directory WHERE id & 0xffffffff < 0xffffffff",
      "UPDATE ledger_segment SET id = id + 100"};
  busy_store store;
  ledger_driver{*store.writer, store.scratch, {}}.settle();
  const auto ask = [&] {
    query::reader source{store.file};
    return query::address_answer(source, {to_hex(simnode::address_script(0)), true}, {});
  };
  for (const std::string& spoiler : spoilers) {
    CAPTURE(spoiler);
    store.writer->connection().execute(spoiler);
    store.writer.reset();
    CHECK_THROWS_WITH_AS(ask(), doctest::Contains{"is damaged"}, storage::error);
    CHECK(storage::verify(store.file).bad_ledger);
    storage::repair(store.file);
    store.check_accounts();
    store.writer.emplace(store.file);
  }
}

TEST_CASE("verify notices a ledger that is well formed and wrong") {
  query_fixture store;
  ledger_driver ledger{store.writer, {}, {}};
  pay_eight(store, 1);
  ledger.settle();
  CHECK(storage::verify(store.writer.connection()).sound());
  ledger::change emptied{.dropped = {ledger.segments().back()}};
  store.writer.commit_ledger(emptied);
  ledger::directory_writer{store.writer.connection(), emptied.dropped[0]}.finish(emptied);
  store.writer.commit_ledger(emptied);
  CHECK(storage::verify(store.writer.connection()).problems ==
        lines{"node a: its ledger differs from its blocks"});
}

}  // namespace dovetail::test
