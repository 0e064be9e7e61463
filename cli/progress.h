#pragma once

// Returns once an answer starts to arrive on `fd`, or at once if standard error is no terminal.
// During a long wait it keeps one line there on what the service is doing, and then erases it.
void progress_show_until_answer(int fd, const char *socket_path);
