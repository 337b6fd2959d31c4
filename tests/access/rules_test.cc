#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "client/src/transport/access.h"
#include "common/loopback.h"
#include "core/base/error.h"
#include "server/access/certificate_subject.h"
#include "server/access/token_table.h"
#include "server/config/options.h"
#include "server/monitoring/log.h"
#include "tests/client/matchers.h"

// The decisions themselves, with no server and no socket.
namespace tensord::server {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(TokenTable, ToleratesCommentsCrlfAndAByteOrderMark) {
  const TokenTable table(
      "\xef\xbb\xbf"
      "one acme admin\r\n\r\n# two acme admin\n\tth#ree\tdefault  read-only # Bob");
  EXPECT_EQ(table.size(), 2);
  EXPECT_EQ(table.Find("one"), (Caller{"acme", Role::kAdmin}));
  EXPECT_EQ(table.Find("th#ree"), (Caller{"", Role::kReadOnly}));
  for (const char* unknown : {"", "on", "one ", "ONE", "two", "#"}) EXPECT_FALSE(table.Find(unknown)) << unknown;
}

TEST(TokenTable, GivesTheLineOfAMistakeButNotItsText) {
  for (const std::string line : {"hush", "hush acme", "hush acme admin hush", "acme admin hush", "a hush/ admin",
                                 "hush,acme,admin", "hush\xc3\xa9 acme admin", "hush-1 globex read-only"}) {
    EXPECT_THAT([&] { TokenTable("hush-1 acme admin\n\n" + line); },
                ThrowsMessage<core::Error>(AllOf(HasSubstr("line 3: "), Not(HasSubstr("hush")))))
        << line;
  }
}

TEST(CertificateSubject, NamesATenantAndTheLeastOfItsRoles) {
  EXPECT_EQ(CallerOfSubject("CN=acme"), (Caller{"acme", Role::kReadOnly}));
  EXPECT_EQ(CallerOfSubject("OU=admin,OU=Research,CN=default,O=Acme"), (Caller{"", Role::kAdmin}));
  EXPECT_EQ(CallerOfSubject("OU=admin+OU=read-write,CN=acme"), (Caller{"acme", Role::kReadWrite}));
  EXPECT_EQ(CallerOfSubject(R"(O=a\,OU=admin,O=b\+CN=globex,O=c\\,CN=acme)"), (Caller{"acme", Role::kReadOnly}));
  for (const char* subject : {"", "OU=admin", "CN=", "CN=a,CN=b", "CN=Jane Doe", R"(CN=a\,b)", R"(CN=a\)"}) {
    EXPECT_THAT([&] { CallerOfSubject(subject); }, ThrowsMessage<core::Error>(HasSubstr("names no tenant"))) << subject;
  }
}

TEST(Loopback, IsLocalhostOrALiteralAddress) {
  for (const char* host :
       {"localhost", "LocalHost", "127.0.0.1", "127.255.0.9", "[::1]", "[0:0:0:0:0:0:0:1]", "[::ffff:127.0.0.1]"}) {
    EXPECT_TRUE(IsLoopbackHost(host)) << host;
  }
  for (const char* host : {"", "0.0.0.0", "[::]", "0", "128.0.0.1", "1.0.0.127", "127.0.0.1.example", "127.example",
                           "localhost.example", "[::ffff:192.0.2.1]", "[::127.0.0.1]", "[1::1]", "[]"}) {
    EXPECT_FALSE(IsLoopbackHost(host)) << host;
  }
}

bool AreAccepted(std::vector<const char*> flags) {
  flags.insert(flags.begin(), "tensord");
  return std::holds_alternative<Options>(ParseOptions(static_cast<int>(flags.size()), flags.data()));
}

TEST(ListeningBeyondLoopback, TakesTlsAndAuthenticationOrAFlag) {
  const char* const everywhere = "--listen=[::]:1";
  EXPECT_TRUE(AreAccepted({}));
  EXPECT_FALSE(AreAccepted({everywhere}));
  EXPECT_FALSE(AreAccepted({everywhere, "--tokens-file=t"}));
  EXPECT_FALSE(AreAccepted({everywhere, "--tls-cert=c", "--tls-key=k"}));
  EXPECT_FALSE(AreAccepted({everywhere, "--allow-insecure=false"}));
  EXPECT_TRUE(AreAccepted({"--allow-insecure", everywhere}));
  EXPECT_TRUE(AreAccepted({everywhere, "--allow-insecure=true"}));
  EXPECT_TRUE(AreAccepted({everywhere, "--tls-cert=c", "--tls-key=k", "--tokens-file=t"}));
  EXPECT_TRUE(AreAccepted({everywhere, "--tls-cert=c", "--tls-key=k", "--tls-client-ca=a"}));
}

TEST(PlaintextToken, StaysOnThisMachineUnlessAllowed) {
  using internal::Access;
  for (const char* target :
       {"localhost", "127.0.0.1:1", "[::1]:1", "dns:///localhost:1", "ipv4:127.0.0.1:1", "unix:s"}) {
    EXPECT_NO_THROW(Access({.token = "t"}, target)) << target;
  }
  for (const char* target : {"tensord.example:1", "0.0.0.0:1", "ipv4:127.0.0.1:1,192.0.2.1:1", "localhost:1@a.example",
                             "dns://192.0.2.1/localhost:1"}) {
    EXPECT_ERROR(Access({.token = "t"}, target), INVALID_ARGUMENT, "unencrypted") << target;
    EXPECT_NO_THROW(Access({.tls = true, .token = "t"}, target));
    EXPECT_NO_THROW(Access({.token = "t", .allow_plaintext_token = true}, target));
  }
}

std::string Logged(LogFormat format, std::string_view text) {
  const auto fields = std::to_array<LogField>(
      {{"text", text}, {"absent", ""}, {"count", std::int64_t{3}}, {"ratio", std::numeric_limits<double>::infinity()}});
  SetLogFormat(format);
  ::testing::internal::CaptureStderr();
  LogLine(LogLevel::kWarning, text, fields);
  SetLogFormat(LogFormat::kText);
  return ::testing::internal::GetCapturedStderr();
}

TEST(Log, KeepsTextOnItsLineAndInItsField) {
  EXPECT_THAT(Logged(LogFormat::kText, "word"), EndsWith("Z warning word text=word count=3 ratio=null\n"));
  EXPECT_THAT(Logged(LogFormat::kText, "a\n\x1b b=\xe2\x80\xa8"),
              EndsWith(R"( a\n\u001b b=\u2028 text="a\n\u001b b=\u2028" count=3 ratio=null)"
                       "\n"));
  EXPECT_THAT(Logged(LogFormat::kJson, "\"%v{}\r\xff"),
              EndsWith(R"(Z","level":"warning","message":"\"%v{}\r�","text":"\"%v{}\r�","count":3,"ratio":null})"
                       "\n"));
}

}  // namespace
}  // namespace tensord::server
