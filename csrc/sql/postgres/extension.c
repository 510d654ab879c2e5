/* The Postgres extension. The core frees what it allocates before an error can be raised. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "base/kernels.h"
#include "sql/sql_functions.h"

PG_MODULE_MAGIC;

#define MOST_ARGUMENTS 4

typedef const char *sql_function(const fs_text *, int, fs_sql_result *);

static fs_text utf8(Datum datum)
{
    text *value = DatumGetTextPP(datum);
    char *bytes = VARDATA_ANY(value);
    size_t size = VARSIZE_ANY_EXHDR(value);
    /* Converting would check UTF-8 again, and would refuse some of what SQL_ASCII holds. */
    if (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII)
        return (fs_text){bytes, size};
    char *converted = pg_server_to_any(bytes, (int)size, PG_UTF8);
    return (fs_text){converted, converted == bytes ? size : strlen(converted)};
}

static fs_sql_result call(const char *name, sql_function *function, const fs_text *texts, int count)
{
    fs_sql_result result;
    const char *error = function(texts, count, &result);
    if (error)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("%s(): %s", name, error));
    return result;
}

static fs_sql_result call_on_arguments(const char *name, sql_function *function, PG_FUNCTION_ARGS)
{
    fs_text texts[MOST_ARGUMENTS] = {0};
    int count = Min(PG_NARGS(), MOST_ARGUMENTS);
    for (int i = 0; i < count; i++)
        texts[i] = utf8(PG_GETARG_DATUM(i));
    return call(name, function, texts, count);
}

PG_FUNCTION_INFO_V1(firstseen_hamming);
Datum firstseen_hamming(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT32(fs_hamming((uint64_t)PG_GETARG_INT64(0), (uint64_t)PG_GETARG_INT64(1)));
}

PG_FUNCTION_INFO_V1(firstseen_simhash);
Datum firstseen_simhash(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT64(call_on_arguments("simhash", fs_sql_simhash, fcinfo).integer);
}

PG_FUNCTION_INFO_V1(firstseen_resemblance);
Datum firstseen_resemblance(PG_FUNCTION_ARGS)
{
    PG_RETURN_FLOAT8(call_on_arguments("resemblance", fs_sql_resemblance, fcinfo).real);
}

PG_FUNCTION_INFO_V1(firstseen_is_repeat);
Datum firstseen_is_repeat(PG_FUNCTION_ARGS)
{
    PG_RETURN_BOOL(call_on_arguments("is_repeat", fs_sql_is_repeat, fcinfo).integer);
}

PG_FUNCTION_INFO_V1(firstseen_content_digest);
Datum firstseen_content_digest(PG_FUNCTION_ARGS)
{
    ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);
    if (array_contains_nulls(array))
        PG_RETURN_NULL();
    Datum *items;
    int count;
    deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &items, NULL, &count);
    fs_text *texts = palloc((size_t)count * sizeof *texts);
    for (int i = 0; i < count; i++)
        texts[i] = utf8(items[i]);
    fs_sql_result result = call("content_digest", fs_sql_content_digest, texts, count);
    PG_RETURN_TEXT_P(cstring_to_text(result.hex));
}
