#include <fmt/format.h>

#include <iostream>

#include "messages/chain/text.hpp"
#include "messages/chain/transaction.hpp"
#include "messages/verdict.hpp"
#include "tools/cli/admin_client.hpp"
#include "tools/cli/database_options.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

constexpr int verdict_unknown = 3;

struct broadcast_arguments : database_options {
  std::string hex;
  std::optional<std::string> node;
};

std::string read_standard_input() {
  // Room for a line break or a space after every byte.
  constexpr std::size_t bytes_max = 4 * broadcast_bytes_max;
  std::string text(bytes_max + 1, '\0');
  std::cin.read(text.data(), std::ssize(text));
  text.resize(static_cast<std::size_t>(std::cin.gcount()));
  if (text.size() > bytes_max) throw usage_error{"the input is too long for one transaction"};
  return text;
}

bytes transaction_in(std::string hex) {
  if (hex.starts_with("\xef\xbb\xbf")) hex.erase(0, 3);
  std::erase_if(hex, [](unsigned char c) { return std::isspace(c) != 0; });
  if (hex.empty()) throw usage_error{"no transaction was given"};
  if (const auto at = hex.find_first_not_of("0123456789abcdefABCDEF"); at != std::string::npos) {
    throw usage_error{fmt::format("the transaction must be hex, but after {} digits comes {}", at,
                                  in_quotes(hex.substr(at), 10))};
  }
  auto raw = from_hex(hex);
  if (!raw) throw usage_error{"the transaction has an odd number of hex digits: is it cut short?"};
  if (raw->size() > broadcast_bytes_max) {
    throw usage_error{fmt::format("the transaction is over {} bytes", broadcast_bytes_max)};
  }
  return std::move(*raw);
}

hash256 txid_of(byte_view raw) {
  try {
    return transaction_view{raw}.txid();
  } catch (const decode_error& problem) {
    throw usage_error{fmt::format("the hex is not one transaction: {}", problem.what())};
  }
}

// Status 1 tells a script that it may pay another way, so no failure of Dovetail's may give it.
nlohmann::json outcome_of(const broadcast_arguments& arguments, byte_view raw) {
  const auto database = arguments.settings().database;
  std::vector<std::string> words{"broadcast", to_hex(raw)};
  if (arguments.node) words.push_back(*arguments.node);
  try {
    if (auto outcome = ask_running(database, words)) return std::move(*outcome);
    return dovetail::to_json(not_sent(nothing_running(database)));
  } catch (const usage_error&) {
    throw;
  } catch (const std::exception& problem) {
    return dovetail::to_json(broadcast_outcome{verdict::unknown, problem.what()});
  }
}

int broadcast(const broadcast_arguments& arguments) {
  const bytes raw = transaction_in(arguments.hex == "-" ? read_standard_input() : arguments.hex);
  std::string txid = txid_of(raw).hex();
  const nlohmann::json outcome = outcome_of(arguments, raw);
  if (const auto told = outcome.value("txid", nlohmann::json{}); told.is_string()) txid = told;
  const std::string said = outcome.at("verdict");
  const std::string reason = outcome.at("reason");
  if (arguments.json) {
    print_json({{"transaction_hash", txid},
                {"verdict", said},
                {"reason", reason.empty() ? nullptr : nlohmann::ordered_json(reason)}});
  } else {
    print_line(fmt::format("{} {}{}{}", said, txid, reason.empty() ? "" : ": ", printable(reason)));
  }
  if (said == "accepted") return success;
  return said == "refused" ? failure : verdict_unknown;
}

const registration broadcast_command{
    21, [](command root) {
      const auto arguments = std::make_shared<broadcast_arguments>();
      command declared = root.subcommand(
          "broadcast", "Send a transaction; exit 0 if it is accepted, 1 if refused, 3 if unknown",
          {"dovetail broadcast - < payment.hex", "dovetail broadcast 0200000001... --node home"});
      declared.required("HEX", arguments->hex, "The signed transaction, or - for standard input")
          .option("--node", arguments->node, "NAME",
                  "The node to send it to, if there are several");
      arguments->declare(declared);
      declared.action([arguments] { return broadcast(*arguments); });
    }};

}  // namespace
}  // namespace dovetail::cli
