#include "ada.h"
#include "sample.h"

int main() {
  const char *hosts[] = {"Example.COM:443", "user:pa ss@bücher.example", "0x7f.1:8080", "[2001:db8::0:1]", "bad host"};
  const std::string_view text((const char *)sample_text(1 << 20), 1 << 20);
  unsigned sum = 0, refused = 0;
  for (size_t i = 0; i < 100000; i++) {
    const std::string path(text.substr(8 * i, 24)), query(text.substr(9 * i, 12));
    auto url = ada::parse<ada::url_aggregator>(std::string("https://") + hosts[i % 5] + "/a/../" + path + "?q=" + query);
    if (!url) {
      refused++;
      continue;
    }
    ada::url_search_params parameters(url->get_search());
    parameters.append("page", path);
    parameters.sort();
    url->set_search(parameters.to_string());
    sum = sum * 31 + checksum(url->get_href().data(), url->get_href().size());
  }
  printf("%u %x\n", refused, sum);
}
