#include "actors/esplora/openapi.hpp"

#include "actors/esplora/replies.hpp"
#include "messages/release.hpp"

namespace dovetail::esplora {
namespace {

using nlohmann::json;

json parameter_object(std::string_view name, bool is_in_path) {
  static const std::map<std::string_view, std::pair<std::string_view, std::string_view>> meanings{
      {"address", {"string", "In any form that the network has"}},
      {"after_txid", {"Hash", "The last transaction of the page before"}},
      {"hash", {"Hash", "A block's hash"}},
      {"height", {"Count", "A block's height"}},
      {"index", {"Count", "A position in the block, from 0"}},
      {"last_txid", {"Hash", "The last transaction of the page before"}},
      {"max_txs", {"Count", "The length of the page, from 1 to 5,000"}},
      {"maxburnamount", {"number", "The most coins that an unspendable output may have"}},
      {"maxfeerate",
       {"number", "Coins per 1,000 virtual bytes if under 1, or else satoshis per virtual byte"}},
      {"scripthash", {"Hash", "The SHA-256 of the script, not reversed"}},
      {"start_height", {"Count", "The highest block to give"}},
      {"start_index", {"Count", "A multiple of 25"}},
      {"tx", {"Hex", "The transaction"}},
      {"txid", {"Hash", "A transaction's id"}},
      {"txids", {"string", "Up to 50, with commas between them"}},
      {"vout", {"Count", "An output's index"}}};
  const auto& [type, meaning] = meanings.at(name);
  return {{"name", name},
          {"in", is_in_path ? "path" : "query"},
          {"required", is_in_path || name == "tx" || name == "txids"},
          {"description", meaning},
          {"schema", schema_of(type)}};
}

json content_object(std::string_view type, const std::string& content_type) {
  if (type.starts_with("text:")) type.remove_prefix(type.find(':') + 1);
  json content;
  content[content_type] = type == "bytes" ? json::object() : json{{"schema", schema_of(type)}};
  return content;
}

json operation_object(const route& each) {
  json made{{"summary", each.summary}, {"tags", json::array({"Esplora"})}};
  for (const std::string_view part : path_parts(each.path)) {
    if (part.front() == '{')
      made["parameters"].push_back(parameter_object(part.substr(1, part.size() - 2), true));
  }
  for (const std::string_view name : each.query)
    made["parameters"].push_back(parameter_object(name, false));
  if (!each.body.empty())
    made["requestBody"] = {{"required", true},
                           {"content", content_object(each.body, content_type_of(each.body))}};
  made["responses"]["200"] = {{"description", each.summary},
                              {"content", content_object(each.gives, content_type_of(each.gives))}};
  made["responses"]["default"]["$ref"] = "#/components/responses/Refusal";
  return made;
}

/// One of Dovetail's own routes, which are not under `/api`.
json own_path_object(std::string_view summary, std::string_view body, json answer) {
  json made;
  made["servers"][0]["url"] = "/";
  json& post = made["post"] = {{"summary", summary}, {"tags", json::array({"Dovetail"})}};
  post["requestBody"] = {{"required", true}, {"content", content_object(body, "application/json")}};
  post["responses"]["200"] = {{"description", summary}, {"content", std::move(answer)}};
  post["responses"]["default"] = {{"description", "Why there is no answer"},
                                  {"content", content_object("Errors", "application/json")}};
  return made;
}

json description() {
  json all{{"openapi", "3.1.0"}};
  all["info"] = {{"title", "Dovetail"}, {"version", release()}};
  all["servers"][0] = {{"url", "/api"}, {"description", "Where one network is followed"}};
  all["servers"][1]["url"] = "/{network}/api";
  all["servers"][1]["variables"]["network"]["default"] = "btc-mainnet";
  json& paths = all["paths"];
  for (const route& each : all_routes())
    paths[each.path][each.body.empty() ? "get" : "post"] = operation_object(each);
  paths["/v1/payments"] =
      own_path_object("Payments as a stream. The schema is that of each line", "PaymentsRequest",
                      content_object("PaymentsLine", "application/x-ndjson"));
  paths["/v1/wallet"] = own_path_object("A wallet's balance, coins and history", "WalletRequest",
                                        content_object("Wallet", "application/json"));
  all["components"]["schemas"] = named_schemas();
  all["components"]["responses"]["Refusal"] = {
      {"description",
       "400 is bad input or a refused broadcast, and 404 something that does not exist. After 422, "
       "start again from the first page. After 429 or 503, wait as Retry-After says. After 504, "
       "broadcast the same transaction again."},
      {"content", content_object("string", "text/plain")}};
  return all;
}

}  // namespace

const std::string& openapi_text() {
  static const std::string text = description().dump(1);
  return text;
}

}  // namespace dovetail::esplora
