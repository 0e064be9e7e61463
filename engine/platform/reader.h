#pragma once

// If this process is root, it keeps only the right to read any file.
// Call it before any thread is started.
int process_become_reader(void);
