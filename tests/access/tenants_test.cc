#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <string>

#include "tests/access/any_rpc.h"
#include "tests/access/samples.h"
#include "tests/access/secrets.h"
#include "tests/support/server_process.h"

namespace tensord::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kTokens = R"(
token-of-the-owner     acme     read-write
token-of-the-reader    acme     read-only
token-of-the-stranger  globex   read-write
token-of-the-admin     default  admin
)";

class Tenants : public ::testing::Test {
 protected:
  Tenants() { Restart(); }

  void Restart(bool authenticating = true) {
    server_.reset();
    server_.emplace(std::vector<std::string>{"--data-dir=" + secrets_ / "data", "--log-level=debug",
                                             "--tokens-file=" + (authenticating ? tokens_ : "")});
  }

  Visitor Nobody() const { return {server_->address(), {}}; }
  Visitor The(const std::string& who, const std::string& acting_as = "") const {
    Visitor visitor{server_->address(), Bearer("token-of-the-" + who)};
    if (!acting_as.empty()) visitor.metadata.emplace_back("tensord-tenant", acting_as);
    return visitor;
  }

  Secrets secrets_;
  std::string tokens_ = secrets_.Write("tokens", kTokens);
  std::optional<ServerProcess> server_;
};

// Runs `check` for each sample of each RPC in the descriptors, with the owner's session `secret` newly furnished.
class EveryRpc : public Tenants {
 protected:
  void ForEachSample(const std::function<void(const Sample&, const std::string& request)>& check) {
    for (const std::string& rpc : AllRpcNames()) {
      EXPECT_GT(std::ranges::count(Samples(), rpc, &Sample::rpc), 0) << "add a sample request for " << rpc;
    }
    for (const Sample& sample : Samples()) {
      SCOPED_TRACE(sample.rpc + " { " + sample.request + " }");
      The("owner")("CreateSession", "session: 'secret' ephemeral: true");
      Furnish(The("owner"), "secret");
      check(sample, sample.RequestIn("secret"));
      DeleteSessionsOf(The("owner"));
    }
    EXPECT_THAT(server_->log(), Not(HasSubstr("token-of-the")));
  }

  // What `visitor` is told, having checked that the owner's state stays as it was.
  Answer Harmless(const Visitor& visitor, const Sample& sample) const {
    const std::string before = Inventory(The("owner"), "secret");
    Answer answer = visitor.Try(sample.rpc, sample.RequestIn("secret"));
    EXPECT_EQ(Inventory(The("owner"), "secret"), before);
    EXPECT_EQ(The("owner")("GetUid", "session: 'secret' prefix: 'dense'"), "uid: 2");
    return answer;
  }

  static void DeleteSessionsOf(const Visitor& visitor) {
    for (const char* request : {"session: 'secret'", "session: 'fresh'"}) visitor.Try("DeleteSession", request);
  }
};

TEST_F(EveryRpc, ServesTheOwner) {
  ForEachSample([&](const Sample& sample, const std::string& request) {
    const Answer answer = The("owner").Try(sample.rpc, request);
    EXPECT_EQ(answer.code, "OK") << answer;
  });
}

TEST_F(EveryRpc, RefusesACallWithoutAValidToken) {
  ForEachSample([&](const Sample& sample, const std::string& request) {
    EXPECT_EQ(Harmless(Nobody(), sample).code, "UNAUTHENTICATED");
    const Answer answer = The("impostor").Try(sample.rpc, request);
    EXPECT_EQ(answer.code, "UNAUTHENTICATED");
    EXPECT_THAT(answer.text, Not(HasSubstr("impostor")));
  });
}

TEST_F(EveryRpc, LetsAReadOnlyTokenOnlyRead) {
  ForEachSample([&](const Sample& sample, const std::string& /*request*/) {
    const Answer answer = Harmless(The("reader"), sample);
    EXPECT_EQ(answer.code, sample.effect == Effect::kReads ? "OK" : "PERMISSION_DENIED") << answer;
  });
}

TEST_F(EveryRpc, AnswersAnotherTenantAsIfTheSessionDidNotExist) {
  ForEachSample([&](const Sample& sample, const std::string& request) {
    Answer while_it_exists = Harmless(The("stranger"), sample);
    DeleteSessionsOf(The("owner"));
    DeleteSessionsOf(The("stranger"));
    const Answer once_it_is_gone = The("stranger").Try(sample.rpc, request);
    DeleteSessionsOf(The("stranger"));

    EXPECT_EQ(while_it_exists.code, request.find("secret") != std::string::npos ? "NOT_FOUND" : "OK");
    if (sample.rpc == "CreateSession") while_it_exists.text = once_it_is_gone.text;  // Each has a new generation.
    EXPECT_EQ(while_it_exists, once_it_is_gone);
  });
}

TEST_F(EveryRpc, LetsOnlyAnAdminActAsAnotherTenant) {
  ForEachSample([&](const Sample& sample, const std::string& request) {
    EXPECT_EQ(Harmless(The("stranger", "acme"), sample).code, "PERMISSION_DENIED");
    EXPECT_EQ(The("admin", "acme").Try(sample.rpc, request).code, "OK");
  });
}

TEST_F(Tenants, AreNotOfferedEachOthersNames) {
  const Answer before = The("stranger").Try("DescribeSession", "session: 'secrets'");
  The("owner")("CreateSession", "session: 'secret'");
  EXPECT_EQ(The("stranger").Try("DescribeSession", "session: 'secrets'"), before);

  The("owner")("CreateVariable", "name: 'salaries' expression: '1'");
  EXPECT_THAT(The("owner").Try("Eval", "outputs: 'salarie'").text, HasSubstr("'salaries'"));
  EXPECT_THAT(The("stranger").Try("Eval", "outputs: 'salarie'").text, Not(HasSubstr("salaries")));
}

TEST_F(Tenants, AreNotToldThatEachOthersModelsAreReady) {
  The("owner")("CreateSession", "session: 'secret'");
  Furnish(The("owner"), "secret");
  EXPECT_EQ(The("reader")("ModelReady", "session: 'secret' name: 'peek'"), "ready: true");
  EXPECT_EQ(The("stranger")("ModelReady", "session: 'secret' name: 'peek'"), "");
}

TEST_F(Tenants, EachHaveTheirOwnSessionsAndFilesAcrossARestart) {
  const std::vector<std::pair<std::string, std::string>> numbers{{"owner", "1"}, {"stranger", "2"}, {"admin", "3"}};
  const std::vector<std::string> sessions{"", "session: 'same' "};
  for (const auto& [who, number] : numbers) {
    The(who)("CreateSession", "session: 'same' request_id: 'a'");
    The(who)("CreateSession", "session: 'only-" + number + "'");
    for (const std::string& session : sessions) {
      The(who)("CreateVariable", fmt::format("{} request_id: 'b' name: 'w' expression: '{}.0'", session, number));
      The(who)("UploadFile", fmt::format("header {{ {} name: 'f' }} finish: true data: '{}'", session, number));
    }
  }
  Restart();
  for (const auto& [who, number] : numbers) {
    for (const std::string& session : sessions) {
      EXPECT_THAT(The(who)("Eval", session + "outputs: 'w'"), HasSubstr("values: " + number));
      EXPECT_THAT(The(who)("DownloadFile", session + "name: 'f'"), HasSubstr("data: \"" + number + "\""));
    }
    const std::string listed = The(who)("ListSessions");
    for (const auto& [other, its_number] : numbers) {
      EXPECT_EQ(listed.find("only-" + its_number) != std::string::npos, other == who) << listed;
    }
  }
}

TEST_F(Tenants, ReachWhatWasMadeWithoutAuthenticationAsDefault) {
  Restart(/*authenticating=*/false);
  Nobody()("CreateVariable", "name: 'w' expression: '5.0'");
  Restart();
  EXPECT_THAT(The("admin")("Eval", "outputs: 'w'"), HasSubstr("values: 5"));
  EXPECT_THAT(The("admin", "default")("Eval", "outputs: 'w'"), HasSubstr("values: 5"));
  EXPECT_EQ(The("owner").Try("Eval", "outputs: 'w'").code, "NOT_FOUND");
}

TEST_F(Tenants, NeedNoTokenForHealth) { EXPECT_EQ(Nobody()("Check"), "status: SERVING"); }

}  // namespace
}  // namespace tensord::testing
