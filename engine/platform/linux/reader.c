#include "engine/platform/reader.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "engine/base/cleanup.h"
#include "engine/platform/process.h"

int process_become_reader(void) {
    if (geteuid() != 0)
        return 0;
    auto_account account nobody = {0};
    int r = account_by_name("nobody", &nobody);
    if (r < 0)
        return r;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) < 0 || prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0)
        return last_error();
    if ((r = process_become(&nobody)) < 0)
        return r;
    // A container often has only the wider of the two.
    unsigned reading = CAP_TO_MASK(CAP_DAC_READ_SEARCH) & held[0].permitted;
    reading = reading ? reading : CAP_TO_MASK(CAP_DAC_OVERRIDE) & held[0].permitted;
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {{reading, reading, 0}};
    return syscall(SYS_capset, &header, kept) < 0 ? last_error() : 0;
}
