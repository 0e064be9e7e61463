#include "cli/dashboard/page.h"

#include <sodium.h>

#include "engine/base/cleanup.h"
#include "engine/base/text.h"

extern const char embedded_layout[], embedded_style[];
extern const char embedded_view[], embedded_chart[], embedded_poll[];

typedef struct {
    char text[sodium_base64_ENCODED_LEN(crypto_hash_sha256_BYTES, sodium_base64_VARIANT_ORIGINAL)];
} source_hash;

static source_hash source_hash_of(const char *source) {
    unsigned char digest[crypto_hash_sha256_BYTES];
    source_hash hash;
    crypto_hash_sha256(digest, (const unsigned char *)source, strlen(source));
    sodium_bin2base64(hash.text, sizeof hash.text, digest, sizeof digest,
                      sodium_base64_VARIANT_ORIGINAL);
    return hash;
}

static char *script_join(void) {
    return text_format("'use strict';\n%s%s%s", embedded_view, embedded_chart, embedded_poll);
}

char *page_html(void) {
    auto_free char *script = script_join();
    return script ? text_format("%s<style>%s</style>\n<script>%s</script>\n", embedded_layout,
                                embedded_style, script)
                  : NULL;
}

char *page_policy(void) {
    auto_free char *script = script_join();
    return script ? text_format("default-src 'none'; script-src 'sha256-%s'; "
                                "style-src 'sha256-%s'; connect-src 'self'; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'; "
                                "require-trusted-types-for 'script'; trusted-types 'none'",
                                source_hash_of(script).text, source_hash_of(embedded_style).text)
                  : NULL;
}
