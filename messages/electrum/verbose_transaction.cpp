#include "messages/electrum/verbose_transaction.hpp"

#include "messages/chain/token.hpp"
#include "messages/chain/weight.hpp"
#include "messages/chain/witness.hpp"
#include "messages/electrum/node_assembly.hpp"
#include "messages/electrum/script_description.hpp"

namespace dovetail::electrum {
namespace {

class verbose_writer {
public:
  verbose_writer(byte_view raw, const network& net) : view_{raw}, net_{&net} {}

  std::string write(const std::optional<confirmation>& mined) && {
    const std::int64_t version =
        is_cash() ? std::int64_t{view_.version()} : static_cast<std::uint32_t>(view_.version());
    out_ << R"({"txid":)" << view_.txid() << R"(,"hash":)" << witness_hash(view_)
         << R"(,"version":)" << version << R"(,"size":)" << view_.raw().size();
    if (!is_cash())
      out_ << R"(,"vsize":)" << vbytes_of(view_) << R"(,"weight":)" << weight_of(view_);
    out_ << R"(,"locktime":)" << view_.locktime() << R"(,"vin":)";
    out_.list(view_.inputs(), [&](const input_view& input) { write_input(input); });
    out_ << R"(,"vout":)";
    std::size_t index = 0;
    out_.list(view_.outputs(), [&](const output_view& output) { write_output(output, index++); });
    out_ << R"(,"hex":)" << view_.raw();
    if (mined) {
      out_ << R"(,"blockhash":)" << mined->block_hash << R"(,"confirmations":)"
           << mined->confirmations << R"(,"time":)" << mined->block_time << R"(,"blocktime":)"
           << mined->block_time;
    }
    return (out_ << "}").take();
  }

private:
  bool is_cash() const { return net_->family == chain_family::bch; }

  json_text& open_part() {
    return out_ << (net_->family == chain_family::ltc ? R"({"ismweb":false,)" : "{");
  }

  void write_input(const input_view& input) {
    const byte_view script = input.unlocking_bytecode;
    if (view_.is_coinbase()) {
      open_part() << R"("coinbase":)" << script;
    } else {
      open_part() << R"("txid":)" << input.previous.hash << R"(,"vout":)" << input.previous.index
                  << R"(,"scriptSig":{"asm":)"
                  << json_string{node_assembly(script, net_->family, script_role::unlocking)}
                  << R"(,"hex":)" << script << "}";
    }
    if (const auto items = witness_items(input.witness); !items.empty()) {
      (out_ << R"(,"txinwitness":)").list(items, [&](byte_view item) { out_ << item; });
    }
    out_ << R"(,"sequence":)" << input.sequence << "}";
  }

  void write_output(const output_view& output, std::size_t index) {
    // A node shows tokens by the prefix alone, even in a block from before they began.
    const auto [token, script] =
        is_cash() ? split_token(output.script) : split_script{{}, output.script};
    open_part() << R"("value":)" << in_coins(output.value) << R"(,"n":)" << index
                << R"(,"scriptPubKey":)";
    describe_script(script, *net_, out_);
    if (token) {
      out_ << R"(,"tokenData":{"category":)" << token->category << R"(,"amount":")" << token->amount
           << "\"";
      if (token->capability) {
        out_ << R"(,"nft":{"capability":)" << json_string{to_string(*token->capability)}
             << R"(,"commitment":)" << token->commitment << "}";
      }
      out_ << "}";
    }
    out_ << "}";
  }

  transaction_view view_;
  const network* net_;
  json_text out_;
};

}  // namespace

std::string verbose_transaction(byte_view raw, const network& net,
                                const std::optional<confirmation>& mined) {
  return verbose_writer{raw, net}.write(mined);
}

}  // namespace dovetail::electrum
