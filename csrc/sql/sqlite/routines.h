/* The part of SQLite's extension interface that we use, so that building needs no SQLite headers.
 *
 * SQLite hands an extension a table of function pointers, and only ever appends to it: that is how
 * an old extension runs in a new SQLite. tests/test_sqlite_extension.py checks each place, type and
 * constant here against the real sqlite3ext.h. */
#ifndef FS_SQLITE_ROUTINES_H
#define FS_SQLITE_ROUTINES_H

typedef struct sqlite3 sqlite3;
typedef struct sqlite3_context sqlite3_context;
typedef struct sqlite3_value sqlite3_value;
typedef void fs_sqlite_function(sqlite3_context *, int, sqlite3_value **);
typedef void (*fs_sqlite_unused)(void);

enum {
    FS_SQLITE_OK = 0,
    FS_SQLITE_INTEGER = 1,
    FS_SQLITE_FLOAT = 2,
    FS_SQLITE_BLOB = 4,
    FS_SQLITE_NULL = 5,
    FS_SQLITE_UTF8 = 1,
    FS_SQLITE_DETERMINISTIC = 0x800,
    FS_SQLITE_INNOCUOUS = 0x200000,
    FS_SQLITE_TRANSIENT = -1,
};

typedef struct {
    fs_sqlite_unused before_create_function[45];
    int (*create_function)(sqlite3 *, const char *, int, int, void *, fs_sqlite_function *,
                           fs_sqlite_function *, void (*)(sqlite3_context *));
    fs_sqlite_unused before_result_double[33];
    void (*result_double)(sqlite3_context *, double);
    void (*result_error)(sqlite3_context *, const char *, int);
    fs_sqlite_unused before_result_int64[2];
    void (*result_int64)(sqlite3_context *, long long);
    fs_sqlite_unused before_result_text[1];
    void (*result_text)(sqlite3_context *, const char *, int, void (*)(void *));
    fs_sqlite_unused before_user_data[15];
    void *(*user_data)(sqlite3_context *);
    const void *(*value_blob)(sqlite3_value *);
    int (*value_bytes)(sqlite3_value *);
    fs_sqlite_unused before_value_int64[3];
    long long (*value_int64)(sqlite3_value *);
    int (*value_numeric_type)(sqlite3_value *);
    const unsigned char *(*value_text)(sqlite3_value *);
    fs_sqlite_unused before_value_type[3];
    int (*value_type)(sqlite3_value *);
} fs_sqlite_routines;

#endif
