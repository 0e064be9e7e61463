// LFS content between the owner's store and the lane's. git-lfs itself is not run as the owner,
// since it installs hooks wherever it runs.

#include "engine/base/cleanup.h"
#include "engine/base/text.h"
#include "engine/workspace/borrowed.h"
#include "engine/workspace/programs.h"

#define POINTER_START "version https://git-lfs.github.com/spec/v1\n"

// Given the path, the digest and the size, stores its input only if it has that digest.
static const char store_script[] =
    "mkdir -p \"${1%/*}\" && head -c \"$3\" >\"$1.part\" && "
    "[ \"$(sha256sum <\"$1.part\")\" = \"$2  -\" ] && exec mv \"$1.part\" \"$1\"; "
    "rm -f \"$1.part\"; echo \"LFS object $2 does not match its digest\" >&2; exit 1";

typedef struct {
    object_id digest;
    char size[20];
} lfs_pointer;

static bool pointer_parse(const char *blob, lfs_pointer *out) {
    const char *oid = text_after(blob, POINTER_START) ? strstr(blob, "\noid sha256:") : NULL;
    if (!oid || !object_id_parse(strchr(oid, ':') + 1, &out->digest))
        return false;
    const char *size = text_after(strchr(oid, ':') + 1 + strlen(out->digest.hex), "\nsize ");
    size_t digits = size ? strspn(size, "0123456789") : 0;
    if (digits == 0 || digits >= sizeof out->size)
        return false;
    memcpy(out->size, size, digits);
    out->size[digits] = '\0';
    return true;
}

static int content_bring(lane_job *job, const lane *self, lane_actor from,
                         const lfs_pointer *pointer) {
    const char *hex = pointer->digest.hex;
    auto_free char *name = text_format("lfs/objects/%.2s/%.2s/%s", hex, hex + 2, hex);
    auto_free char *agents = name ? text_format("%s/.git/%s", self->path, name) : NULL;
    auto_free char *owners = name ? path_join(self->git_dir, name) : NULL;
    if (!agents || !owners)
        return -ENOMEM;
    const char *source = from == AS_AGENT ? agents : owners;
    const char *target = from == AS_AGENT ? owners : agents;
    int r = entry_exists("/", target + 1);
    if (r != 0)
        return r < 0 ? r : 0;
    if ((r = entry_exists("/", source + 1)) <= 0)
        return r < 0 ? r : lane_note(job, "LFS object %s is in neither store.", hex);
    return lane_pipe(
        job, self, &(lane_call){.as = from, .words = WORDS("cat", source)},
        &(lane_call){.as = from == AS_AGENT ? AS_OWNER : AS_AGENT,
                     .words = WORDS("sh", "-c", store_script, "sh", target, hex, pointer->size)},
        NULL);
}

// As `git cat-file --batch` prints them. A pointer is smaller than 1024 bytes.
static int small_blobs_read(lane_job *job, const lane *self, const char *const *revisions,
                            const char *const *env, buffer *out) {
    auto_strings strings words = {0};
    const char *const *parts[] = {WORDS("git", "rev-list", "--objects", "--no-object-names",
                                        "--filter=blob:limit=1024", "--filter=object:type=blob"),
                                  revisions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (words_add(&words, parts[i]) < 0)
            return -ENOMEM;
    }
    return lane_pipe(
        job, self, &(lane_call){.as = AS_OWNER, .words = strings_words(&words), .env = env},
        &(lane_call){
            .as = AS_OWNER, .words = WORDS("git", "cat-file", "--batch=%(objectsize)"), .env = env},
        out);
}

int lfs_bring(lane_job *job, const lane *self, lane_actor from, const char *const *revisions,
              const char *const *env) {
    auto_buffer buffer blobs = {0};
    int r = small_blobs_read(job, self, revisions, env, &blobs);
    size_t at = 0;
    for (const char *header; r == 0 && (header = piece_next(&blobs, &at, '\n'));) {
        size_t size = strtoul(header, NULL, 10);
        if (size >= blobs.size - at)
            return -EPROTO;
        blobs.data[at + size] = '\0';
        lfs_pointer pointer;
        if (pointer_parse(blobs.data + at, &pointer))
            r = content_bring(job, self, from, &pointer);
        at += size + 1;
    }
    return r;
}
