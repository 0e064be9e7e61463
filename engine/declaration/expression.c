#include "engine/declaration/expression.h"

#include <string.h>

static bool atom_matches(const char *atom, char byte) {
    if (atom[0] != '[')
        return atom[0] == '.' || atom[0] == byte;
    bool negated = atom[1] == '^', found = false;
    for (const char *at = atom + 1 + negated; *at != ']'; at++) {
        char low = *at;
        if (at[1] == '-' && at[2] != ']')
            at += 2;
        found |= byte >= low && byte <= *at;
    }
    return found != negated;
}

// One call for each atom, so the text cannot deepen it.
static bool rest_matches(const char *atom, const char *text) { // NOLINT(misc-no-recursion)
    if (atom[0] == '$')
        return text[0] == '\0';
    const char *next = atom + (atom[0] == '[' ? strcspn(atom, "]") : 0) + 1;
    bool optional = *next == '?' || *next == '*', repeated = *next == '*' || *next == '+';
    next += optional || repeated;
    if (optional && rest_matches(next, text))
        return true;
    while (*text && atom_matches(atom, *text++)) {
        if (rest_matches(next, text))
            return true;
        if (!repeated)
            break;
    }
    return false;
}

bool expression_matches(const char *expression, const char *text) {
    while (!rest_matches(expression + 1, text)) {
        expression = strstr(expression, "|^");
        if (!expression)
            return false;
        expression++;
    }
    return true;
}
