#include "tools/cli/reading.hpp"

#include <fmt/chrono.h>

#include "messages/chain/script.hpp"

namespace dovetail::cli {

void amount_options::declare_amounts(command& target) {
  target.flag("--amounts-as-strings", amounts_as_strings,
              "In JSON, quote amounts, so that no parser rounds them");
}

void amount_options::check_amounts() const {
  if (amounts_as_strings && !json) throw usage_error{"--amounts-as-strings needs --json"};
}

query::json amount_options::shaped(query::json answer) const {
  if (amounts_as_strings) query::quote_amounts(answer);
  return answer;
}

void reading_options::declare_node(command& target) {
  target.option("--node", node, "NAME", "The node to answer for; not needed if there is only one");
}

std::size_t reading_options::limit_or(std::size_t otherwise) const {
  if (limit && *limit < 0) throw usage_error{"--limit cannot be negative"};
  return limit ? static_cast<std::size_t>(*limit) : otherwise;
}

std::size_t reading_options::list_max() const {
  constexpr std::size_t screenful = 20;
  return limit_or(json ? std::numeric_limits<std::size_t>::max() : screenful);
}

int run_reading(const reading_options& options,
                const std::function<void(query::reader&, query::context)>& answer) {
  options.check_amounts();
  end_quietly_on_closed_pipe();
  const auto settings = options.settings();
  const query::context asked{options.node, settings.networks, options.list_max()};
  query::reader source{settings.database};
  try {
    answer(source, asked);
  } catch (const query::unknown_node& problem) {
    throw usage_error{fmt::format("{}, with --node", problem.what())};
  } catch (const query::bad_question& problem) {
    throw usage_error{problem.what()};
  }
  flush_output();
  return success;
}

void print_json_answer(const amount_options& options, query::context asked,
                       const std::function<json(const query::context&)>& answer) {
  json_printer printer;
  asked.take_list = [&](const json& so_far, std::string_view key, const query::row_list& rows) {
    printer.add_new_members(options.shaped(so_far));
    printer.open_list(key);
    rows([&](json row) { printer.add_row(options.shaped(std::move(row))); });
    printer.close_list();
  };
  print_without_waiting([&] {
    printer.add_new_members(options.shaped(answer(asked)));
    printer.finish();
  });
}

std::string text_of(const json& value) {
  if (value.is_null()) return "-";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string list_text(const json& list) {
  std::string text;
  for (const auto& value : list) text.append(text.empty() ? "" : ", ").append(text_of(value));
  return list.empty() ? "none" : text;
}

std::string height_text(const json& row) {
  return row.at("height").is_null() ? "mempool" : text_of(row.at("height"));
}

std::string time_text(std::int64_t timestamp) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time_t{timestamp}));
}

chain_family family_of(const json& view, query::reader& source, const query::context& asked) {
  const query::reader::snapshot current{source};
  return source.network_named(view.at("network"), asked.networks).value_or(network{}).family;
}

std::string recipient_text(const json& row, chain_family family) {
  constexpr std::size_t length_max = 76;
  if (!row.at("address").is_null()) return text_of(row.at("address"));
  if (row.at("locking_bytecode").is_null()) return "-";
  const std::string script =
      disassemble(from_hex(text_of(row.at("locking_bytecode"))).value(), family);
  if (script.empty()) return "(empty script)";
  return script.size() <= length_max ? script : script.substr(0, length_max - 3) + "...";
}

std::string tokens_text(const json& row) {
  if (row.at("token_category").is_null()) return "";
  std::vector<std::string> parts;
  if (row.at("fungible_token_amount") != 0)
    parts.push_back(text_of(row.at("fungible_token_amount")));
  if (const auto& capability = row.at("nonfungible_token_capability"); !capability.is_null()) {
    const std::string commitment = text_of(row.at("nonfungible_token_commitment"));
    parts.push_back(fmt::format("NFT ({}{}{})",
                                capability == "none" ? "immutable" : text_of(capability),
                                commitment.empty() ? "" : ", ", commitment));
  }
  return fmt::format("{} of {}", fmt::join(parts, " and "), text_of(row.at("token_category")));
}

node_standing standing_in(const json& node) {
  node_standing standing{.followed = node.value("followed", true),
                         .behind = node.value("behind", false),
                         .out_of_touch = node.value("out_of_touch", false),
                         .catching_up = node.value("catching_up", false)};
  if (const auto age = node.value("tip_age_seconds", json{}); age.is_number()) {
    standing.tip_age_seconds = age.get<std::int64_t>();
  }
  return standing;
}

bool is_reliable(const json& view) {
  return view.at("complete").get<bool>() && standing_in(view).current();
}

std::string completeness_text(const json& view) {
  const std::string standing = to_string(standing_in(view));
  if (view.at("complete").get<bool>()) {
    return standing.empty() ? "complete"
                            : fmt::format("saved up to block {}, but the node is {}",
                                          text_of(view.at("tip_height")), standing);
  }
  if (view.at("tip_height").is_null()) return "incomplete: no block is stored yet";
  height_set missing;
  for (const auto& range : view.at("missing")) {
    missing.insert({range.at("first_height").get<block_height>(),
                    range.at("last_height").get<block_height>()});
  }
  return fmt::format("incomplete: missing blocks {}{}{}", to_string(missing),
                     standing.empty() ? "" : "; the node is ", standing);
}

void print_section(std::string_view title, table& rows, std::size_t shown, std::size_t total) {
  if (total == 0) return;
  print_line();
  print_line(shown < total ? fmt::format("{} ({} of {}; --limit shows more)", title, shown, total)
                           : std::string{title});
  if (shown > 0) rows.print("  ");
}

}  // namespace dovetail::cli
