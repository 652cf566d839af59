/*
 * One user's builds on a machine share one budget of memory. Each keeps its figures in a slot of a
 * file in /dev/shm, and holds the slot by a lock that the kernel drops if the build is killed.
 */
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "throttle/scheduler.h"

enum { MOST_SLOTS = 1024 };

/* A build that is suspended must not hold up the others. */
static const double STALE_SECONDS = 5;

/* If this layout changes, so must the number in the file's name. */
typedef struct {
    char owner[32];
    double time;
    wf_share share;
} slot;

struct wf_budget {
    int fd; /* -1 if there is none to share */
    size_t place;
    slot blank;
};

/* Several people may use one account, and each Slurm job has memory of its own on each node. */
static const char *owner_key(wf_scope *s)
{
    wf_hash *hash = wf_sha256_start(s);
    wf_hash_add_field(hash, wf_getenv("HOME"));
    wf_hash_add_field(hash, wf_getenv("SLURM_JOB_ID"));
    wf_hash_add_field(hash, wf_getenv("SLURMD_NODENAME"));
    return wf_hash_hex(s, hash);
}

wf_budget *wf_budget_join(wf_scope *s)
{
    wf_budget *budget = WF_NEW(s, wf_budget);
    const char *path = wf_format(s, "/dev/shm/wheelfit-budget-1-%u", wf_os_user());
    int fd = wf_os_open(path, WF_OPEN_PRIVATE, 0600);
    wf_file_info file = wf_fstat(fd);
    wf_close_with(s, fd);
    memcpy(budget->blank.owner, owner_key(s), sizeof budget->blank.owner);
    /* Any user can create a file in /dev/shm, so we check that this one is ours. */
    bool is_ours = file.owner == wf_os_user() && file.links == 1;
    for (budget->fd = fd; is_ours && budget->place < MOST_SLOTS; budget->place++)
        if (wf_os_lock_range(fd, budget->place * sizeof(slot), sizeof(slot)))
            return budget;
    wf_detail(s, "Not sharing memory with other builds, since %s cannot be used", path);
    budget->fd = -1;
    return budget;
}

wf_other_builds wf_budget_exchange(wf_scope *s, const wf_budget *budget, const wf_share *own)
{
    wf_other_builds others = {0};
    slot mine = budget->blank, other;
    mine.time = wf_now();
    mine.share = *own;
    if (budget->fd < 0 ||
        !wf_os_write_at(budget->fd, &mine, sizeof mine, budget->place * sizeof mine))
        return others;
    for (size_t i = 0; wf_os_read_at(budget->fd, &other, sizeof other, i * sizeof other); i++)
        if (i != budget->place && memcmp(other.owner, mine.owner, sizeof mine.owner) == 0 &&
            other.time + STALE_SECONDS > mine.time &&
            wf_os_range_is_locked(budget->fd, i * sizeof other, sizeof other))
            WF_PUSH(s, &others, (wf_neighbour){other.share, i < budget->place});
    return others;
}
