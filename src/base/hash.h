#ifndef WF_BASE_HASH_H
#define WF_BASE_HASH_H

#include "base/text.h"

typedef struct evp_md_ctx_st wf_hash;

/* Once this has passed, a hash can fail only as an allocation does. */
int wf_hash_check(wf_scope *s);

wf_hash *wf_sha256_start(wf_scope *s);

/* By the name that RECORD uses; NULL for one that is unknown or weaker than SHA-256. */
wf_hash *wf_hash_start(wf_scope *s, const char *algorithm);

void wf_hash_add(wf_hash *hash, const void *bytes, size_t size);

/* Adds one field of a key, so that ("ab", "c") and ("a", "bc") differ. NULL counts as "". */
void wf_hash_add_field(wf_hash *hash, const char *text);
int wf_hash_add_file(wf_scope *s, wf_hash *hash, const char *path);

/* Either ends the hash. Base64 is RECORD's: URL-safe and unpadded. */
const char *wf_hash_hex(wf_scope *s, wf_hash *hash);
const char *wf_hash_base64(wf_scope *s, wf_hash *hash);

int wf_sha256_file(wf_scope *s, const char **hex, const char *path);

/* A file name that stands for these fields. */
const char *wf_key(wf_scope *s, const wf_strings *fields);
const char *wf_key_of(wf_scope *s, const char *field);

/* Returns the hash in lower case, or NULL if the text is not 64 hexadecimal digits. */
const char *wf_sha256_parse(wf_scope *s, const char *text);

/* A digest is a hash that names its algorithm as Python's hashlib does: "sha512:0f3a...". */

/* Whether it is one of hashlib's guaranteed algorithms. */
bool wf_digest_is_algorithm(const char *name);
/* Whether `hex` is of a kind that can be checked. uv's BLAKE2b of 256 bits is not. */
bool wf_digest_is_supported(const char *algorithm, const char *hex);
/* In lower case. Fails with WHEELFIT_USAGE on one that is malformed or not supported. */
int wf_digest_parse(wf_scope *s, const char **digest, const char *algorithm, const char *hex);
/* Whether it is as hard to forge as SHA-256. */
bool wf_digest_is_strong(const char *digest);
/* The file's own digest, of the same algorithm and length as the parsed digest `like`. */
int wf_digest_file(wf_scope *s, const char **digest, const char *path, const char *like);

#endif
