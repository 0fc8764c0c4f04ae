#include "perfmgr/http/access.h"

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace perfmgr::http {
namespace {

Status verdict(const Settings& settings, const Fields& headers, const std::string& method = "GET") {
  try {
    Access(settings).admit({.method = method, .headers = headers});
    return Status::Ok;
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
}

TEST_CASE("a bare port means loopback") {
  CHECK(parse_address("9315") == Address{"127.0.0.1", 9315});
  CHECK(parse_address("LocalHost:80") == Address{"127.0.0.1", 80});
  CHECK(parse_address(":80") == Address{"0.0.0.0", 80});
  CHECK(to_string(parse_address("[::1]:80")) == "[::1]:80");
  for (const char* text :
       {"", "mgmt1", "mgmt1:", "65536", "-1", "::1:80", "[x]:80", "http://a:80"}) {
    CHECK_THROWS_AS(parse_address(text), UsageError);
  }
}

TEST_CASE("any address but loopback needs a token") {
  for (const char* text : {"1", "127.1.2.3:1", "[::1]:1"})
    CHECK_NOTHROW(check({parse_address(text)}));
  for (const char* text : {":1", "[::]:1", "192.0.2.1:1", "mgmt1:1", "127.0.0.1.example.org:1"}) {
    CHECK_THROWS_WITH(check({parse_address(text)}), mentions("--token-file"));
  }
}

TEST_CASE("the token is taken as a bearer token or as a password") {
  const test::ScratchFolder folder;
  const Settings settings{.token_file = folder.write("token",
                                                     "\xEF\xBB\xBF"
                                                     "0123456789abcdef\r\n")};
  const auto with = [&](const char* value) {
    return verdict(settings, {{"host", "localhost"}, {"authorization", value}});
  };
  CHECK(with("Bearer 0123456789abcdef") == Status::Ok);
  CHECK(with("basic bWU6MDEyMzQ1Njc4OWFiY2RlZg==") == Status::Ok);
  for (const char* wrong : {"", "Bearer", "Bearer 0123456789abcde", "Bearer 0123456789abcdef0",
                            "0123456789abcdef", "Basic bWU6", "Basic !", "Basic b"}) {
    CHECK(with(wrong) == Status::Unauthorized);
  }
  CHECK_THROWS_WITH(check({.token_file = folder.write("short", "secret\n")}),
                    mentions("at least 16"));
}

TEST_CASE("only known names and IP addresses pass as the Host") {
  const Settings settings{.allowed_hosts = {"Fabric.example.org"}};
  for (const char* host :
       {"localhost:9315", "192.0.2.1", "[::1]:9315", "fabric.example.org.:443"}) {
    CHECK(verdict(settings, {{"host", host}}) == Status::Ok);
  }
  for (const char* host : {"example.org", "localhost.example.org", "127.0.0.1.example.org:9315"}) {
    CHECK(verdict(settings, {{"host", host}}) == Status::MisdirectedRequest);
  }
  CHECK(verdict(settings, {}) == Status::BadRequest);
}

TEST_CASE("another site may link here but not fetch, and nobody may write") {
  Fields headers{
      {"host", "localhost"}, {"sec-fetch-site", "cross-site"}, {"sec-fetch-dest", "image"}};
  CHECK(verdict({}, headers) == Status::Forbidden);
  headers.back().second = "document";
  CHECK(verdict({}, headers) == Status::Ok);
  CHECK(verdict({}, headers, "DELETE") == Status::MethodNotAllowed);
}

TEST_CASE("parameters are decoded as a form's are") {
  Request request;
  request.set_target("/a%2Fb?selector=MF0%3Bsw1:1&since=yesterday+14:00&&flag&x=a=b");
  CHECK(request.path == "/a/b");
  CHECK(
      request.parameters ==
      Fields{{"selector", "MF0;sw1:1"}, {"since", "yesterday 14:00"}, {"flag", ""}, {"x", "a=b"}});
  for (const char* target : {"/%", "/%4", "/?a=%zz", "/?a=%00", "/%-1"}) {
    CHECK_THROWS_AS(request.set_target(target), Refusal);
  }
}

TEST_CASE("Prometheus's timeout is read, and nonsense in its place is none") {
  const auto timeout = [](const char* text) {
    return Request{.headers = {{"x-prometheus-scrape-timeout-seconds", text}}}.scrape_timeout();
  };
  CHECK(timeout("9.5") == Milliseconds(9500));
  for (const char* text : {"", "soon", "-1", "nan", "1e300"}) CHECK_FALSE(timeout(text));
}

TEST_CASE("gzip is used only where it is accepted") {
  const auto accepts = [](const char* value) {
    return Request{.headers = {{"accept-encoding", value}}}.accepts_gzip();
  };
  CHECK((accepts("gzip") && accepts("br, GZIP;q=0.5")));
  CHECK_FALSE((accepts("") || accepts("identity") || accepts("gzip; q=0.0, br")));
}

}  // namespace
}  // namespace perfmgr::http
