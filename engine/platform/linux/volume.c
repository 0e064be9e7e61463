#include "engine/platform/volume.h"

#include <sys/xattr.h>

#include "engine/base/cleanup.h"

const system_directory system_directories[] = {
    {"/run/media", PATH_ORDINARY}, {"/var/tmp", PATH_ORDINARY}, {"/var/home", PATH_ORDINARY},
    {"/var/mnt", PATH_ORDINARY},   {"/var/opt", PATH_ORDINARY}, {"/var/srv", PATH_ORDINARY},
    {"/var/www", PATH_ORDINARY},   {"/home", PATH_ORDINARY},    {"/media", PATH_ORDINARY},
    {"/mnt", PATH_ORDINARY},       {"/opt", PATH_ORDINARY},     {"/srv", PATH_ORDINARY},
    {"/tmp", PATH_ORDINARY},       {"/usr", PATH_PROGRAMS},     {"/nix", PATH_PROGRAMS},
    {"/snap", PATH_PROGRAMS},      {"/bin", PATH_SYSTEM},       {"/boot", PATH_SYSTEM},
    {"/dev", PATH_SYSTEM},         {"/efi", PATH_SYSTEM},       {"/etc", PATH_SYSTEM},
    {"/lib", PATH_SYSTEM},         {"/lib32", PATH_SYSTEM},     {"/lib64", PATH_SYSTEM},
    {"/libx32", PATH_SYSTEM},      {"/proc", PATH_SYSTEM},      {"/root", PATH_SYSTEM},
    {"/run", PATH_SYSTEM},         {"/sbin", PATH_SYSTEM},      {"/sys", PATH_SYSTEM},
    {"/var", PATH_SYSTEM},         {NULL, PATH_ORDINARY},
};

int volume_check_acls(const char *path) {
    if (getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 || errno == ENODATA)
        return 0;
    return last_error();
}

// The group bits are the mask, which bounds every entry.
int volume_acl_exceeds_mode(const char *path, bool or_read) {
    (void)path;
    (void)or_read;
    return 0;
}
