#include "actors/http/page_routes.hpp"

#include <fmt/format.h>

#include <charconv>

#include "actors/http/page/files.hpp"
#include "messages/chain/text.hpp"
#include "storage/answers/search.hpp"
#include "storage/graphql/time_limit.hpp"

namespace dovetail::http {
namespace {

using store_question = std::function<query::json(query::reader&, const query::context&)>;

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

/// `from.outputs=50` starts the list `outputs` at its 51st entry.
std::size_t list_start(const request& asked, std::string_view list) {
  const std::string text = asked.parameter(fmt::format("from.{}", list)).value_or("0");
  std::uint32_t start = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), start);
  if (read.ec == std::errc{} && read.ptr == text.data() + text.size()) return start;
  throw query::bad_question{fmt::format("{} is not a place in a list", in_quotes(text))};
}

query_job page_query(store_question ask, std::shared_ptr<const request> asked,
                     std::shared_ptr<const std::vector<network>> networks, responder respond) {
  const auto reply = std::make_shared<response>();
  auto run = [reply, ask = std::move(ask), asked = std::move(asked),
              networks = std::move(networks)](const attempt& tried) {
    query::reader& source = tried.read.source;
    const query::context view{asked->parameter("node"), *networks, page_routes::listed_max,
                              std::bind_front(list_start, std::cref(*asked))};
    try {
      graphql::read_within(source, tried.read.limit, [&] {
        const query::reader::snapshot state{source};
        source.limit_candidates(graphql::limits::working_bytes /
                                query::reader::bytes_per_candidate);
        reply->body = graphql::to_text(ask(source, view));
      });
    } catch (const query::not_found& absent) {
      *reply = refusal(404, "not-found", absent.what());
    } catch (const query::bad_question& unclear) {
      *reply = refusal(400, graphql::code::data_exception, unclear.what());
    }
  };
  return {read_lane::requests, std::move(run),
          [reply, respond = std::move(respond)](const query_end& end, turn& /*current*/) {
            respond(end.failure ? response{503, end.failure->response()} : std::move(*reply));
          }};
}

}  // namespace

bool page_routes::serve(const std::shared_ptr<const request>& asked, const responder& respond,
                        turn& current) {
  const auto read = [&](store_question ask) {
    desk_->submit(page_query(std::move(ask), asked, networks_, respond), current.now());
  };
  const std::string_view path = asked->path();
  if (path == "/page/status") {
    respond(status());
  } else if (path == "/page/search") {
    const auto txid = asked->parameter("tx");
    read([question =
              query::search_question{txid.value_or(asked->parameter("q").value_or("")), !txid}](
             query::reader& source, const query::context& view) {
      return query::search_answer(source, question, view);
    });
  } else if (path == "/page/compare") {
    read(query::comparison_answer);
  } else if (path == "/page/mempool") {
    measure_mempool(*asked, respond, current);
  } else if (auto file = page_file(path)) {
    respond(std::move(*file));
  } else {
    return false;
  }
  return true;
}

response page_routes::status() const {
  const sync_status& status = desk_->status();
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

void page_routes::measure_mempool(const request& asked, const responder& respond, turn& current) {
  const std::string name = asked.parameter("node").value_or("");
  const auto& nodes = desk_->status().nodes;
  const auto node = std::ranges::find(nodes, name, &node_status::name);
  if (node == nodes.end()) {
    return respond(refusal(404, "not-found", "no followed node is called " + in_quotes(name)));
  }
  const request_id id = next_.take();
  awaiting_rates_.emplace(id, respond);
  current.send(to::fees, msg::measure_mempool{to::http, id, node->internal_id});
  later_->after(
      verdict_patience,
      [this, id](turn& /*then*/) {
        finish({.request = id, .failure = "the mempool was not measured in time"});
      },
      current);
}

void page_routes::finish(const msg::mempool_measured& measured) {
  const auto waiting = awaiting_rates_.extract(measured.request);
  if (!waiting) return;
  if (!measured.failure.empty()) {
    return waiting.mapped()(refusal(503, graphql::code::unexpected, measured.failure));
  }
  const mempool_rates& rates = *measured.rates.value;
  auto bins = nlohmann::json::array();
  for (const fee_bin& bin : rates.bins) {
    bins.push_back(
        {{"rate", bin.rate}, {"vbytes", bin.vbytes}, {"transactions", bin.transactions}});
  }
  const nlohmann::json report{{"bins", std::move(bins)},
                              {"unpriced_transactions", rates.unpriced_transactions},
                              {"unpriced_vbytes", rates.unpriced_vbytes}};
  waiting.mapped()({200, report.dump()});
}

}  // namespace dovetail::http
