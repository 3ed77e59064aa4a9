#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "messages/chain/text.hpp"
#include "messages/wallet/exports.hpp"

namespace dovetail::wallet {
namespace {

struct export_line {
  std::size_t number = 0;
  std::string_view text;
  /// What comes before a colon, in lower case, and what follows it or else the whole line.
  std::string label;
  std::string_view value;
};

std::string_view unquoted(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? trim(text.substr(1, text.size() - 2)) : text;
}

/// Without the blank ones and the comments.
std::vector<export_line> export_lines(std::string_view text) {
  std::vector<export_line> lines;
  for (std::size_t number = 0; std::string_view line : split_at(text, '\n')) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (lines.size() > 2 * keys_max) {
      throw wallet_error{fmt::format("a wallet has at most {} keys and addresses", keys_max)};
    }
    line = unquoted(line);
    // A descriptor has colons only inside its brackets.
    const std::size_t colon = line.find(':');
    const std::string_view label = line.substr(0, colon);
    const bool has_label =
        colon != line.npos && std::ranges::count(label, '(') == std::ranges::count(label, ')');
    lines.push_back({number, line, has_label ? to_lower(trim(label)) : "",
                     has_label ? unquoted(trim(line.substr(colon + 1))) : line});
  }
  return lines;
}

void read_bsms(std::span<const export_line> lines, chain_list& found) {
  if (lines[0].text != "BSMS 1.0") throw wallet_error{"only version 1.0 of BSMS is supported"};
  if (lines.size() > 2 && lines[2].text.starts_with('[')) {
    throw wallet_error{"this BSMS record has the key of one cosigner: give the descriptor record"};
  }
  // The line of paths may be blank.
  if (lines.size() != 4 && (lines.size() != 3 || lines[2].text.starts_with('/'))) {
    throw wallet_error{
        "a BSMS record has four lines: version, descriptor, paths and first address"};
  }
  const std::string_view descriptor = without_checksum(lines[1].text);
  const bool has_paths =
      lines[2].text.starts_with('/') && descriptor.find("/**") != descriptor.npos;
  const auto paths = split_at(has_paths ? lines[2].text : "/**", ',');
  for (std::size_t at = 0; at < paths.size(); ++at) {
    constexpr std::size_t path_characters_max = 12 * steps_max;
    if (paths[at].size() > path_characters_max) throw wallet_error{"a BSMS path is too long"};
    const auto chains = found.add(replacing(descriptor, "/**", paths[at]));
    if (at == 0) found.check_first(chains.front(), lines.back().text);
    if (paths.size() > 1) chains.front().is_change = at == 1;
  }
}

void read_coldcard_multisig(std::span<const export_line> lines, chain_list& found) {
  static const std::map<std::string, std::string_view> wrappings{
      {"p2sh", "sh("}, {"p2wsh", "wsh("}, {"p2sh-p2wsh", "sh(wsh("}, {"p2wsh-p2sh", "sh(wsh("}};
  std::string policy;
  std::string format = "p2sh";
  std::vector<std::string> keys;
  for (const export_line& line : lines) {
    const std::string_view value = trim(line.value.substr(0, line.value.find('#')));
    if (line.label == "policy") {
      policy = replacing(to_lower(value), "of", "/");
    } else if (line.label == "format") {
      format = to_lower(value);
    } else if (line.label.empty() || (line.label.size() == 8 && from_hex(line.label))) {
      keys.emplace_back(value);
    } else if (line.label != "name" && line.label != "derivation") {
      // A setting that is passed over might change the addresses.
      throw wallet_error{
          fmt::format("line {} of this multisig file is not understood", line.number)};
    }
  }
  const auto counts = split_at(policy, '/');
  const auto threshold = whole_number(counts.front());
  if (counts.size() != 2 || !threshold) throw wallet_error{"the Policy is not like \"2 of 3\""};
  if (whole_number(counts.back()) != keys.size()) {
    throw wallet_error{fmt::format(
        "the Policy does not match the number of cosigners' keys, which is {}", keys.size())};
  }
  const auto wrapping = wrappings.find(format);
  if (wrapping == wrappings.end()) throw wallet_error{"the Format is P2SH, P2WSH or P2SH-P2WSH"};
  found.add_multisig(wrapping->second, *threshold, keys);
}

void read_line(std::string_view text, chain_list& found) {
  if (text.find('(') != text.npos) return void(found.add(text));
  const std::string_view key = text.substr(text.find(']') + 1);
  const std::string prefix = to_lower(key.substr(0, 4));
  if (prefix.ends_with("ub")) return void(found.add_key(text));
  throw wallet_error{
      "this is no descriptor, extended public key or wallet's export; for one address, write "
      "addr(ADDRESS)"};
}

}  // namespace

void read_text_export(std::string_view text, chain_list& found) {
  const std::vector<export_line> lines = export_lines(text);
  if (!lines.empty() && lines[0].text.starts_with("BSMS")) return read_bsms(lines, found);
  if (std::ranges::count(lines, "policy", &export_line::label) > 0) {
    return read_coldcard_multisig(lines, found);
  }
  for (const export_line& line : lines) {
    // Without its policy, each key of such a file would pass for a wallet of its own.
    if (line.label == "format" || (line.label.size() == 8 && from_hex(line.label))) {
      throw wallet_error{"these are cosigners' keys, and the line \"Policy: M of N\" is missing"};
    }
    try {
      if (!line.value.empty()) read_line(line.value, found);
    } catch (const wallet_error& problem) {
      if (lines.size() == 1) throw;
      throw wallet_error{fmt::format("line {} of the wallet: {}", line.number, problem.what()),
                         problem.is_other_network()};
    }
  }
}

}  // namespace dovetail::wallet
