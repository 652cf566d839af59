#include "throttle/budget.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/units.h"

#include <unistd.h>

enum { MOST_SLOTS = 1024 };

/* A build that is suspended must not hold up the others. */
static const double STALE_SECONDS = 5;

/* Another layout needs another name for the file. */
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

static struct flock lock_of(size_t place)
{
    return (struct flock){
        .l_type = F_WRLCK, .l_start = (off_t)(place * sizeof(slot)), .l_len = sizeof(slot)};
}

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
    const char *path = wf_format(s, "/dev/shm/wheelfit-budget-1-%u", geteuid());
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat status;
    if (fd >= 0)
        wf_close_with(s, fd);
    memcpy(budget->blank.owner, owner_key(s), sizeof budget->blank.owner);
    /* Anyone can make a file there. */
    bool is_ours =
        fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && status.st_nlink == 1;
    for (budget->fd = fd; is_ours && budget->place < MOST_SLOTS; budget->place++) {
        struct flock lock = lock_of(budget->place);
        if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
            return budget;
    }
    wf_detail(s, "Not sharing memory with other builds, since %s cannot be used", path);
    budget->fd = -1;
    return budget;
}

static bool is_held(const wf_budget *budget, size_t place)
{
    struct flock lock = lock_of(place);
    return fcntl(budget->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

wf_other_builds wf_budget_exchange(wf_scope *s, const wf_budget *budget, const wf_share *own)
{
    wf_other_builds others = {0};
    slot mine = budget->blank, other;
    mine.time = wf_now();
    mine.share = *own;
    if (budget->fd < 0 ||
        pwrite(budget->fd, &mine, sizeof mine, lock_of(budget->place).l_start) != sizeof mine)
        return others;
    for (size_t i = 0; pread(budget->fd, &other, sizeof other, lock_of(i).l_start) == sizeof other;
         i++)
        if (i != budget->place && memcmp(other.owner, mine.owner, sizeof mine.owner) == 0 &&
            other.time + STALE_SECONDS > mine.time && is_held(budget, i))
            WF_PUSH(s, &others, (wf_neighbour){other.share, i < budget->place});
    return others;
}
