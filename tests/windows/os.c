/* os/ and the paths above it, on Windows. These need no library, so they build in seconds. */
#include "../unit/harness.h"
#include "base/file.h"
#include "base/process.h"
#include "base/thread.h"

#include <errno.h>
#include <stdio.h>
#include <windows.h>

static const char *new_folder(wf_scope *s)
{
    const char *folder;
    CHECK_OK(wf_folder_temporary(s, &folder, NULL));
    return folder;
}

/* With this variable set, the program is the tests' child, and does what the variable says. */
#define ROLE "WHEELFIT_TEST_ROLE"

__attribute__((constructor)) static void play_role(void)
{
    const char *role = getenv(ROLE);
    if (!role)
        return;
    wf_os_start();
    for (int i = 1; wf_equal(role, "echo") && i < __argc; i++)
        printf("<%s>", __argv[i]);
    if (wf_equal(role, "variable"))
        printf("%s\r\n", getenv("path"));
    if (wf_equal(role, "sleep"))
        Sleep(60000);
    if (wf_equal(role, "crash"))
        TerminateProcess(GetCurrentProcess(), STATUS_ACCESS_VIOLATION);
    exit(7);
}

static wf_process *run_self(wf_scope *s, const char *role, wf_strings words, wf_command command)
{
    wf_process *child;
    wf_strings argv = WF_STRINGS(s, wf_os_own_program());
    WF_EXTEND(s, &argv, words);
    command.argv = argv.items;
    WF_PUSHF(s, &command.environment, ROLE "=%s", role);
    CHECK_OK(wf_process_run(s, &child, &command));
    return child;
}

TEST(a_child_gets_every_word_as_it_was_given)
{
    static const char *const pieces[] = {"\\", "\\", "\"", "\"",       " ",
                                         "\t", "\n", "a",  "%PATH%",   "^",
                                         "&",  "*",  "'",  "\xC3\xA9", "\xF0\x9F\x98\x80"};
    wf_strings words = {0};
    wf_buffer expected = {0};
    for (int i = 0; i < 1000; i++) {
        wf_buffer word = {0};
        for (uint64_t left = random_below(7); left > 0; left--)
            wf_append(s, &word, RANDOM_OF(pieces));
        WF_PUSH(s, &words, wf_buffer_text(&word));
        wf_appendf(s, &expected, "<%s>", wf_buffer_text(&word));
    }
    wf_process *child = run_self(s, "echo", words, (wf_command){0});
    CHECK(child->status == 7);
    CHECK_TEXT(wf_buffer_text(&child->output), expected.data);
}

TEST(a_command_line_that_is_too_long_is_an_error)
{
    wf_process *child;
    const char *argv[] = {wf_os_own_program(), wf_format(s, "%40000s", ""), NULL};
    CHECK(wf_process_run(s, &child, &(wf_command){.argv = argv}) != WHEELFIT_OK);
    CHECK(strstr(wf_error_message(s), "too long"));
}

TEST(a_batch_file_is_never_run)
{
    wf_process *child;
    const char *argv[] = {wf_path_join(s, new_folder(s), "python.bat"), "&calc", NULL};
    CHECK_OK(wf_file_write_text(s, argv[0], "@echo %1\r\n"));
    CHECK(!wf_path_find_program(s, argv[0]));
    CHECK(wf_process_run(s, &child, &(wf_command){.argv = argv}) != WHEELFIT_OK);
}

TEST(a_variable_is_replaced_whatever_its_case)
{
    wf_command command = {.environment = WF_STRINGS(s, "pAtH=C:\\caf\xC3\xA9")};
    CHECK_TEXT(run_self(s, "variable", (wf_strings){0}, command)->output.data, "C:\\caf\xC3\xA9\n");
}

TEST(a_child_is_killed_when_its_time_is_up_and_a_crash_is_told_from_an_exit)
{
    CHECK(run_self(s, "sleep", (wf_strings){0}, (wf_command){.timeout = 0.2})->timed_out);
    wf_process *crashed = run_self(s, "crash", (wf_strings){0}, (wf_command){0});
    CHECK(strstr(wf_os_signal_name(crashed->status - 128), "Access violation"));
}

TEST(paths_have_drives_shares_and_either_separator)
{
    CHECK_TEXT(wf_path_absolute(s, "c:\\a\\.\\b/../c\\"), "C:/a/c");
    CHECK_TEXT(wf_path_absolute(s, "D:/.."), "D:/");
    CHECK_TEXT(wf_path_absolute(s, "\\\\server\\share\\..\\a"), "//server/share/a");
    CHECK_TEXT(wf_path_absolute(s, "\\a"), wf_format(s, "%.3sa", wf_path_absolute(s, ".")));
    CHECK_TEXT(wf_path_join(s, "C:/a", "D:\\b"), "D:\\b");
    CHECK_TEXT(wf_path_join(s, "C:\\", "b"), "C:\\b");
    CHECK_TEXT(wf_path_name("C:/a\\b"), "b");
    CHECK_TEXT(wf_path_parent(s, "C:/a"), "C:/");
    CHECK_TEXT(wf_path_parent(s, "C:/"), "C:/");
    CHECK_TEXT(wf_path_parent(s, "//server/share/a"), "//server/share/");
    CHECK_TEXT(wf_path_relative(s, "C:/a/b", "C:/c"), "../a/b");
    CHECK_TEXT(wf_path_relative(s, "D:/a", "C:/c"), "D:/a");
    CHECK(wf_path_is_inside("C:/a", "C:/") && !wf_path_is_inside("D:/a", "C:/"));
    CHECK(!wf_path_is_confined("C:a") && !wf_path_is_confined("a/nul.txt"));
}

TEST(a_path_may_start_at_the_working_folder_of_a_drive)
{
    const char *here = wf_path_absolute(s, "a");
    CHECK_TEXT(wf_path_absolute(s, wf_format(s, "%.2sa", here)), here);
    CHECK_TEXT(wf_path_absolute(s, "q:a\\b"), "Q:/a/b");
    CHECK_TEXT(wf_path_join(s, "C:/a", "D:b"), "D:b");
    CHECK_TEXT(wf_path_join(s, "D:", "b"), "D:b");
    CHECK_TEXT(wf_path_name("D:b"), "b");
    CHECK_TEXT(wf_path_parent(s, "D:b"), "D:");
    CHECK_TEXT(wf_path_parent(s, "D:a/b"), "D:a");
}

TEST(a_long_path_with_any_characters_is_written_listed_and_removed)
{
    const char *top = wf_path_join(s, new_folder(s), "caf\xC3\xA9 \xE6\xA8\xA1\xE5\x9E\x8B"),
               *path = top;
    for (int i = 0; i < 8; i++)
        path = wf_format(s, "%s/%060d", path, i);
    CHECK_OK(wf_file_write_text(s, path, "old"));
    CHECK_OK(wf_file_write_text(s, path, "a\r\n\x1A\n"));
    CHECK_OK(wf_file_sync(s, path));
    CHECK_TEXT(wf_file_peek(s, wf_replace(s, path, "/", "\\")), "a\r\n\x1A\n");
    CHECK_TEXT(wf_tree_list(s, top).items[0], path);
    CHECK_TEXT(wf_path_name(wf_path_real(s, top)), wf_path_name(top));
    CHECK(wf_remove(top) && !wf_exists(top));
}

TEST(a_folder_replaces_only_an_empty_one_and_a_read_only_file_is_removed)
{
    const char *folder = new_folder(s), *a = wf_path_join(s, folder, "a"),
               *b = wf_path_join(s, folder, "b"), *file = wf_path_join(s, b, "file");
    CHECK_OK(wf_file_write_text(s, wf_path_join(s, a, "new"), ""));
    CHECK_OK(wf_file_write_text(s, file, ""));
    CHECK(!wf_os_rename(b, a) && errno == EEXIST);
    CHECK(SetFileAttributesA(file, FILE_ATTRIBUTE_READONLY) && wf_os_remove_file(file));
    CHECK(wf_os_rename(b, a) && wf_is_file(wf_path_join(s, b, "NEW")));
}

TEST(locks_of_files_and_folders_exclude_and_go_with_their_descriptor)
{
    const char *folder = wf_path_join(s, new_folder(s), "a"), *file = wf_path_join(s, folder, "b");
    CHECK_OK(wf_file_write_text(s, file, "text"));
    WF_EACH (path, WF_STRINGS(s, folder, file)) {
        int first = wf_os_open(*path, WF_OPEN_READ, 0), second = wf_os_open(*path, WF_OPEN_READ, 0);
        CHECK(wf_os_lock(first, false));
        CHECK(!wf_os_lock(second, true) && errno == EAGAIN);
        CHECK_TEXT(wf_file_peek(s, file), "text");
        wf_os_close(&first);
        CHECK(wf_os_lock(second, false));
        wf_os_close(&second);
    }
}

TEST(a_running_program_is_in_use_and_its_copy_is_not)
{
    const char *copy = wf_path_join(s, new_folder(s), "copy.exe");
    CHECK_OK(wf_file_copy(s, copy, wf_os_own_program()));
    CHECK(wf_os_is_in_use(wf_os_own_program()) && !wf_os_is_in_use(copy));
}

/* The meaning of a pattern of letters, "?", "*" and "[!a]", with no care for speed. */
static bool means(const char *pattern, const char *text, bool is_path)
{
    bool takes_any = *text && !(is_path && *text == '/');
    if (*pattern == '*')
        return means(pattern + 1, text, is_path) ||
               (takes_any && means(pattern, text + 1, is_path));
    if (wf_skip(&pattern, "[!a]"))
        return takes_any && *text != 'a' && means(pattern, text + 1, is_path);
    if (!*pattern)
        return !*text;
    return (*pattern == '?' ? takes_any : *pattern == *text) &&
           means(pattern + 1, text + 1, is_path);
}

TEST(wildcards_match_what_they_mean)
{
    static const char *const items[] = {"a", "b", "/", "*", "*", "?", "[!a]"};
    for (int i = 0; i < 20000; i++) {
        wf_buffer pattern = {0}, text = {0};
        for (uint64_t left = random_below(6); left > 0; left--)
            wf_append(s, &pattern, RANDOM_OF(items));
        for (uint64_t left = random_below(6); left > 0; left--)
            wf_append(s, &text, items[random_below(3)]);
        const char *p = wf_buffer_text(&pattern), *t = wf_buffer_text(&text);
        CHECK_THAT(wf_wildcard_match(p, t) == means(p, t, false), "%s against %s", p, t);
        CHECK_THAT(wf_wildcard_match_path(p, t) == means(p, t, true), "%s against path %s", p, t);
    }
    CHECK(wf_wildcard_match("[]0-9]\\*[", "7*[") && !wf_wildcard_match("[0-9]", "a"));
    CHECK(wf_natural_compare("a9", "a10") < 0 && wf_natural_compare("a10b", "a10a") > 0);
}

TEST(a_glob_is_sorted_and_leaves_out_hidden_names)
{
    const char *folder = new_folder(s);
    WF_EACH (name, WF_STRINGS(s, "b/bin/x", "a[1]/bin/x", ".c/bin/x", "d/lib/x"))
        CHECK_OK(wf_file_write_text(s, wf_path_join(s, folder, *name), ""));
    wf_strings found = wf_glob(s, wf_path_join(s, folder, "*/bin"));
    CHECK_TEXT(wf_join(s, &found, " "), wf_format(s, "%s/a[1]/bin %s/b/bin", folder, folder));
}

TEST(text_is_decoded_from_what_powershell_and_notepad_write)
{
    CHECK_TEXT(wf_decode_text(s, (wf_bytes){"\xFF\xFE\xE9\0=\xD8\0\xDE", 8}),
               "\xC3\xA9\xF0\x9F\x98\x80");
    CHECK_TEXT(wf_decode_text(s, (wf_bytes){"\xFE\xFF\0\xE9", 4}), "\xC3\xA9");
    CHECK_TEXT(wf_decode_text(s, (wf_bytes){"\xFF\xFE\0\0\0\xF6\1\0", 8}), "\xF0\x9F\x98\x80");
    CHECK_TEXT(wf_decode(s, wf_bytes_of("\x80"), "windows-1252"), "\xE2\x82\xAC");
    CHECK(!wf_decode(s, wf_bytes_of("abc"), "UTF-16") &&
          !wf_decode(s, wf_bytes_of("a"), "klingon"));
}

TEST(a_word_in_a_hint_stays_text_in_windows_shells)
{
    CHECK_TEXT(wf_shell_quote(s, "C:\\env\\python.exe"), "C:\\env\\python.exe");
    CHECK_TEXT(wf_shell_quote(s, "torch>=2 & more"), "\"torch>=2 & more\"");
    CHECK_TEXT(wf_shell_quote(s, "C:\\my env\\"), "\"C:\\my env\\\\\"");
    CHECK_TEXT(wf_shell_quote(s, "$(it's)"), "'$(it''s)'");
}

static int add_index(wf_scope *s, void *sum, size_t index)
{
    (void)s;
    atomic_fetch_add((atomic_size_t *)sum, index);
    return WHEELFIT_OK;
}

TEST(threads_share_out_work)
{
    atomic_size_t sum = 0;
    CHECK_OK(wf_work_side_by_side(s, 4, 1000, add_index, &sum));
    CHECK(sum == 999 * 1000 / 2);
}
