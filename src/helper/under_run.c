/* What the program does differently when the command of a `wheelfit run` starts it. */
#include "base/file.h"
#include "helper/helper.h"
#include "installer/run_hooks.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdio.h>

/* What is allocated here becomes our arguments, so the scope never closes. */
static wf_caller caller;
static wf_scope *lasting;
static uint64_t started;
static int record = -1;

static bool read_arguments(int *argc, char ***argv, int fd)
{
    wf_bytes words;
    wf_strings all = {0};
    if (wf_file_read(lasting, &words, wf_format(lasting, "/proc/self/fd/%d", fd), WF_PEEK_LIMIT))
        return false;
    wf_os_close(&fd);
    WF_PUSH(lasting, &all, **argv);
    for (const char *word = words.data; word < words.data + words.size; word += strlen(word) + 1)
        WF_PUSH(lasting, &all, word);
    *argc = (int)all.count;
    *argv = (char **)all.items;
    return true;
}

bool wf_helper_read_arguments(int *argc, char ***argv)
{
    if (*argc != 3 || !wf_equal((*argv)[1], "__arguments"))
        return true;
    if (setjmp(caller.exhausted))
        return false;
    if ((lasting = wf_scope_root(&caller)) &&
        read_arguments(argc, argv, (int)wf_number_after((*argv)[2], "")))
        return true;
    fprintf(stderr, "error: %s\n", caller.error.message);
    return false;
}

static void leave_hooks(const char *hooks)
{
    WF_EACH (change, wf_run_hooks_removal(lasting, hooks))
        wf_os_set_variable(wf_copy_until(lasting, *change, "="), wf_after(*change, "="));
}

void wf_helper_begin_work(bool keeps_hooks)
{
    if (!wf_run_hooks_folder() || !(lasting || (lasting = wf_scope_root(&caller))))
        return;
    if (setjmp(caller.exhausted))
        return;
    started = wf_os_time();
    record = wf_os_open(wf_path_join(lasting, wf_run_hooks_folder(), WF_HOOKS_INSTALLS),
                        WF_OPEN_APPEND, 0);
    if (!keeps_hooks)
        leave_hooks(wf_run_hooks_folder());
}

void wf_helper_end_work(void)
{
    if (record < 0)
        return;
    char line[48];
    snprintf(line, sizeof line, "%" PRIu64 " %" PRIu64 "\n", started, wf_os_time());
    wf_write_all(record, line, strlen(line));
    wf_os_close(&record);
}
