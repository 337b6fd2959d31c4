// FileService, through generated stubs on a channel with gRPC's stock 4 MiB limit.

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <string>
#include <vector>

#include "tensord/v1/file_service.grpc.pb.h"
#include "tests/end_to_end/bind_rpc.h"
#include "tests/end_to_end/fixture.h"
#include "tests/support/constants.h"

namespace tensord::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Texts = std::vector<std::string>;

class Files : public ServerTest {
 protected:
  Status Send(const Texts& messages) const {
    grpc::ClientContext context;
    v1::UploadFileResponse response;
    const auto stream = stub_.UploadFile(&context, &response);
    for (const std::string& message : messages) stream->Write(Parse<v1::UploadFileRequest>(message));
    stream->WritesDone();
    return StatusOf(stream->Finish());
  }

  void Put(const std::string& name, const std::string& text, const std::string& session = "") const {
    Texts messages{"header { session: '" + session + "' name: '" + name + "' }"};
    for (size_t done = 0; done < text.size(); done += kMebibyte - 1) {
      messages.push_back("data: '" + text.substr(done, kMebibyte - 1) + "'");
    }
    messages.emplace_back("finish: true");
    ASSERT_THAT(Send(messages), Succeeds());
  }

  // The contents, or the error. `meanwhile` runs after the first message.
  std::string Get(const std::string& name, const std::function<void()>& meanwhile = [] {}) const {
    grpc::ClientContext context;
    const auto stream = stub_.DownloadFile(&context, Parse<v1::DownloadFileRequest>("name: '" + name + "'"));
    v1::DownloadFileResponse first;
    stream->Read(&first);
    meanwhile();
    std::string contents;
    for (v1::DownloadFileResponse part; stream->Read(&part);) contents += part.data();
    EXPECT_EQ(first.file().size(), std::ssize(contents));
    const Status status = StatusOf(stream->Finish());
    return status.ok() ? contents : status.ToString();
  }

  // The names on all pages.
  Texts List(const std::string& request_text = "") const {
    auto request = Parse<v1::ListFilesRequest>(request_text);
    Texts names;
    do {
      grpc::ClientContext context;
      v1::ListFilesResponse page;
      EXPECT_THAT(StatusOf(stub_.ListFiles(&context, request, &page)), Succeeds());
      if (request.page_size() != 0) {
        EXPECT_LE(page.files_size(), request.page_size());
      }
      for (const v1::FileEntry& file : page.files()) names.push_back(file.name());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return names;
  }

  Status Delete(const std::string& request) const {
    grpc::ClientContext context;
    v1::DeleteFilesResponse response;
    return StatusOf(stub_.DeleteFiles(&context, Parse<v1::DeleteFilesRequest>(request), &response));
  }

  mutable v1::FileService::Stub stub_{grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials())};
};

TEST_F(Files, AnUploadMayBeCutAnywhereAndReplacesItsNamesake) {
  Put("a/b", "old");
  EXPECT_THAT(Send({"header { name: 'a/b' } data: 'n'", "", "data: 'e'", "data: 'wer' finish: true"}), Succeeds());
  Put("empty", "");
  EXPECT_EQ(Get("a/b"), "newer");
  EXPECT_EQ(Get("empty"), "");
  const v1::SessionInfo info = api_.describe_session().session();
  EXPECT_EQ(info.file_count(), 2);
  EXPECT_EQ(info.file_bytes(), 5);
}

TEST_F(Files, ADownloadIsOfOneVersion) {
  std::string large(9 * kMebibyte + 5, ' ');
  for (size_t i = 0; i < large.size(); ++i) large[i] = static_cast<char>('a' + i % 23);
  Put("f", large);
  EXPECT_TRUE(Get("f", [&] { Put("f", "small"); }) == large);
  EXPECT_EQ(Get("f"), "small");
}

TEST_F(Files, AnUnfinishedOrMalformedUploadChangesNothing) {
  Put("f", "old");
  const auto refused = [](const std::string& mention) { return FailsWith(grpc::INVALID_ARGUMENT, {mention}); };
  EXPECT_THAT(Send({"header { name: 'f' } data: 'new'"}), refused("finish"));
  EXPECT_THAT(Send({}), refused("header"));
  EXPECT_THAT(Send({"data: 'new' finish: true"}), refused("header"));
  EXPECT_THAT(Send({"header { name: 'f' }", "header { name: 'g' } finish: true"}), refused("only the first"));
  EXPECT_THAT(Send({"header {} finish: true"}), refused("cannot name a file"));
  EXPECT_THAT(Send({"header { name: 'f' generation: 1 } finish: true"}), FailsWith(grpc::FAILED_PRECONDITION));
  EXPECT_THAT(List(), ElementsAre("f"));
  EXPECT_EQ(Get("f"), "old");
}

TEST_F(Files, AnUploadDoesNotOutliveItsSession) {
  for (const std::string options : {"ephemeral: true", "ephemeral: false"}) {
    api_.create_session("session: 's' " + options);
    grpc::ClientContext context;
    v1::UploadFileResponse response;
    const auto stream = stub_.UploadFile(&context, &response);
    stream->Write(Parse<v1::UploadFileRequest>("header { session: 's' name: 'f' }"));
    // This is more than gRPC buffers, so by the end of it the server has begun on the upload.
    v1::UploadFileRequest chunk;
    chunk.mutable_data()->resize(kMebibyte);
    for (int sent = 0; sent < 48; ++sent) stream->Write(chunk);

    api_.delete_session("session: 's'");
    api_.create_session("session: 's' " + options);
    stream->WriteLast(Parse<v1::UploadFileRequest>("finish: true"), {});
    EXPECT_THAT(StatusOf(stream->Finish()), FailsWith(grpc::NOT_FOUND, {"was deleted during"})) << options;
    EXPECT_THAT(List("session: 's'"), IsEmpty());
    api_.delete_session("session: 's'");
  }
}

TEST_F(Files, ExpiredOnesGoWithTheNextWriteOrClear) {
  const auto put = [&](const std::string& name, const std::string& seconds) {
    return Send({"header { name: '" + name + "' ttl_seconds: " + seconds + " } finish: true"});
  };
  EXPECT_THAT(put("f", "-1"), FailsWith(grpc::INVALID_ARGUMENT, {"ttl_seconds is -1"}));
  ASSERT_THAT(put("endless", "9223372036854775807"), Succeeds());
  ASSERT_THAT(put("later", "3600"), Succeeds());
  ASSERT_THAT(put("replaced", "1"), Succeeds());
  for (const auto& write :
       std::vector<std::function<void()>>{[&] { Put("replaced", ""); }, [&] { api_.clear_session(); }}) {
    ASSERT_THAT(put("brief", "1"), Succeeds());
    EXPECT_TRUE(Eventually([&] {
      write();
      return List("prefix: 'brief'").empty();
    }));
    EXPECT_THAT(List(), ElementsAre("endless", "later", "replaced"));
  }
}

TEST_F(Files, ARepeatedUploadIsAppliedOnce) {
  EXPECT_THAT(Send({"header { name: 'f' request_id: 'once' } data: '1' finish: true"}), Succeeds());
  EXPECT_THAT(Send({"header { name: 'f' request_id: 'once' } data: '2' finish: true"}), Succeeds());
  EXPECT_EQ(Get("f"), "1");
}

TEST_F(Files, AreListedByPrefixInPages) {
  for (const char* name : {"b/2", "a", "b", "c", "b*", "b/1"}) Put(name, "");
  EXPECT_THAT(List("page_size: 4"), ElementsAre("a", "b", "b*", "b/1", "b/2", "c"));
  EXPECT_THAT(List("prefix: 'b' page_size: 1"), ElementsAre("b", "b*", "b/1", "b/2"));
  EXPECT_THAT(List("prefix: 'b*'"), ElementsAre("b*"));
  EXPECT_THAT(List("prefix: 'bz'"), IsEmpty());
}

TEST_F(Files, AreDeletedAllOrNone) {
  for (const char* name : {"a", "b", "c"}) Put(name, "");
  EXPECT_THAT(Delete("names: ['a', 'nope']"), FailsWith(grpc::NOT_FOUND, {"nope"}));
  EXPECT_THAT(List(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(Delete("names: ['a', 'b', 'a']"), Succeeds());
  EXPECT_THAT(List(), ElementsAre("c"));
  EXPECT_THAT(Delete("names: ['a', 'c'] allow_missing: true"), Succeeds());
  EXPECT_THAT(Get("c"), ::testing::HasSubstr("no file 'c'"));
}

TEST_F(Files, OutlastAClearAndGoWithTheSession) {
  api_.create_session("session: 's'");
  Put("f", "text", "s");
  api_.clear_session("session: 's'");
  EXPECT_THAT(List("session: 's'"), ElementsAre("f"));
  EXPECT_THAT(List(), IsEmpty());
  api_.delete_session("session: 's'");
  api_.create_session("session: 's'");
  EXPECT_THAT(List("session: 's'"), IsEmpty());
}

}  // namespace
}  // namespace tensord::testing
