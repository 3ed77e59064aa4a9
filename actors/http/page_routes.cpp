#include "actors/http/page_routes.hpp"

#include <fmt/format.h>

#include <charconv>

#include "actors/http/limits.hpp"
#include "actors/http/page/files.hpp"
#include "messages/chain/text.hpp"
#include "messages/graphql/limits.hpp"
#include "storage/answers/search.hpp"

namespace dovetail::http {

std::optional<response> page_file(std::string_view path) {
  const auto files = page::files();
  const auto file =
      std::ranges::find(files, path == "/" ? "/page/index.html" : path, &page::file::path);
  if (file == files.end()) return {};
  const std::string_view extension = file->path.substr(file->path.rfind('.') + 1);
  return response{
      200,
      std::string{file->text},
      fmt::format("text/{}; charset=utf-8", extension == "js" ? "javascript" : extension),
      {{"Content-Security-Policy",
        "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"}}};
}

namespace {

/// `from.outputs=50` starts the list `outputs` at its 51st entry.
std::size_t list_start(const request& asked, std::string_view list) {
  const std::string text = asked.parameter(fmt::format("from.{}", list)).value_or("0");
  std::uint32_t start = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), start);
  if (read.ec == std::errc{} && read.ptr == text.data() + text.size()) return start;
  throw query::bad_question{fmt::format("{} is not a place in a list", in_quotes(text))};
}

query::search_question search_in(const request& asked) {
  if (const auto txid = asked.parameter("tx")) return {*txid, query::hash_meaning::transaction};
  if (const auto category = asked.parameter("token"))
    return {*category, query::hash_meaning::token};
  // What is typed as a hash may be a private key, which must not reach a proxy's log of URLs.
  return {asked.parameter("q").value_or(asked.header("dovetail-search"))};
}

}  // namespace

void page_routes::read(const call& from, store_question ask) {
  auto answer = [ask = std::move(ask), asked = from.asked,
                 networks = networks_](const serve::read_attempt& attempt) -> response {
    query::reader& source = attempt.source;
    const query::context view{asked->parameter("node"), *networks, listed_max,
                              std::bind_front(list_start, std::cref(*asked))};
    try {
      const query::reader::snapshot state{source};
      const query::interrupter guard{source, attempt.limit};
      source.limit_candidates(graphql::limits::working_bytes / query::reader::bytes_per_candidate);
      return {200, graphql::to_text(ask(source, view))};
    } catch (const query::not_found& absent) {
      return refusal(404, "not-found", absent.what());
    } catch (const query::bad_question& unclear) {
      return refusal(400, graphql::code::data_exception, unclear.what());
    }
  };
  desk_->ask(
      {from.owner(), serve::read_lane::requests, limits::query_time, false}, std::move(answer),
      [respond = from.respond](response& reply, const serve::read_end& end, turn& current) {
        respond(end.failure ? response{503, error_for(*end.failure).response()} : std::move(reply),
                current.now());
      });
}

bool page_routes::serve(const call& from, const sync_status& status, turn& current) {
  const request& asked = *from.asked;
  const std::string_view path = asked.path();
  if (path == "/page/status") {
    from.respond(status_page(status), current.now());
  } else if (path == "/page/search") {
    read(from, [question = search_in(asked)](query::reader& source, const query::context& view) {
      return query::search_answer(source, question, view);
    });
  } else if (path == "/page/compare") {
    read(from, query::comparison_answer);
  } else if (path == "/page/mempool") {
    measure_mempool(from, status, current);
  } else {
    return false;
  }
  return true;
}

response page_routes::status_page(const sync_status& status) const {
  nlohmann::json report = to_json(status);
  for (std::size_t at = 0; at < status.nodes.size(); ++at) {
    const node_status& node = status.nodes[at];
    nlohmann::json& row = report["nodes"][at];
    const auto net = std::ranges::find(*networks_, node.network, &network::name);
    row["coin"] = net == networks_->end() ? "coins" : query::coin_of(net->family);
    for (std::size_t hole = 0; hole < node.gaps.size(); ++hole) {
      row["gaps"][hole]["text"] = to_string(node.gaps[hole]);
    }
  }
  return {200, report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

void page_routes::measure_mempool(const call& from, const sync_status& status, turn& current) {
  const std::string name = from.asked->parameter("node").value_or("");
  const auto& nodes = status.nodes;
  const auto node = std::ranges::find(nodes, name, &node_status::name);
  if (node == nodes.end()) {
    return from.respond(refusal(404, "not-found", "no followed node is called " + in_quotes(name)),
                        current.now());
  }
  fees_->measure(
      node->internal_id, false,
      [from](const msg::mempool_measured& measured, turn& then) {
        from.respond(mempool_page(measured), then.now());
      },
      current);
}

response page_routes::mempool_page(const msg::mempool_measured& measured) {
  if (!measured.failure.empty()) return refusal(503, graphql::code::unexpected, measured.failure);
  const mempool_rates& rates = *measured.rates.value;
  auto bins = nlohmann::json::array();
  for (const fee_bin& bin : rates.bins) {
    bins.push_back(
        {{"rate", bin.rate}, {"vbytes", bin.vbytes}, {"transactions", bin.transactions}});
  }
  const nlohmann::json report{{"bins", std::move(bins)},
                              {"unpriced_transactions", rates.unpriced_transactions},
                              {"unpriced_vbytes", rates.unpriced_vbytes}};
  return {200, report.dump()};
}

}  // namespace dovetail::http
