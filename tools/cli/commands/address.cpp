#include "tools/cli/holdings.hpp"

namespace dovetail::cli {
namespace {

struct address_options : reading_options {
  std::optional<std::string> address;
  std::optional<std::string> script;
  std::optional<std::string> before;
  bool history_only = false;
};

void print_address(const json& answer) {
  const bool has_holdings = answer.contains("balance_satoshis");
  table facts;
  facts.add({"address", text_of(answer["address"])});
  facts.add({"bytecode", text_of(answer["locking_bytecode"])});
  facts.add({"node", text_of(answer["node_name"])});
  facts.add({"chain", completeness_text(answer)});
  if (has_holdings) {
    add_balance_facts(facts, answer);
    facts.add({"received", text_of(answer["received_satoshis"]) + " satoshis"});
    facts.add({"transactions", text_of(answer["transaction_count"])});
  }
  facts.print();
  if (has_holdings) print_holdings(answer);

  table history{{"txid", "height", "received", "sent"}};
  for (const auto& entry : answer["history"]) {
    history.add({text_of(entry["transaction_hash"]), confirmation_text(entry),
                 text_of(entry["received_satoshis"]), text_of(entry["sent_satoshis"])});
  }
  print_section("History, newest first", history, answer["history"].size(),
                answer["history"].size());
  if (!answer["next_before"].is_null()) {
    print_line("  Older entries: --history --before " + text_of(answer["next_before"]));
  }
}

void show_address(const address_options& options, query::reader& source, query::context asked) {
  constexpr std::size_t json_page = 100;
  const query::address_question question{
      options.script.value_or(options.address.value_or("")), options.script.has_value(),
      options.limit_or(std::min(asked.list_max, json_page)), options.before, options.history_only};
  const auto answer = std::bind_front(query::address_answer, std::ref(source), question);
  if (!options.json) return print_address(answer(asked));
  asked.list_max = query::context{}.list_max;
  print_json_answer(options, asked, answer);
}

void declare_address(command root) {
  const auto options = std::make_shared<address_options>();
  auto line =
      root.subcommand("address", "Show an address's balance, unspent outputs and history",
                      {"dovetail address bitcoincash:qpm2qsznhks23z7629mms6s4cwef74vcwvy22gdx6a",
                       "dovetail address ADDRESS --history --limit 50 --before TXID",
                       "dovetail address --script 51 --json"});
  line.option("ADDRESS", options->address, "", "An address of the node's network, in any form")
      .option("--script", options->script, "HEX", "Locking bytecode, instead of an address")
      .flag("--history", options->history_only, "Only the history, which is faster")
      .option("--limit", options->limit, "N", "Entries of history (default: 20; 100 in JSON)")
      .option("--before", options->before, "TXID", "The page of history after this entry");
  options->declare_node(line);
  options->declare(line);
  options->declare_amounts(line);
  line.action([options] {
    if (options->address.has_value() == options->script.has_value()) {
      throw usage_error{"give either an address or --script HEX"};
    }
    return run_reading(*options, std::bind_front(show_address, *options));
  });
}

const registration address_command{42, declare_address};

}  // namespace
}  // namespace dovetail::cli
