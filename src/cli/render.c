#include "cli/render.h"

#include <string.h>

const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *list = member(object, key);
    return list ? list->child : NULL;
}

const char *text_or(const cJSON *object, const char *key, const char *otherwise)
{
    const char *text = cJSON_GetStringValue(member(object, key));
    return text ? text : otherwise;
}

double number_of(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(member(object, key));
}

bool has_text(const cJSON *object, const char *key, const char *expected)
{
    return strcmp(text_or(object, key, ""), expected) == 0;
}

bool has_warning(const cJSON *verdict, const char *code)
{
    EACH (warning, verdict, "warnings")
        if (has_text(warning, "code", code))
            return true;
    return false;
}

bool print_list(const char *before, const cJSON *object, const char *key)
{
    EACH (item, object, key)
        print("%s%s", item == first_of(object, key) ? before : ", ", item->valuestring);
    return first_of(object, key);
}

void print_size(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (bytes /= 1024; bytes >= 1024 && unit + 1 < COUNT_OF(units); bytes /= 1024)
        unit++;
    print("%.1f %s", bytes, units[unit]);
}

void print_count(const char *before, double count, const char *one, const char *many)
{
    print("%s%.0f %s", before, count, count == 1 ? one : many);
}

void print_warnings(const cJSON *plan)
{
    EACH (package, plan, "packages")
        EACH (warning, package, "warnings")
            complain("warning", "%s: %s", text_or(package, "name", ""),
                     text_or(warning, "message", ""));
}

/* Checks that were skipped for the same reason share a line. */
static void print_skipped(const cJSON *verdict)
{
    const char *separator = "  not checked: ";
    EACH (check, verdict, "skipped_because") {
        print("%s%s", separator, check->string);
        bool shares = check->next && strcmp(check->next->valuestring, check->valuestring) == 0;
        if (!shares)
            print(" (%s)\n", check->valuestring);
        separator = shares ? ", " : "  not checked: ";
    }
}

void print_verdict(const cJSON *verdict)
{
    EACH (problem, verdict, "problems")
        print("  %s: %s\n", text_or(problem, "code", ""), text_or(problem, "message", ""));
    EACH (warning, verdict, "warnings")
        print("  warning: %s\n", text_or(warning, "message", ""));
    if (!first_of(verdict, "problems"))
        print_skipped(verdict);
    EACH (hint, verdict, "hints")
        print("  hint: %s\n", hint->valuestring);
}

void print_installed(const cJSON *plan)
{
    if (print_list("Installed dependencies: ", plan, "dependencies"))
        print("\n");
    EACH (package, plan, "packages") {
        const char *name = text_or(package, "name", ""), *version = text_or(package, "version", "");
        bool is_kept = has_text(package, "action", "keep");
        if (!is_kept && !cJSON_IsTrue(member(package, "installed")))
            continue;
        EACH (warning, package, "warnings")
            complain("warning", "%s: %s", name, text_or(warning, "message", ""));
        EACH (hint, package, "hints")
            complain("note", "%s: %s", name, hint->valuestring);
        if (is_kept) {
            print("keep %s %s: it is installed and fits%s\n", name, version,
                  has_warning(package, "compiles-at-first-use") ? ", with no GPU code" : "");
            continue;
        }
        print("Installed %s %s from %s", name, version,
              has_text(package, "action", "build") ? "source" : "a wheel");
        if (!print_list(" for ", package, "targets") && member(package, "targets"))
            print(", with no GPU code");
        print("%s", has_text(package, "import", "passed") ? "; it imports" : "");
        print("%s\n", has_text(package, "smoke_test", "passed") ? "; its smoke test passed" : "");
        print_skipped(package);
    }
}
