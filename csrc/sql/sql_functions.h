/* The SQL functions over text, apart from any database. NULL arguments never get here. */
#ifndef FS_SQL_FUNCTIONS_H
#define FS_SQL_FUNCTIONS_H

#include "base/buffer.h"

/* python: begin */
typedef enum { FS_SQL_INTEGER, FS_SQL_REAL, FS_SQL_HEX } fs_sql_type;

typedef struct {
    fs_sql_type type;
    int64_t integer;
    double real;
    char hex[65];
} fs_sql_result;

/* Each returns NULL, or a constant message that says why there is no result. */
const char *fs_sql_simhash(const fs_text *arguments, int count, fs_sql_result *result);
const char *fs_sql_resemblance(const fs_text *arguments, int count, fs_sql_result *result);
const char *fs_sql_content_digest(const fs_text *arguments, int count, fs_sql_result *result);
const char *fs_sql_is_repeat(const fs_text *arguments, int count, fs_sql_result *result);

typedef struct {
    const char *name;
    int arguments; /* -1 for any number */
    const char *(*call)(const fs_text *, int, fs_sql_result *);
} fs_sql_function;

/* Each form of each function, from 0 up; NULL past the last. */
const fs_sql_function *fs_sql_function_at(size_t position);
/* python: end */

#endif
