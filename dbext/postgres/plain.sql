-- Search by Hamming distance in plain SQL, for Postgres 14 or later. It needs no superuser.
--
-- A fingerprint is cut into blocks 0, 1 and 2, of 24, 20 and 20 bits, with a B-tree on each. If two
-- fingerprints are within k bits, then for some b their blocks b are within (k - b) / 3 bits.

CREATE FUNCTION hamming(a bigint, b bigint) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN bit_count((a # b)::bit(64));

-- The values to look up for one block: itself, and with 1 or 2 bits flipped where `reach` allows.
CREATE FUNCTION firstseen_probes(block bigint, width integer, reach integer) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    probes bigint[] := ARRAY[block];
BEGIN
    IF reach >= 3 THEN
        FOR i IN 0 .. width - 1 LOOP
            probes := array_append(probes, block # (1 << i));
        END LOOP;
    END IF;
    IF reach >= 6 THEN
        FOR i IN 1 .. width - 1 LOOP
            FOR j IN 0 .. i - 1 LOOP
                probes := array_append(probes, block # (1 << i) # (1 << j));
            END LOOP;
        END LOOP;
    END IF;
    RETURN probes;
END
$$;

-- The same as hamming(stored, near) <= radius. The planner inlines it, which STRICT would prevent,
-- and so sees the indexed expressions. Past radius 8 they fold away and leave a scan.
-- It takes an array it cannot see for ten values, and would then not reuse a prepared plan: hence
-- the arrays of one.
CREATE FUNCTION hamming_within(stored bigint, near bigint, radius integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN hamming(stored, near) <= radius AND (
    radius > 8
    OR (stored >> 40) & 16777215 = ANY (firstseen_probes((near >> 40) & 16777215, 24, radius))
    OR (stored >> 20) & 1048575 = ANY (CASE WHEN radius < 4 THEN ARRAY[(near >> 20) & 1048575]
        ELSE firstseen_probes((near >> 20) & 1048575, 20, radius - 1) END)
    OR stored & 1048575 = ANY (CASE WHEN radius < 5 THEN ARRAY[near & 1048575]
        ELSE firstseen_probes(near & 1048575, 20, radius - 2) END)
);

-- Makes whichever of a column's three indexes are missing. They use built-in operators only.
CREATE FUNCTION firstseen_index(relation regclass, fingerprint name) RETURNS void
LANGUAGE plpgsql STRICT AS $$
DECLARE
    block text;
BEGIN
    IF NOT EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = relation AND attname = fingerprint AND atttypid = 'bigint'::regtype
    ) THEN
        RAISE undefined_column USING
            MESSAGE = format('%s has no bigint column %I to index', relation, fingerprint);
    END IF;
    -- Spelled as Postgres prints them, so that an index that exists is recognised.
    FOREACH block IN ARRAY ARRAY[
        format('((%I >> 40) & (16777215)::bigint)', fingerprint),
        format('((%I >> 20) & (1048575)::bigint)', fingerprint),
        format('(%I & (1048575)::bigint)', fingerprint)
    ] LOOP
        IF NOT EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = relation AND indisvalid AND indpred IS NULL
                AND pg_get_expr(indexprs, indrelid) = block
        ) THEN
            EXECUTE format('CREATE INDEX ON %s (%s)', relation, block);
        END IF;
    END LOOP;
    EXECUTE format('ANALYZE %s', relation);
END
$$;
