// What the build's rule compiler shares with the programs.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/declaration/scan_rules.h"

const char *confidence_name(confidence level) {
    return level == CONFIDENCE_HIGH ? "high" : level == CONFIDENCE_MEDIUM ? "medium" : "low";
}

bool confidence_parse(const char *name, confidence *out) {
    for (confidence level = CONFIDENCE_LOW; name && level <= CONFIDENCE_HIGH; level++) {
        if (text_equal(name, confidence_name(level))) {
            *out = level;
            return true;
        }
    }
    return false;
}

int rule_pattern_compile(const char *pattern, pcre2_code **out, failure *why) {
    int error;
    PCRE2_SIZE offset;
    // Files are bytes in any encoding, and their lines end in any way.
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        return -ENOMEM;
    pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    *out = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                         PCRE2_MULTILINE | PCRE2_NEVER_UTF, &error, &offset, context);
    pcre2_compile_context_free(context);
    if (*out)
        return 0;
    if (error == PCRE2_ERROR_HEAP_FAILED)
        return -ENOMEM;
    PCRE2_UCHAR cause[256] = {0};
    (void)pcre2_get_error_message(error, cause, sizeof cause);
    return why ? failure_set(why, -EINVAL, "%s, at offset %zu", cause, offset) : -EINVAL;
}
