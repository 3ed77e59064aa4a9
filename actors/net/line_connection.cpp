#include <fmt/format.h>

#include "actors/net/connection.hpp"

namespace dovetail::net {
namespace {

/// Lines that end in LF or CRLF. Those sent end in LF.
class line_connection final : public connection {
public:
  using connection::connection;

  void send(std::string content, lease room) override {
    if (is_open()) queue_counted(std::move(content), "\n", std::move(room));
  }

  void close(farewell /*why*/) override { begin_closing(); }

private:
  void begin() override {
    inbox_ = inbox{link().bytes};
    tell(client());
    resume_reading();
  }

  void explain(refusal kind, const std::string& why) override {
    queue({worded(kind, why), "\n", {}});
  }

  void resume_reading() override {
    if (has_ended_) return close_if_answered();
    if (unanswered() == 0) expect_input_within(limits().idle_time);
    // While a read is under way the inbox holds no whole line, and must not be touched.
    if (!reading_) read_lines();
  }

  void read_lines() {
    while (unanswered() < limits().messages_ahead) {
      const std::string_view held = inbox_.view();
      const std::size_t length = std::min(held.find('\n', searched_), held.size());
      if (length > limits().message_bytes) {
        return refuse(refusal::too_long,
                      fmt::format("a line is longer than {} bytes", limits().message_bytes));
      }
      searched_ = length;
      if (length == held.size()) return read_more();
      std::string line{held.substr(0, length)};
      if (line.ends_with('\r')) line.pop_back();
      searched_ = 0;
      set_busy();
      expect_no_input();
      deliver(std::move(line), inbox_.take(length + 1));
    }
  }

  void read_more() {
    reading_ = true;
    stream().async_read_some(inbox_.space(), while_open([this](error_code ended, std::size_t size) {
                               reading_ = false;
                               has_ended_ = ended.failed();
                               if (ended == asio::error::eof) return close_if_answered();
                               if (ended) return begin_closing();
                               if (!inbox_.commit(size)) {
                                 return refuse_for_room();
                               }
                               read_lines();
                             }));
  }

  /// A client may end its side and still wait for the answers, as `echo ... | nc -N` does.
  void close_if_answered() {
    if (unanswered() == 0) begin_closing();
  }

  /// Made anew once a PROXY header has said whose budget it takes from.
  inbox inbox_{nullptr};
  /// How much of the inbox is known to hold no line ending.
  std::size_t searched_ = 0;
  bool reading_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::shared_ptr<connection> make_line_connection(client_link link) {
  return std::make_shared<line_connection>(std::move(link));
}

}  // namespace dovetail::net
