/*
 * Uses all of release 0.1.0's header, and must not be changed to suit a later one.
 * With no argument it lists the options. Else: client HELPER [OPTION VALUE]... OPERATION OPERAND
 */
#include <stdio.h>
#include <string.h>
#include <wheelfit.h>

static void show(const wheelfit_event *event, void *user)
{
    if (event->kind == WHEELFIT_EVENT_NOTE)
        fprintf(user, "note: %s\n", event->message);
}

static int decline(const char *question, void *user)
{
    fprintf(user, "question: %s\n", question);
    return 0;
}

static int list_options(void)
{
    const wheelfit_option *option;
    for (size_t i = 0; (option = wheelfit_option_at(i)); i++) {
        if (!*option->group || !*option->help || (option->commands && !*option->commands))
            return WHEELFIT_FAILED;
        printf("%s%s%s\n", option->name, option->argument ? " VALUE" : "",
               option->repeatable ? "..." : "");
    }
    return !*wheelfit_version();
}

static int operate(wheelfit *wf, const char *name, const char *operand)
{
    static const struct {
        const char *name;
        int (*of_none)(wheelfit *);
        int (*of_one)(wheelfit *, const char *);
        int (*of_list)(wheelfit *, const char *const *);
    } operations[] = {
        {"probe", .of_none = wheelfit_probe},
        {"plan", .of_list = wheelfit_plan},
        {"install", .of_list = wheelfit_install},
        {"fetch", .of_list = wheelfit_fetch},
        {"build", .of_list = wheelfit_build},
        {"lock", .of_list = wheelfit_lock},
        {"inspect", .of_one = wheelfit_inspect},
        {"check", .of_list = wheelfit_check},
        {"index build", .of_list = wheelfit_index_build},
        {"index check", .of_one = wheelfit_index_check},
        {"index list", .of_none = wheelfit_index_list},
        {"cache dir", .of_none = wheelfit_cache_dir},
        {"cache list", .of_none = wheelfit_cache_list},
        {"cache prune", .of_none = wheelfit_cache_prune},
        {"throttle", .of_list = wheelfit_throttle},
    };
    const char *list[] = {operand, NULL};
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operations[i].name, name) == 0)
            return operations[i].of_none  ? operations[i].of_none(wf)
                   : operations[i].of_one ? operations[i].of_one(wf, operand)
                                          : operations[i].of_list(wf, list);
    /* Any other name stands for an install that was cancelled. */
    wheelfit_cancel(wf);
    return wheelfit_install(wf, list);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return list_options();
    wheelfit *wf = wheelfit_new();
    wheelfit_on_event(wf, show, stderr);
    wheelfit_on_question(wf, decline, stderr);
    int status = wheelfit_set_helper(wf, argv[1]);
    for (int i = 2; status == WHEELFIT_OK && i < argc - 2; i += 2)
        status = wheelfit_set(wf, argv[i], argv[i + 1]);
    if (status == WHEELFIT_OK)
        status = operate(wf, argv[argc - 2], argv[argc - 1]);
    puts(wheelfit_result(wf));
    if (status != WHEELFIT_OK)
        fprintf(stderr, "error: %s\n", wheelfit_error(wf));
    wheelfit_free(wf);
    return status;
}
