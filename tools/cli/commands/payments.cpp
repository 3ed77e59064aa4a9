#include <fmt/format.h>

#include <charconv>
#include <thread>

#include "actors/serve/node_choice.hpp"
#include "messages/chain/text.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/payments/feed.hpp"
#include "storage/read/node_view.hpp"
#include "tools/cli/stream.hpp"

namespace dovetail::cli {
namespace {

struct payments_options : reading_options {
  std::vector<std::string> addresses;
  std::vector<std::string> scripts;
  std::optional<std::string> address_file;
  std::optional<std::int64_t> from;
  // As any other type, an empty value would count as none, and an unset shell variable cost money.
  std::vector<std::string> after;
  std::vector<std::string> until;
  std::vector<std::string> confirmations;
  std::vector<std::string> wallet;
  std::vector<std::string> gap;
  std::vector<std::string> through;
  bool follow = false;
  bool spends = false;
};

std::optional<payments::cursor> cursor_given(const std::vector<std::string>& values,
                                             std::string_view option) {
  if (values.size() > 1) throw usage_error{fmt::format("{} takes one cursor", option)};
  return values.empty() ? std::nullopt : std::optional{payments::cursor::parse(values[0])};
}

std::optional<std::int64_t> number_given(const std::vector<std::string>& values,
                                         std::string_view option) {
  if (values.empty()) return {};
  std::int64_t count = 0;
  const char* end = values[0].data() + values[0].size();
  const auto read = std::from_chars(values[0].data(), end, count);
  if (values.size() == 1 && read.ec == std::errc{} && read.ptr == end) return count;
  throw usage_error{fmt::format("{} takes one whole number", option)};
}

std::optional<std::string> wallet_given(const std::vector<std::string>& values) {
  if (values.empty()) return {};
  if (values.size() > 1) throw usage_error{"--wallet takes one wallet, in quotes or in a file"};
  try {
    return wallet::wallet_text_of(values[0]);
  } catch (const wallet::wallet_error& problem) {
    throw usage_error{problem.what()};
  }
}

payments::request request_of(const payments_options& options) {
  payments::request asked{
      .from = options.from,
      .after = cursor_given(options.after, "--after"),
      .until = cursor_given(options.until, "--until"),
      .confirmations = number_given(options.confirmations, "--confirmations").value_or(0),
      .node = options.node,
      .follow = options.follow,
      .wallet = wallet_given(options.wallet),
      .gap = number_given(options.gap, "--gap"),
      .through = number_given(options.through, "--through"),
      .spends = options.spends};
  if (const auto& name = options.address_file)
    asked.watched = payments::read_address_file(*name == "-" ? "/dev/stdin" : *name);
  for (const auto& text : options.addresses) asked.watched.push_back({text});
  for (const auto& text : options.scripts) {
    asked.watched.push_back({text, payments::watched_text::kind::script});
  }
  return asked;
}

std::string payment_text(const json& event) {
  const auto field = [&](const char* key) { return text_of(event.at(key)); };
  json row = event;
  if (row.at("fungible_token_amount") == "0") row["fungible_token_amount"] = 0;
  const std::string tokens = tokens_text(row);
  const bool is_spend = event.contains("spent_by");
  std::string text = fmt::format(
      "{}:{}  {} satoshis{}{} {} {}", field("transaction_hash"), field("output_index"),
      field("value_satoshis"), tokens.empty() ? "" : " and ", tokens, is_spend ? "from" : "to",
      field(event.at("address").is_null() ? "locking_bytecode" : "address"));
  if (event.value("path", json()).is_string())
    text += fmt::format(" ({}{})", event.at("is_change") == true ? "change " : "", field("path"));
  if (event.value("is_coinbase", false)) text += " (coinbase)";
  return is_spend ? text + " by " + field("spent_by") : text;
}

std::string event_text(const json& event) {
  const auto field = [&](const char* key) { return text_of(event.at(key)); };
  const std::string kind = field("event");
  std::string rest;
  if (kind == "payment" || kind == "spend") {
    rest = payment_text(event);
  } else if (kind == "rewind") {
    rest = "payments above this height are void";
  } else if (kind == "tip") {
    rest = field("hash");
    if (event.at("out_of_touch") == true || event.at("behind") == true) {
      rest += fmt::format("  ({} is {})", printable(field("node")),
                          event.at("out_of_touch") == true ? "out of touch" : "behind");
    }
    rest += "\nresume with --after " + field("cursor");
  } else if (kind == "dropped") {
    rest = fmt::format("{}  {}", field("transaction_hash"), field("reason"));
    if (!event.at("replaced_by").is_null()) rest += " by " + field("replaced_by");
    if (event.at("still_paid") == true) rest += " (still paid)";
  } else {
    rest = field("transaction_hash");
  }
  return fmt::format("{:12}  {:>8}  {}", kind,
                     event.contains("height") ? height_text(event) : "mempool", rest);
}

/// Chooses each network's node by the servers' rule, from what the file tells of the nodes.
class node_adviser {
public:
  /// `preferred` are the names under `http.nodes`.
  explicit node_adviser(std::vector<std::string> preferred) : choices_{std::move(preferred)} {}

  payments::node_advice advice(query::reader& source, bool is_unattended, instant now) {
    payments::node_advice made;
    sync_status status;
    for (const query::stored_node& each : query::followed_nodes(source)) {
      const height_set& saved = each.chain.saved;
      status.nodes.push_back(
          {.internal_id = each.id,
           .name = each.name,
           .network = each.network,
           .state = link_state::ready,
           .tip_height = each.chain.tip.height,
           .behind = each.standing.behind,
           .out_of_touch = each.standing.out_of_touch,
           .history_complete =
               !saved.empty() && each.chain.complete(saved.ranges().front().first)});
      if (is_unattended) made.down.push_back(each.name);
    }
    choices_.update(status, now);
    made.chosen = choices_.names();
    return made;
  }

private:
  serve::network_choices choices_;
};

void print_payments(const payments_options& options, query::reader& source,
                    const query::context& asked) {
  using enum payments::feed::state;
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds step_time{100};
  // Commits can come a thousand times a second, and a step has a cost of its own.
  constexpr std::chrono::milliseconds step_interval{15};
  // No commit tells that Dovetail was killed, or that a tip has grown old.
  constexpr int rest_ms_max = 500;
  const config::settings settings = options.settings();
  payments::feed events{request_of(options), {{asked.networks.begin(), asked.networks.end()}}};
  node_adviser nodes{settings.http.nodes};
  // Before the first read, so that no commit falls between the two.
  std::optional<storage::change_watch> commits;
  if (options.follow) commits.emplace(settings.database);
  auto last_spoke = clock::now();
  for (bool was_hindered = false;;) {
    const bool was_accepted = events.is_accepted();
    const auto began = clock::now();
    const auto now = std::chrono::duration_cast<instant>(began.time_since_epoch());
    events.advise(nodes.advice(source, commits && !commits->has_writer(), now));
    if (began - last_spoke >= payments::quiet_time_max) events.repeat_tip();
    auto batch = events.next(source, {began + step_time});
    if (!was_accepted && events.is_accepted()) warn_unless_current(events.node());
    for (json& event : batch.events) {
      print_line(options.json ? options.shaped(std::move(event)).dump() : event_text(event));
      last_spoke = began;
    }
    flush_output();
    if (batch.then == working) continue;
    const bool is_hindered = !events.hindrance().empty();
    if (!std::exchange(was_hindered, is_hindered) && is_hindered) {
      print_notice((batch.then == finished ? "stopped: " : "waiting: ") + events.hindrance());
    }
    if (batch.then == finished) return;
    std::this_thread::sleep_until(began + step_interval);
    if (!rest_while_heard(commits.value(), rest_ms_max)) return;
  }
}

void declare_payments(command root) {
  const auto options = std::make_shared<payments_options>();
  command line = root.subcommand(
      "payments", "List the payments to a wallet or addresses, with a cursor to resume from",
      {"dovetail payments --wallet shop.descriptor --from 900000 --spends",
       "dovetail payments bitcoincash:qpm2qsznhks23z7629mms6s4cwef74vcwvy22gdx6a --from 0",
       "dovetail payments --addresses shop.txt --after CURSOR --confirmations 6 --follow --json"});
  line.option("ADDRESS", options->addresses, "", "Addresses to watch")
      .option("--script", options->scripts, "HEX", "Locking bytecode to watch; may be repeated")
      .option("--addresses", options->address_file, "FILE",
              "A list or a CSV file of addresses, or - for standard input")
      .option("--wallet", options->wallet, "WALLET",
              "A descriptor, an extended public key, or a file that a wallet exported")
      .option("--gap", options->gap, "N",
              "Unused addresses to watch past the last used (default: 1000)")
      .option("--through", options->through, "INDEX", "Watch each chain at least this far")
      .flag("--spends", options->spends, "Also list the spends of what was paid")
      .option("--from", options->from, "HEIGHT", "Start with this block")
      .option("--after", options->after, "CURSOR", "Resume after the event with this cursor")
      .option("--until", options->until, "CURSOR", "Stop at this cursor")
      .option("--confirmations", options->confirmations, "N",
              "Hold a payment back until it has this many (default: 0)")
      .flag("--follow", options->follow, "Keep printing events as they happen");
  options->declare_node(line);
  options->declare(line);
  options->declare_amounts(line);
  line.action(
      [options] { return run_reading(*options, std::bind_front(print_payments, *options)); });
}

const registration payments_command{48, declare_payments};

}  // namespace
}  // namespace dovetail::cli
