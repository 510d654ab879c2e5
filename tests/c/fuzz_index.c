/* Fuzz targets for the indexes and the decision. */
#include "base/kernels.h"
#include "decide/decide.h"
#include "fuzz.h"

void fuzz_hamming_index(input *in)
{
    int distance = (int)knob(in, 65);
    size_t given = in->text.size / 8, count = given * (1 + knob(in, 8)), expected = 0;
    if (!count)
        return;
    uint64_t *all = malloc(count * sizeof *all);
    memcpy(all, in->text.bytes, given * 8);
    for (size_t i = given; i < count; i++)
        all[i] = all[i - given] ^ 1ull << i * 7 % 64;
    fs_hamming_index *index = fs_hamming_index_new(distance);
    REQUIRE(fs_hamming_index_add_many(index, all, count, 0) == count);

    uint64_t query = all[knob(in, count)] ^ (uint64_t)knob(in, 256) << knob(in, 57);
    for (size_t i = 0; i < count; i++)
        expected += fs_hamming(all[i], query) <= distance;
    size_t room = knob(in, 2) ? knob(in, count) : count;
    uint32_t *values = malloc(room * sizeof *values);
    REQUIRE(fs_hamming_index_search(index, query, values, room) == expected);
    for (size_t i = 0; i < room && i < expected; i++)
        REQUIRE(fs_hamming(all[values[i]], query) <= distance);
    fs_hamming_index_free(index);
    free(values);
    free(all);
}

void fuzz_loader(input *in)
{
    fs_index *index = fs_index_new((int)knob(in, 9) - 1);
    fs_status status = fs_index_load(index, in->text.bytes, in->text.size);
    REQUIRE(status == FS_DAMAGED || (status == FS_OK && !fs_index_reserve(index, 2)));
    fs_index_free(index);

    char *block = exact_copy(in->text.bytes, in->text.size);
    uint64_t first = 0;
    memcpy(&first, block, in->text.size < sizeof first ? 0 : sizeof first);
    int64_t left = fs_heads_remove(block, in->text.size, &first, 1);
    REQUIRE(status == FS_DAMAGED ? left == -1 : left < (int64_t)in->text.size + !in->text.size);
    free(block);
}

/* Stands in for the database: entry n + 1 of the one scope, as fs_judge_supply takes it. */
enum { ROUNDS = 3, MAX_ENTRIES = 1024 };
typedef struct {
    int64_t words[5];
    fs_text blobs[2];
} row;

typedef struct {
    row rows[MAX_ENTRIES];
    uint32_t count;
    uint64_t last_number;
    fs_index *index;
    fs_policy policy;
} store;

static const uint64_t SCOPE = 1ull << FS_SEQUENCE_BITS;

static fs_status supply(const store *s, fs_judge *judge)
{
    static int64_t words[5 * MAX_ENTRIES];
    static fs_text blobs[2 * MAX_ENTRIES];
    const row *found[MAX_ENTRIES];
    fs_text wanted = fs_judge_output(judge, FS_WANTED);
    size_t count = 0;
    REQUIRE(wanted.size);
    for (size_t i = 0; i < wanted.size / sizeof(uint64_t); i++) {
        uint64_t at = ((const uint64_t *)wanted.bytes)[i] - SCOPE - 1;
        if (at < s->count)
            found[count++] = &s->rows[at];
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t column = 0; column < 5; column++)
            words[column * count + i] = found[i]->words[column];
        memcpy(blobs + 2 * i, found[i]->blobs, sizeof found[i]->blobs);
    }
    return fs_judge_supply(judge, words, blobs, count);
}

static fs_text piece(const void *data, const int64_t bounds[2])
{
    size_t size = (size_t)(bounds[1] - bounds[0]);
    return (fs_text){exact_copy((const char *)data + bounds[0], size), size};
}

static fs_status commit(input *in, store *s, const fs_judge *judge, const fs_prints *prints)
{
    fs_text entries = fs_judge_output(judge, FS_ENTRIES), heads = fs_judge_output(judge, FS_HEADS);
    if (!entries.size)
        return FS_OK;
    for (size_t i = 0; i < entries.size / sizeof(fs_entry); i++) {
        const fs_entry *entry = (const fs_entry *)entries.bytes + i;
        REQUIRE(s->count < MAX_ENTRIES && (uint64_t)entry->number == ++s->last_number);
        s->rows[s->count++] =
            (row){{entry->number, 0, entry->document, entry->time, entry->simhash},
                  {piece(prints->prints, entry->digest), piece(prints->sketches, entry->sketch)}};
    }
    uint8_t *read = exact_copy(heads.bytes, heads.size);
    size_t size = heads.size;
    uint32_t harm = knob(in, 4);
    if (harm == 1)
        size = damage(in, read, size);
    if (harm == 2) {
        fs_text *blob = &s->rows[knob(in, s->count)].blobs[knob(in, 4) > 0];
        blob->size = damage(in, (uint8_t *)blob->bytes, blob->size);
    }
    fs_status status = fs_index_load(s->index, (const char *)read, size);
    free(read);
    return status;
}

/* Decides and commits one batch. What is done with a document comes from its first bytes. */
static fs_status add(input *in, store *s, const char *text, const uint32_t *sizes, uint32_t count)
{
    char actions[MAX_PARTS], ids[2 * MAX_PARTS] = {0};
    int64_t times[MAX_PARTS], positions[MAX_PARTS];
    uint64_t sources[MAX_PARTS] = {0};
    fs_text fields[3 * MAX_PARTS];
    uint32_t urls[MAX_PARTS];
    int32_t key_sizes[MAX_PARTS];
    const char *at = text;
    for (uint32_t i = 0; i < count; at += sizes[i++]) {
        uint8_t first = (uint8_t)at[0], second = (uint8_t)at[sizes[i] > 1];
        actions[i] = first <= FS_RETRACT ? (char)first : FS_JUDGE;
        ids[2 * i] = (char)('a' + second % 4);
        key_sizes[i] = second / 4 % 3 - 1;
        urls[i] = second / 16 % 2;
        times[i] = first * 10;
        positions[i] = i;
        size_t head = sizes[i] < 2 ? sizes[i] : 2;
        fields[3 * i] = (fs_text){at, head};
        fields[3 * i + 1] = (fs_text){"", 0};
        fields[3 * i + 2] = (fs_text){at + head, sizes[i] - head};
    }
    fs_recipe recipe = {s->policy.method, 0, 3, (const char *const[]){"a", "b", "c"}};
    fs_prints *prints = fs_fingerprint(&recipe, fields, count);
    fs_batch *batch = fs_batch_new(prints, actions, NULL, times, sources, positions, (int)knob(in, 2),
                                   urls, ids, text, key_sizes);
    fs_judge *judge = fs_judge_new(s->index, batch, &s->policy, &s->last_number, 1);
    fs_status status;
    while ((status = fs_decide(judge)) == FS_WANTS_CHOICE || status == FS_WANTS_RECORDS) {
        if (status == FS_WANTS_CHOICE)
            fs_judge_choose(judge, -(int)(judge->next % 2));
        else if ((status = supply(s, judge)))
            break;
    }
    if (status == FS_OK)
        status = commit(in, s, judge, prints);
    fs_judge_free(judge);
    fs_batch_free(batch);
    fs_prints_free(prints);
    return status;
}

/* A few overlapping batches, over a log that may be damaged between them. */
void fuzz_decide(input *in)
{
    uint32_t sizes[MAX_PARTS], count = cut_parts(in->text, sizes);
    store s = {.last_number = SCOPE};
    s.policy.method = (fs_method)knob(in, 4);
    s.policy.strictness = (fs_strictness)knob(in, 3);
    s.policy.threshold = 0.5;
    s.policy.window = knob(in, 256);
    s.policy.identity = (int)knob(in, 3) - 1;
    s.policy.asks = (int)knob(in, 2);
    s.index = fs_index_new(s.policy.method == FS_SIMHASH ? 8 : -1);
    fs_status status = FS_OK;
    for (uint32_t round = 1; round <= ROUNDS && status == FS_OK; round++)
        status = add(in, &s, in->text.bytes, sizes, count * round / ROUNDS);
    REQUIRE(status == FS_OK || status == FS_DAMAGED);
    fs_index_free(s.index);
    for (uint32_t i = 0; i < s.count; i++)
        for (int blob = 0; blob < 2; blob++)
            free((char *)s.rows[i].blobs[blob].bytes);
}
