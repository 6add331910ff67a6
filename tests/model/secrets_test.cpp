#include "model/secrets.hpp"

#include <gtest/gtest.h>

#include <random>

#include "model/masked_results.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

using Words = std::vector<std::string>;

TEST(Secrets, AreMaskedWhereTheirPlaceGivesThemAway) {
  // Each @@ is the secret.
  for (const std::string pattern : {
           "job --password=@@ next",
           "--db-password @@ next",
           "PGPASSWORD=@@ psql",
           "export API_TOKEN='@@'",
           "-Dspring.datasource.password=@@",
           "curl -H \"Authorization: Bearer @@\" host",
           "curl -H 'X-Api-Key: @@' host",
           "curl -u me:@@ host",
           "Cookie: @@\nHost: shop",
           "got Bearer @@ back",
           R"({"accessToken": "@@", "page": 2})",
           "postgres://me:@@@db:5432/shop",
           "redis://:@@@cache",
           "https://host/path?page=2&sig=@@&next=3",
           "Server=db;Pwd=@@;Database=shop",
           "mysql -uroot -p@@ shop",
           "sshpass -p @@ ssh -p 22 host",
           "aws_secret_access_key = @@",
           "tool --password  \\\n  @@ next",
           "curl -fsSu me:@@ host",
           "curl -ume:@@ host",
           "curl -u @@: host",
           "me:@@@tcp(db:3306)/shop",
           "keytool -storepass @@",
       }) {
    const auto filled = [&](const std::string& value) {
      return std::string(pattern).replace(pattern.find("@@"), 2, value);
    };
    for (const char* secret : {"k3J9xQ2m", "a/b+C9d8=", "hunter22"}) {
      EXPECT_EQ(masked(filled(secret)), filled("<masked>"));
    }
  }
}

TEST(Secrets, AreMaskedWhereTheirShapeDoes) {
  const std::string random(24, '7');
  for (const char* start :
       {"STRIPE_KEY=", "job --key ", "-b session=", "https://hooks.example.org/A/"}) {
    EXPECT_EQ(masked(start + ("k" + random)), std::string(start) + "<masked>");
  }
  EXPECT_EQ(masked("Cookie: a=b; id=\"" + random + '"'), "Cookie: <masked>");
  EXPECT_EQ(masked("use ghp_" + random + "."), "use <masked>.");
  EXPECT_EQ(masked("https://" + random + "@host/repo"), "https://<masked>@host/repo");
  EXPECT_EQ(masked("eyJhbGci.eyJzdWIi.c2ln next"), "<masked> next");
  EXPECT_EQ(masked("-----BEGIN EC PRIVATE KEY-----\nAAAA\nBBBB\n-----END EC"),
            "-----BEGIN EC PRIVATE KEY-----\n<masked>-----END EC");
}

TEST(Secrets, LeaveOrdinarySettingsReadable) {
  for (const char* text :
       {"--max-tokens=100000000 --tokenizer=bert-base-uncased token=word auth=none pass=2",
        "sort --key=2,2n --single-pass --repeats 3 --no-password shop", "PWD=/home/me N=20",
        "--password-file=/run/secrets/db --password=$DB_PASSWORD --password={login}",
        "https://host:8080/a@b git@host:repo ssh://git@host/repo docker run -u 1000:1000",
        "if (password == expected) Token::next();", "hf_hub_download_all_the_files author=Someone1",
        "cp -pr a b; mkdir -p out",
        "sig=SIGTERM signature=ed25519 pass=mem2reg token=WordPiece secret=on",
        "job --key=/etc/ssl/2031/private/server --key server-2031-private.pem"}) {
    EXPECT_EQ(masked(text), text);
  }
}

TEST(Secrets, AWholeArgumentIsMaskedAndThenFoundAnywhere) {
  const Words command = {"job", "--password=two words", "", "--token", "k3J9 xQ2m", "plain"};
  Secrets secrets;
  secrets.find_in(command);

  EXPECT_EQ(secrets.masked(command), (Words{"job", "--password=<masked:password>", "", "--token",
                                            "<masked:token>", "plain"}));
  EXPECT_EQ(secrets.masked("bad login: two words"), "bad login: <masked:password>");
}

TEST(Secrets, AnAssignmentEndsWithItsArgumentOrWithItsWordInAShell) {
  EXPECT_EQ(Secrets().masked(Words{"env", "PGPASSWORD=a b", "sh", "-c", "PGPASSWORD=a b"}),
            (Words{"env", "PGPASSWORD=<masked>", "sh", "-c", "PGPASSWORD=<masked> b"}));
}

TEST(Secrets, AValueIsNotSearchedForMoreOfThem) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "password=";
  Secrets secrets;
  secrets.find_in({text});

  EXPECT_EQ(secrets.marks.size(), 1);
}

TEST(Secrets, APasswordThatIsACommonWordRenamesNothing) {
  std::string name = "postgres";
  Parameters params = {{"url", "postgres://postgres:postgres@db"}};

  IdentitySecrets().next(name, params, "glibc").mask_identity(name, params);

  EXPECT_EQ(name, "postgres");
  EXPECT_EQ(params[0].value, "postgres://postgres:<masked:password>@db");
}

TEST(Secrets, AScriptIsNeverAnotherArgument) {
  EXPECT_EQ(program_and_script({"/bin/bash", "-e", "./job", "x"}), (Words{"/bin/bash", "./job"}));
  EXPECT_EQ(program_and_script({"python3.12", "-m", "http.server", "80"}),
            (Words{"python3.12", "-m", "http.server"}));
  EXPECT_EQ(program_and_script({"sh", "-ec", "job.sh"}), Words{"sh"});
  EXPECT_EQ(program_and_script({"node", "--login", "k3J9xQ2m", "app.js"}),
            (Words{"node", "app.js"}));
  EXPECT_EQ(program_and_script({"worker --login k3J9xQ2m"}), Words{"worker"});
  EXPECT_EQ(program_and_script({"worker k3J9xQ2m"}), Words{"worker"});
}

std::string random_text(std::mt19937& random, const Words& pieces) {
  std::string text;
  for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(Secrets, MaskingAnyTextTwiceChangesNothing) {
  const Words pieces = {"password", "--token", "Authorization",
                        "Bearer ",  "=",       ": ",
                        " ",        "'",       "\"",
                        "://",      "@",       ":",
                        "&",        "-u",      "\n",
                        "k3J9xQ2m", "a",       "\\",
                        "mysql",    "-p"};
  std::mt19937 random(13);
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = random_text(random, pieces);
    Secrets secrets;
    secrets.find_in({text});
    const std::string once = secrets.masked(text);
    ASSERT_EQ(masked(once), once) << text;
  }
}

TEST(AnyBytes, ComeBackFromTheirSpelling) {
  const Words pieces = {"\xE9", "\xEF\xBF\xBD", "\xEF", "\xC3\xA9",
                        "e9",   "7f",           "a",    "\xED\xA0\x80"};
  std::mt19937 random(13);
  for (int i = 0; i < 20'000; ++i) {
    const std::string bytes = random_text(random, pieces);
    const std::string text = spell_bytes(bytes);
    ASSERT_EQ(valid_utf8(text), text);
    ASSERT_EQ(unspell_bytes(text), bytes);
  }
}

}  // namespace
}  // namespace peakmark
