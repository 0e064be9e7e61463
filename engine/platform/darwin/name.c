// APFS takes names for the same that differ only in case or in Unicode form.

#include <string.h>
#include <utf8proc.h>

#include "engine/platform/darwin/traits.h"

static bool ascii_fold(const char *name, name_room *room) {
    for (size_t i = 0; i < sizeof room->text && (unsigned char)name[i] < 0x80; i++) {
        room->text[i] = name[i] >= 'A' && name[i] <= 'Z' ? (char)(name[i] - 'A' + 'a') : name[i];
        if (!name[i])
            return true;
    }
    return false;
}

// What is not UTF-8, or is too long, names nothing on APFS and stays as it is.
const char *name_fold(const char *name, name_room *room) {
    if (ascii_fold(name, room))
        return room->text;
    enum {
        POINTS_MAX = sizeof room->text / 2
    };
    utf8proc_int32_t points[POINTS_MAX + 1];
    utf8proc_ssize_t size =
        utf8proc_decompose((const utf8proc_uint8_t *)name, 0, points, POINTS_MAX,
                           UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
    if (size < 0 || size > POINTS_MAX || (size = utf8proc_reencode(points, size, 0)) < 0 ||
        (size_t)size >= sizeof room->text)
        return name;
    return memcpy(room->text, points, (size_t)size + 1);
}
