/* The SQLite loadable extension. */
#include <stdio.h>

#include "base/kernels.h"
#include "sql/sql_functions.h"
#include "routines.h"

static const fs_sqlite_routines *sqlite;

/* A function that sets no result gives NULL. */
static int has_null(int count, sqlite3_value **values)
{
    for (int i = 0; i < count; i++)
        if (sqlite->value_type(values[i]) == FS_SQLITE_NULL)
            return 1;
    return 0;
}

static void fail(sqlite3_context *context, const char *name, const char *cause)
{
    char message[256];
    snprintf(message, sizeof message, "%s(): %s", name, cause);
    sqlite->result_error(context, message, -1);
}

static void hamming(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sqlite->value_numeric_type(values[0]) == FS_SQLITE_INTEGER &&
        sqlite->value_numeric_type(values[1]) == FS_SQLITE_INTEGER)
        sqlite->result_int64(context, fs_hamming((uint64_t)sqlite->value_int64(values[0]),
                                                 (uint64_t)sqlite->value_int64(values[1])));
    else if (!has_null(count, values))
        fail(context, "hamming", "give two signed 64-bit integers, such as simhash() returns");
}

static const char *read_text(sqlite3_value *value, fs_text *text)
{
    int type = sqlite->value_type(value);
    if (type == FS_SQLITE_FLOAT)
        return "a REAL has no one spelling: CAST it AS TEXT";
    /* A blob is taken as UTF-8 whatever the database's encoding. An empty one has no address. */
    const void *bytes = type == FS_SQLITE_BLOB ? sqlite->value_blob(value)
                                               : (const void *)sqlite->value_text(value);
    *text = (fs_text){bytes ? bytes : "", (size_t)sqlite->value_bytes(value)};
    return bytes || (type == FS_SQLITE_BLOB && !text->size) ? NULL : "out of memory";
}

static void call_on_texts(sqlite3_context *context, int count, sqlite3_value **values)
{
    const fs_sql_function *function = sqlite->user_data(context);
    if (has_null(count, values))
        return;
    fs_text arguments[count + 1]; /* SQLite limits the number of arguments */
    fs_sql_result result;
    const char *error = NULL;
    for (int i = 0; i < count && !error; i++)
        error = read_text(values[i], &arguments[i]);
    if (error || (error = function->call(arguments, count, &result)))
        fail(context, function->name, error);
    else if (result.type == FS_SQL_INTEGER)
        sqlite->result_int64(context, result.integer);
    else if (result.type == FS_SQL_REAL)
        sqlite->result_double(context, result.real);
    else
        sqlite->result_text(context, result.hex, -1, (void (*)(void *))FS_SQLITE_TRANSIENT);
}

/* SQLite derives this name from the file's, libfirstseen. */
__attribute__((visibility("default"))) int
sqlite3_firstseen_init(sqlite3 *db, char **error, const fs_sqlite_routines *routines)
{
    (void)error;
    sqlite = routines;
    int flags = FS_SQLITE_UTF8 | FS_SQLITE_DETERMINISTIC | FS_SQLITE_INNOCUOUS;
    int status = sqlite->create_function(db, "hamming", 2, flags, NULL, hamming, NULL, NULL);
    const fs_sql_function *function;
    for (size_t i = 0; status == FS_SQLITE_OK && (function = fs_sql_function_at(i)); i++)
        status = sqlite->create_function(db, function->name, function->arguments, flags,
                                         (void *)function, call_on_texts, NULL, NULL);
    return status;
}
