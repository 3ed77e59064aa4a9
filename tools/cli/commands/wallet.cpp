#include "messages/wallet/wallet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "messages/chain/address.hpp"
#include "messages/chain/text.hpp"
#include "messages/wallet/exports.hpp"
#include "storage/read/node_view.hpp"
#include "storage/wallet/inquiry.hpp"
#include "storage/wallet/placing.hpp"
#include "tools/cli/holdings.hpp"

namespace dovetail::cli {
namespace {

struct wallet_options : reading_options {
  /// It takes all the words, so that a seed without quotes is refused before any is echoed.
  std::vector<std::string> words;
  std::optional<std::int64_t> gap;
  std::optional<std::int64_t> through;
  // As any other type, an empty value would count as none, and an unset variable mean the present.
  std::vector<std::string> at;
  std::vector<std::string> index;
  std::optional<std::string> before;
  bool csv = false;
};

std::string wallet_given(const wallet_options& options) {
  if (options.words.size() != 1) {
    wallet::refuse_secrets(fmt::format("{}", fmt::join(options.words, " ")));
    throw usage_error{"give one wallet: a descriptor in quotes, an extended public key, or a file"};
  }
  std::string text = wallet::wallet_text_of(options.words.front());
  wallet::refuse_secrets(text);
  return text;
}

void check_wallet_options(const wallet_options& options) {
  if (options.at.size() > 1 || options.index.size() > 1) {
    throw usage_error{"--at and --address take one value each"};
  }
  if (options.csv && (options.json || options.limit || options.before)) {
    throw usage_error{"--csv prints the whole statement, and takes no --json, --limit or --before"};
  }
  const bool reads_chain = options.csv || options.gap || options.through || !options.at.empty() ||
                           options.limit || options.before;
  if (!options.index.empty() && reads_chain) {
    throw usage_error{
        "--address only derives an address, and takes no option that reads the chain"};
  }
}

/// With its change chain too if the wallet has one, so that choosing it loses no payment.
std::string descriptor_to_choose(const wallet::script_chain& chain,
                                 std::span<const wallet::script_chain> all) {
  const std::string_view receiving = wallet::without_checksum(chain.descriptor);
  const std::string change = wallet::replacing(receiving, "/0/*", "/1/*");
  const bool has_change = std::ranges::any_of(all, [&](const wallet::script_chain& other) {
    return other.is_change && other.descriptor.starts_with(change);
  });
  if (!has_change) return chain.descriptor;
  const std::string both = wallet::replacing(receiving, "/0/*", "/<0;1>/*");
  return fmt::format("{}#{}", both, wallet::descriptor_checksum(both));
}

const wallet::script_chain& receiving_chain(const wallet::placed_wallet& placed) {
  std::vector<const wallet::script_chain*> found;
  for (const wallet::script_chain& chain : placed.chains) {
    if (script_to_address(chain.script_at(0), placed.net)) found.push_back(&chain);
  }
  // A wallet that has nothing better gives its change addresses, or its only address.
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(found, is_better)) std::erase_if(found, std::not_fn(is_better));
  };
  prefer([](const wallet::script_chain* chain) { return chain->is_ranged(); });
  prefer([](const wallet::script_chain* chain) { return !chain->is_change; });
  if (found.empty()) throw usage_error{"this wallet's scripts have no addresses"};
  if (found.size() == 1) return *found.front();
  std::string choices;
  for (const auto* chain : found) choices += "\n  " + descriptor_to_choose(*chain, placed.chains);
  throw usage_error{
      "this wallet does not say which kind of address to give out. Use the one of these "
      "descriptors whose --address 0 is the first address that the wallet itself shows:" +
      choices};
}

void print_wallet_address(const wallet_options& options, const wallet::placed_wallet& placed) {
  const auto index = wallet::whole_number(trim(options.index.front()));
  if (!index || *index >= wallet::first_hardened) {
    throw usage_error{
        fmt::format("--address takes an index from 0 to {}", wallet::first_hardened - 1)};
  }
  const wallet::script_chain& chain = receiving_chain(placed);
  if (*index > 0 && !chain.is_ranged()) {
    throw usage_error{"this descriptor has no /*, so it has only address 0"};
  }
  const std::string address = script_to_address(chain.script_at(*index), placed.net).value();
  if (!options.json) return print_line(address);
  const auto path = chain.path_at(*index);
  print_json({{"address", address}, {"path", path ? json(*path) : json()}});
}

/// The configuration's nodes tell the network before there is a store.
int show_wallet_address(const wallet_options& options, const std::string& text) {
  const config::settings settings = options.settings();
  if (!std::filesystem::exists(settings.database) && !settings.nodes.empty()) {
    std::vector<network> networks;
    for (const config::node_settings& node : settings.nodes) {
      if (options.node.value_or(node.name) == node.name) networks.push_back(node.network);
    }
    const auto placed = wallet::place_wallet(text, networks);
    if (!placed) throw usage_error{"name one of the configured nodes with --node"};
    print_wallet_address(options, *placed);
    flush_output();
    return success;
  }
  return run_reading(options, [&](query::reader& source, const query::context& asked) {
    print_wallet_address(options, wallet::place_wallet(text, source, options.node, asked.networks));
  });
}

void print_wallet_chains(const json& answer) {
  table chains{{"script", "chain", "used", "looked through", "next", "next address"}};
  for (const json& chain : answer["chains"]) {
    // The functions alone, as in "sh(wpkh": a terminal is often shared, and the key is not needed.
    const std::string descriptor = text_of(chain["descriptor"]);
    chains.add({wallet::replacing(descriptor.substr(0, descriptor.rfind('(')), "(", " "),
                chain["is_change"] == true ? "change" : "receiving", text_of(chain["used_count"]),
                text_of(chain["scanned_through"]), text_of(chain["next_index"]),
                text_of(chain["next_address"])});
  }
  print_section("Chains", chains, answer["chains"].size(), answer["chains"].size());
}

void print_wallet(const json& answer) {
  table facts;
  facts.add({"node", text_of(answer["node_name"])});
  facts.add({"chain", completeness_text(answer)});
  if (!answer["at_height"].is_null()) facts.add({"as of", "block " + text_of(answer["at_height"])});
  add_balance_facts(facts, answer);
  facts.add({"transactions", text_of(answer["transaction_count"])});
  facts.print();
  print_wallet_chains(answer);
  print_holdings(answer);

  table history{{"txid", "height", "time", "received", "sent", "fee paid", "balance"}};
  for (const json& entry : answer["history"]) {
    const json& time = entry["timestamp"];
    history.add({text_of(entry["transaction_hash"]), confirmation_text(entry),
                 time.is_null() ? "-" : time_text(time.get<std::int64_t>()),
                 text_of(entry["received_satoshis"]), text_of(entry["sent_satoshis"]),
                 text_of(entry["fee_paid_satoshis"]), text_of(entry["balance_satoshis"])});
  }
  print_section("History, newest first", history, answer["history"].size(),
                answer["history"].size());
  if (!answer["next_before"].is_null()) {
    print_line("  Older entries: --before " + text_of(answer["next_before"]));
  }
}

void print_statement(wallet::inquiry& inquiry, query::reader& source, const query::context& asked) {
  // A block comes a moment after its header.
  constexpr int tries_max = 40;
  for (int tries = 1;; ++tries) {
    try {
      return print_without_waiting([&] {
        inquiry.statement(source, asked.networks, {},
                          [](std::string_view line) { print_text(fmt::format("{}\r\n", line)); });
      });
    } catch (const wallet::incomplete_view& lack) {
      if (!lack.is_passing() || tries == tries_max) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
  }
}

void show_wallet(const wallet_options& options, const std::string& text, query::reader& source,
                 const query::context& asked) {
  wallet::question question{.wallet = text,
                            .wanted = {options.gap.value_or(wallet::usual_gap), options.through},
                            .node = options.node};
  question.history_max = options.limit_or(std::min(asked.list_max, question.history_max));
  if (!options.json) question.unspent_max = asked.list_max;
  if (!options.at.empty()) question.at = wallet::parse_moment(options.at.front());
  if (options.before) question.before = query::parse_hash(*options.before, "a txid");
  wallet::inquiry inquiry{std::move(question)};
  if (options.csv) return print_statement(inquiry, source, asked);
  // Unlike a statement, these two say what is missing.
  const auto answer = [&](const query::context& lists) {
    return inquiry.answer(source, lists, {.allow_partial = true});
  };
  options.json ? print_json_answer(options, asked, answer) : print_wallet(answer(asked));
}

int run_wallet(const wallet_options& options) {
  try {
    const std::string text = wallet_given(options);
    check_wallet_options(options);
    if (!options.index.empty()) return show_wallet_address(options, text);
    return run_reading(options, std::bind_front(show_wallet, options, text));
  } catch (const wallet::wallet_error& problem) {
    throw usage_error{problem.what()};
  }
}

void declare_wallet(command root) {
  const auto options = std::make_shared<wallet_options>();
  command line = root.subcommand(
      "wallet", "Show a wallet's balance, unspent outputs and history, or print its statement",
      {"dovetail wallet shop.descriptor", "dovetail wallet shop.descriptor --at 2026-12-31 --csv",
       "dovetail wallet shop.descriptor --address 17"});
  line.option("WALLET", options->words, "",
              "A descriptor, an extended public key, a wallet's export, or - for standard input")
      .option("--gap", options->gap, "N", "Unused scripts to look past (default: 1000)")
      .option("--through", options->through, "INDEX", "Look at least as far as this index")
      .option("--at", options->at, "HEIGHT|DATE", "As of this block, or the end of this day in UTC")
      .flag("--csv", options->csv, "Print the statement, for a spreadsheet")
      .option("--address", options->index, "INDEX", "Only print this receiving address")
      .option("--limit", options->limit, "N", "Entries of history (default: 20; 100 in JSON)")
      .option("--before", options->before, "TXID", "The page of history after this entry");
  options->declare_node(line);
  options->declare(line);
  options->declare_amounts(line);
  line.action([options] { return run_wallet(*options); });
}

const registration wallet_command{42, declare_wallet};

}  // namespace
}  // namespace dovetail::cli
