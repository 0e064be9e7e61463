#pragma once
// Mounting a directory on itself so that no link in it is followed, and nothing in it is run or
// taken for a device. Calls give a negative errno on failure.

// 1 if the directory was opened through such a mount of its own, else 0.
int confinement_holds(int directory);
// 0 if the system's first process sees this directory at `path` without such a mount, else 1.
int confinement_is_public(int directory, const char *path);
// The descriptor goes on showing what lies beneath the new mount.
int confinement_add(int directory);
int confinement_remove(int directory);
