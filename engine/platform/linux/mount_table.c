#include "engine/platform/linux/mount_table.h"

#include "engine/base/cleanup.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum {
    TABLE_MAX = 64 << 20
};

// The kernel writes a space, tab, newline or backslash as three octal digits.
static const char *field_decode(char *field) {
    char *to = field;
    for (const char *from = field; *from; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return field;
}

static bool entry_parse(char *line, mount_entry *out) {
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    char *type = line ? strstr(line, " - ") : NULL;
    if (!type)
        return false;
    type += strlen(" - ");
    *out = (mount_entry){strtoull(fields[0], NULL, 10), fields[2], strsep(&type, " "),
                         field_decode(fields[3]), field_decode(fields[4])};
    return true;
}

int mount_table_parse(mount_table *self) {
    for (char *rest = self->text.data, *line; (line = strsep(&rest, "\n")) && line[0];) {
        if (array_reserve(&self->entries, &self->capacity, self->count + 1, sizeof(mount_entry)))
            return -ENOMEM;
        if (!entry_parse(line, &self->entries[self->count]))
            return -EBADMSG;
        self->count++;
    }
    return 0;
}

int mount_table_read(mount_table *out) {
    int r = file_read("/proc/self/mountinfo", TABLE_MAX, &out->text);
    return r < 0 ? r : mount_table_parse(out);
}

static char *path_extend(const char *directory, const char *rest) {
    return rest[0] ? path_join(directory, rest) : strdup(directory);
}

int mount_table_aliases(const mount_table *self, uint64_t id, const char *path, strings *out) {
    const mount_entry *own = self->entries, *end = own + self->count;
    while (own < end && own->id != id)
        own++;
    const char *rest = own < end ? path_below(path, own->point) : NULL;
    if (!rest)
        return -ESTALE;
    auto_free char *inside = path_extend(own->root, rest);
    int r = inside ? 0 : -ENOMEM;
    for (const mount_entry *each = self->entries; r == 0 && each < end; each++) {
        if (each == own || !text_equal(each->device, own->device))
            continue;
        if ((rest = path_below(inside, each->root)))
            r = strings_adopt(out, path_extend(each->point, rest));
        else if (path_below(each->root, inside))
            r = strings_add(out, each->point);
    }
    return r;
}

void mount_table_clear(mount_table *self) {
    buffer_clear(&self->text);
    free(self->entries);
    *self = (mount_table){0};
}
