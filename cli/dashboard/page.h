#pragma once
// The one page, put together from the files beside this one. Both give NULL without memory.

char *page_html(void);
// A Content-Security-Policy under which only that page's own style and script count.
char *page_policy(void);
